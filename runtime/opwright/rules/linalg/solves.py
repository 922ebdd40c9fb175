"""Gradients of the ops that solve linear systems."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.rules.formulas import conj, real, unbroadcast
from opwright.rules.shared import matrices
from opwright.rules.shared.matrices import product
from opwright_ops import raw


def _of_matrix(of_rhs: Any, solution: Any, adjoint: bool) -> Any:
    return raw.Neg(product(solution, of_rhs, adj_y=True) if adjoint else product(of_rhs, solution, adj_y=True))


def general(grad: Any, matrix: Any, output: Any, adjoint: bool, needs: set[str]) -> dict[str, Any]:
    of_rhs = raw.MatrixSolve(matrix, grad, not adjoint)
    return {"rhs": of_rhs, "matrix": _of_matrix(of_rhs, output, adjoint) if "matrix" in needs else None}


def triangular(
    grad: Any, matrix: Any, rhs: Any, output: Any, lower: bool, adjoint: bool, needs: set[str]
) -> dict[str, Any]:
    of_rhs = raw.MatrixTriangularSolve(matrix, grad, lower, not adjoint)
    cotangents = {"rhs": unbroadcast(of_rhs, rhs)}
    if "matrix" in needs:
        triangle = matrices.lower if lower else matrices.upper
        cotangents["matrix"] = triangle(unbroadcast(_of_matrix(of_rhs, output, adjoint), matrix))
    return cotangents


def _regularized(gram: Any, regularizer: Any) -> Any:
    return raw.MatrixSetDiag(gram, raw.AddV2(raw.MatrixDiagPart(gram), raw.Cast(regularizer, gram.dtype)))


def least_squares(grad: Any, matrix: Any, rhs: Any, l2_regularizer: Any, output: Any, fast: bool) -> dict[str, Any]:
    transposed = matrices.adjoint(matrix)
    of_rhs = raw.MatrixSolveLs(transposed, grad, l2_regularizer, fast)
    of_matrix = _of_matrix(of_rhs, output, adjoint=False)
    is_known = matrix.shape is not None and None not in matrix.shape[-2:]
    if fast and is_known and matrix.shape[-2] < matrix.shape[-1]:
        weights = raw.MatrixSolve(_regularized(product(matrix, transposed), l2_regularizer), rhs)
        of_matrix = of_matrix + product(weights, grad - product(transposed, of_rhs), adj_y=True)
        shrinkage = conj(weights) * of_rhs
    else:
        # `pulled` solves the normal equations for `grad`; `unreached` is the part of `grad` in their null space.
        if fast:
            gram = _regularized(product(transposed, matrix), l2_regularizer)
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


def _rows(x: Any, start: int, stop: int | None) -> Any:
    return raw.StridedSlice(
        x, [0, start, 0], [0, stop or 0, 0], [1, 1, 1], end_mask=0b110 if stop is None else 0b100, ellipsis_mask=1
    )


def _next_rows(x: Any) -> Any:
    return raw.ConcatV2([_rows(x, 1, None), raw.ZerosLike(_rows(x, 0, 1))], -2)


def _previous_rows(x: Any) -> Any:
    return raw.ConcatV2([raw.ZerosLike(_rows(x, 0, 1)), _rows(x, 0, -1)], -2)


def _adjoint_bands(above: Any, main: Any, below: Any) -> list[Any]:
    shifted = _next_rows(matrices.adjoint(below)), _previous_rows(matrices.adjoint(above))
    new_above, new_below = (matrices.as_row(raw.Squeeze(column, [-1])) for column in shifted)
    return [new_above, conj(main), new_below]


def _of_bands(of_product: Any, factor: Any) -> list[Any]:
    """The cotangents of the three diagonals of a matrix that multiplies `factor`."""
    factor = conj(factor)
    neighbours = _next_rows(factor), factor, _previous_rows(factor)
    return [matrices.as_row(raw.Sum(raw.Mul(of_product, rows), -1)) for rows in neighbours]


def tridiagonal_product(grad: Any, superdiag: Any, maindiag: Any, subdiag: Any, rhs: Any) -> dict[str, Any]:
    above, main, below = _adjoint_bands(superdiag, maindiag, subdiag)
    of_bands = dict(zip(("superdiag", "maindiag", "subdiag"), _of_bands(grad, rhs), strict=True))
    return of_bands | {"rhs": raw.TridiagonalMatMul(above, main, below, grad)}


def tridiagonal(
    grad: Any, diagonals: Any, output: Any, partial_pivoting: bool, perturb_singular: bool
) -> dict[str, Any]:
    transposed = raw.ConcatV2(_adjoint_bands(*raw.Split(-2, diagonals, 3)), -2)
    of_rhs = raw.TridiagonalSolve(transposed, grad, partial_pivoting, perturb_singular)
    return {"diagonals": raw.Neg(raw.ConcatV2(_of_bands(of_rhs, output), -2)), "rhs": of_rhs}
