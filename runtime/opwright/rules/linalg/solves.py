"""Gradients of the ops that solve linear systems."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.rules.formulas import conj, real, unbroadcast
from opwright.rules.shared import matrices
from opwright.rules.shared.matrices import product
from opwright_ops import raw


def _compute_matrix_cotangent(of_rhs: Any, solution: Any, adjoint: bool) -> Any:
    negated = raw.Neg(of_rhs)  # It is usually far smaller than the product.
    return product(solution, negated, adj_y=True) if adjoint else product(negated, solution, adj_y=True)


def solve_gradient(grad: Any, matrix: Any, output: Any, adjoint: bool, needs: set[str]) -> dict[str, Any]:
    of_rhs = raw.MatrixSolve(matrix, grad, not adjoint)
    return {"rhs": of_rhs, "matrix": _compute_matrix_cotangent(of_rhs, output, adjoint) if "matrix" in needs else None}


def triangular_solve_gradient(
    grad: Any, matrix: Any, rhs: Any, output: Any, lower: bool, adjoint: bool, needs: set[str]
) -> dict[str, Any]:
    of_rhs = raw.MatrixTriangularSolve(matrix, grad, lower, not adjoint)
    cotangents = {"rhs": unbroadcast(of_rhs, rhs)}
    if "matrix" in needs:
        triangle = matrices.lower if lower else matrices.upper
        cotangents["matrix"] = triangle(unbroadcast(_compute_matrix_cotangent(of_rhs, output, adjoint), matrix))
    return cotangents


def _regularize(gram: Any, regularizer: Any) -> Any:
    return raw.MatrixSetDiag(gram, raw.AddV2(raw.MatrixDiagPart(gram), raw.Cast(regularizer, gram.dtype)))


def least_squares_gradient(
    grad: Any, matrix: Any, rhs: Any, l2_regularizer: Any, output: Any, fast: bool
) -> dict[str, Any]:
    transposed = matrices.adjoint(matrix)
    of_rhs = raw.MatrixSolveLs(transposed, grad, l2_regularizer, fast)
    of_matrix = _compute_matrix_cotangent(of_rhs, output, adjoint=False)
    is_known = matrix.shape is not None and None not in matrix.shape[-2:]
    if fast and is_known and matrix.shape[-2] < matrix.shape[-1]:
        weights = raw.MatrixSolve(_regularize(product(matrix, transposed), l2_regularizer), rhs)
        of_matrix = of_matrix + product(weights, grad - product(transposed, of_rhs), adj_y=True)
        shrinkage = conj(weights) * of_rhs
    else:
        # `pulled` solves the normal equations for `grad`; `unreached` is the part of `grad` in their null space.
        if fast:
            gram = _regularize(product(transposed, matrix), l2_regularizer)
            pulled = raw.MatrixSolve(gram, grad) if is_known else raw.MatrixSolveLs(gram, grad, 0.0, False)
            unreached = None if is_known else grad - product(gram, pulled)
        else:
            pulled, unreached = raw.MatrixSolveLs(matrix, of_rhs, 0.0, False), grad - product(transposed, of_rhs)
        of_matrix = of_matrix + product(rhs - product(matrix, output), pulled, adj_y=True)
        if unreached is not None:
            of_matrix = of_matrix + product(raw.MatrixSolveLs(transposed, output, 0.0, False), unreached, adj_y=True)
        shrinkage = conj(output) * pulled
    of_regularizer = raw.Neg(raw.Cast(raw.Sum(raw.Reshape(real(shrinkage), [-1]), 0), np.float64)) if fast else None
    return {"matrix": of_matrix, "rhs": of_rhs, "l2_regularizer": of_regularizer}


def _shift_rows_up(x: Any) -> Any:
    return raw.ConcatV2([x[..., 1:, :], raw.ZerosLike(x[..., :1, :])], -2)


def _shift_rows_down(x: Any) -> Any:
    return raw.ConcatV2([raw.ZerosLike(x[..., :1, :]), x[..., :-1, :]], -2)


def _adjoint_bands(above: Any, main: Any, below: Any) -> list[Any]:
    shifted = _shift_rows_up(matrices.adjoint(below)), _shift_rows_down(matrices.adjoint(above))
    new_above, new_below = (matrices.as_row(raw.Squeeze(column, [-1])) for column in shifted)
    return [new_above, conj(main), new_below]


def _compute_band_cotangents(of_product: Any, factor: Any) -> list[Any]:
    """Return the cotangents of the three diagonals of a matrix that multiplies `factor`."""
    factor = conj(factor)
    neighbours = _shift_rows_up(factor), factor, _shift_rows_down(factor)
    return [matrices.as_row(raw.Sum(raw.Mul(of_product, rows), -1)) for rows in neighbours]


def tridiagonal_product_gradient(grad: Any, superdiag: Any, maindiag: Any, subdiag: Any, rhs: Any) -> dict[str, Any]:
    above, main, below = _adjoint_bands(superdiag, maindiag, subdiag)
    of_bands = dict(zip(("superdiag", "maindiag", "subdiag"), _compute_band_cotangents(grad, rhs), strict=True))
    return of_bands | {"rhs": raw.TridiagonalMatMul(above, main, below, grad)}


def tridiagonal_solve_gradient(
    grad: Any, diagonals: Any, output: Any, partial_pivoting: bool, perturb_singular: bool
) -> dict[str, Any]:
    transposed = raw.ConcatV2(_adjoint_bands(*raw.Split(-2, diagonals, 3)), -2)
    of_rhs = raw.TridiagonalSolve(transposed, grad, partial_pivoting, perturb_singular)
    return {"diagonals": raw.Neg(raw.ConcatV2(_compute_band_cotangents(of_rhs, output), -2)), "rhs": of_rhs}
