"""Linear systems, inverses and determinants."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.backends.primitives import build, routines
from opwright.backends.primitives.compositions import adjoin, append_axes, flip
from opwright.backends.primitives.program import Value
from opwright.backends.primitives.reduction import reduces
from opwright_ops import raw


@reduces(raw.MatrixSolve)
def _solve(result: Any, matrix: Value, rhs: Value, adjoint: bool) -> Value:
    return routines.solve(adjoin(matrix) if adjoint else matrix, rhs)


@reduces(raw.MatrixTriangularSolve)
def _solve_triangular(result: Any, matrix: Value, rhs: Value, lower: bool, adjoint: bool) -> Value:
    matrix = build.broadcast(adjoin(matrix) if adjoint else matrix, (*result.shape[:-1], matrix.shape[-1]))
    rhs, rows = build.broadcast(rhs, result.shape), matrix.ndim - 2
    if lower != adjoint:
        return routines.substitute(matrix, rhs)
    # With its equations and its unknowns both in reverse order, an upper triangle is a lower one.
    return flip(routines.substitute(flip(flip(matrix, rows), rows + 1), flip(rhs, rows)), rows)


@reduces(raw.MatrixInverse)
def _invert(result: Any, input: Value, adjoint: bool) -> Value:
    places = build.iota(input.shape[-1])
    identity = build.cast(build.ufunc(np.equal, places, append_axes(places, 2)), input.dtype)
    return _solve(result, input, build.broadcast(identity, input.shape), adjoint)


@reduces(raw.MatrixDeterminant)
def _determinant(result: Any, input: Value) -> Value:
    product = build.reduce(np.multiply, routines.pivots(input), [input.ndim - 2])
    # The kernel adds logarithms, and so finds a determinant whose first few factors overflow or underflow.
    size, limits = build.ufunc(np.absolute, product), np.finfo(product.dtype)
    is_normal = build.ufunc(np.greater_equal, size, float(limits.tiny))
    return build.guard(product, build.ufunc(np.logical_and, is_normal, build.ufunc(np.isfinite, size)))


@reduces(raw.LogMatrixDeterminant)
def _log_determinant(results: Any, input: Value) -> tuple[Value, Value]:
    pivots, axes = routines.pivots(input), [input.ndim - 2]
    logarithms = build.ufunc(np.log, build.ufunc(np.absolute, pivots))
    return build.reduce(np.multiply, build.ufunc(np.sign, pivots), axes), build.reduce(np.add, logarithms, axes)


@reduces(raw.MatrixAdjugate)
def _adjugate(result: Any, input: Value) -> Value:
    determinant = append_axes(_determinant(result, input), input.ndim)
    return build.ufunc(np.multiply, determinant, _invert(result, input, adjoint=False))


@reduces(raw.Cholesky, raw.StrictCholesky)
def _cholesky(result: Any, input: Value) -> Value:
    return routines.cholesky(input)
