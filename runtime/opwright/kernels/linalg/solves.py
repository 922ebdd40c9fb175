"""Linear systems: general, triangular, tridiagonal and least squares."""

from __future__ import annotations

import numpy as np

from opwright.core.dtypes import Array
from opwright.core.linalg_errors import OpLinAlgError
from opwright.core.shapes import broadcast
from opwright.kernels.linalg.factorizations import svd
from opwright.kernels.shared.masks import is_finite
from opwright.kernels.shared.matrices import adjoint, as_stack, limit_blas_threads, map_matrices, propagate_nans
from opwright.system.lazy_imports import LazyModule

_blas = LazyModule("scipy.linalg.blas")
_lapack = LazyModule("scipy.linalg.lapack")


def solve(matrix: Array, rhs: Array, is_adjoint: bool) -> Array:
    try:
        return propagate_nans(np.linalg.solve(adjoint(matrix) if is_adjoint else matrix, rhs), matrix)
    except np.linalg.LinAlgError:
        raise OpLinAlgError("the matrix is singular") from None


def solve_triangular(matrix: Array, rhs: Array, lower: bool, is_adjoint: bool) -> Array:
    (size, columns), batch = rhs.shape[-2:], broadcast(matrix.shape[:-2], rhs.shape[:-2])
    matrix, rhs = (x if x.shape[:-2] == batch else np.broadcast_to(x, batch + x.shape[-2:]) for x in (matrix, rhs))
    trsm = _blas.get_blas_funcs("trsm", dtype=rhs.dtype)

    def substitute(sides: Array, triangle: Array) -> Array:
        """The transposed system has BLAS's column-major layout, so nothing is copied."""
        solution: Array = trsm(1, triangle.T, sides.T, side=1, lower=not lower, trans_a=2 * is_adjoint).T
        return solution

    with limit_blas_threads(size * size * columns):
        return map_matrices(substitute, rhs, matrix)


def solve_least_squares(matrix: Array, rhs: Array, regularizer: float, fast: bool) -> Array:
    if not regularizer >= 0:
        raise ValueError(f"l2_regularizer must not be negative, got {regularizer}")
    return _solve_normal_equations(matrix, rhs, regularizer) if fast else _solve_by_svd(matrix, rhs)


def _solve_normal_equations(matrix: Array, rhs: Array, regularizer: float) -> Array:
    is_tall, transposed = matrix.shape[-2] >= matrix.shape[-1], adjoint(matrix)
    gram = transposed @ matrix if is_tall else matrix @ transposed
    if regularizer:
        gram += regularizer * np.eye(gram.shape[-1], dtype=gram.dtype)
    try:
        np.linalg.cholesky(gram)
        solution: Array = np.linalg.solve(gram, transposed @ rhs if is_tall else rhs)
    except np.linalg.LinAlgError:
        raise OpLinAlgError("the matrix is rank deficient; give a positive l2_regularizer, or fast=False") from None
    return solution if is_tall else transposed @ solution


def _solve_by_svd(matrix: Array, rhs: Array) -> Array:
    values, left, right = svd(matrix, compute_uv=True, full_matrices=False)
    negligible = values[..., :1] * (np.finfo(matrix.dtype).eps * values.shape[-1])
    solution: Array = right @ (adjoint(left) @ rhs / np.where(values <= negligible, np.inf, values)[..., None])
    return solution


def multiply_tridiagonal(superdiag: Array, maindiag: Array, subdiag: Array, rhs: Array) -> Array:
    product: Array = maindiag.mT * rhs
    upper, lower = product[..., :-1, :], product[..., 1:, :]
    upper += superdiag[..., :-1].mT * rhs[..., 1:, :]
    lower += subdiag[..., 1:].mT * rhs[..., :-1, :]
    return product


def solve_tridiagonal(diagonals: Array, rhs: Array, perturb_singular: bool) -> Array:
    if not rhs.size:
        return rhs
    systems, sides = as_stack(diagonals), as_stack(rhs)
    solutions = _solve_joined(systems, sides, perturb_singular)
    if len(systems) > 1 and not is_finite(solutions):  # NaN crosses from one system to the next
        for index in np.flatnonzero(~np.isfinite(solutions).all((1, 2))):
            solutions[index] = _solve_joined(systems[index, None], sides[index, None], perturb_singular)[0]
    return solutions.reshape(rhs.shape)


def _solve_joined(systems: Array, sides: Array, perturb_singular: bool) -> Array:
    """Solve all the systems in one LAPACK call, as the blocks of one block-diagonal system."""
    count, size, columns = sides.shape
    rows = count * size
    # SciPy wants at least three equations, so two of the form x = 0 follow.
    bands = np.zeros((3, rows + 2), sides.dtype)
    each = bands[:, :rows].reshape(3, count, size)
    each[:] = systems.swapaxes(0, 1)
    each[0, :, -1] = each[2, :, 0] = 0
    bands[1, rows:] = 1
    factorize, substitute = _lapack.get_lapack_funcs(("gttrf", "gttrs"), dtype=sides.dtype)
    *factors, zero_pivot = factorize(bands[2, 1:], bands[1], bands[0, :-1])
    pivots = factors[1][:rows].reshape(count, size)
    if perturb_singular:
        largest = np.abs(each).max((0, 2))[:, None]
        least = np.finfo(sides.dtype).eps * np.where(largest == 0, 1, largest)
        np.copyto(pivots, least * np.where(pivots == 0, 1, np.sign(pivots)), where=np.abs(pivots) < least)
    elif zero_pivot:
        pivots[pivots == 0] = np.nan
    joined = np.zeros((rows + 2, columns), sides.dtype, order="F")
    joined[:rows] = sides.reshape(rows, columns)
    solutions: Array = substitute(*factors, joined, overwrite_b=True)[0][:rows].reshape(sides.shape)
    if zero_pivot:
        solutions[np.isnan(pivots).any(1)] = np.nan
    return solutions
