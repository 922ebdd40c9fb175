"""Factorizations of matrices, which lie along the last two axes."""

from __future__ import annotations

import numpy as np

from opwright.core.dtypes import Array
from opwright.core.linalg_errors import OpLinAlgError
from opwright.core.shapes import check_size
from opwright.kernels.linalg.scipy_factorizations import apply_pivots
from opwright.kernels.shared.masks import is_finite
from opwright.kernels.shared.matrices import adjoint, as_stack, propagate_nans
from opwright.system.lazy_imports import LazyModule

_lapack = LazyModule("scipy.linalg.lapack")

_LARGEST_ELIMINATED = 16
"""Complex matrices up to this size are pivoted exactly as TensorFlow does it. Larger ones are left to LAPACK."""


def cholesky(matrices: Array) -> Array:
    try:
        return np.linalg.cholesky(matrices)
    except np.linalg.LinAlgError:
        if matrices.ndim == 2:
            return np.tril(np.full_like(matrices, np.nan))
        return np.stack([cholesky(matrix) for matrix in matrices])


def strict_cholesky(matrices: Array) -> Array:
    try:
        return np.linalg.cholesky(matrices)
    except np.linalg.LinAlgError:
        raise OpLinAlgError("the matrix is not positive definite") from None


def lu(matrices: Array) -> tuple[Array, Array]:
    stack = as_stack(matrices)
    # LAPACK ranks complex pivots by |re| + |im|, and TensorFlow by magnitude, as the elimination here does.
    is_eliminated = stack.shape[-1] <= _LARGEST_ELIMINATED and stack.dtype.kind == "c"
    factors, rows = _eliminate(stack) if is_eliminated or not stack.size else _lu_by_lapack(stack)
    return propagate_nans(factors, stack).reshape(matrices.shape), rows.reshape(matrices.shape[:-1])


def _eliminate(stack: Array) -> tuple[Array, Array]:
    count, size, _ = stack.shape
    factors, rows, each = stack.copy(), np.tile(np.arange(size), (count, 1)), np.arange(count)
    for step in range(size):
        pivot = step + np.abs(factors[:, step:, step]).argmax(1)
        for swapped in (factors, rows):
            swapped[each, pivot], swapped[:, step] = swapped[:, step].copy(), swapped[each, pivot]
        if not factors[:, step, step].all():
            raise OpLinAlgError("the matrix is singular")
        rest = slice(step + 1, None)
        factors[:, rest, step] /= factors[:, step, step, None]
        factors[:, rest, rest] -= factors[:, rest, step, None] * factors[:, None, step, rest]
    return factors, rows


def _lu_by_lapack(stack: Array) -> tuple[Array, Array]:
    factorize = _lapack.get_lapack_funcs("getrf", dtype=stack.dtype)
    factors, pivots = np.empty(stack.shape, stack.dtype), np.empty(stack.shape[:-1], np.int32)
    for index, matrix in enumerate(stack):
        factors[index], pivots[index], zero_pivot = factorize(matrix)
        if zero_pivot:
            raise OpLinAlgError("the matrix is singular")
    return factors, apply_pivots(pivots)


def _check_full_size(matrices: Array) -> None:
    longest = max(matrices.shape[-2:])
    check_size((*matrices.shape[:-2], longest, longest), matrices.dtype)


def qr(matrices: Array, full_matrices: bool) -> tuple[Array, Array]:
    if full_matrices:
        _check_full_size(matrices[..., :1])
    return np.linalg.qr(matrices, "complete" if full_matrices else "reduced")


def _find_phases(vectors: Array) -> Array:
    """Return, for each column, the factor that makes its largest element real and positive."""
    if not vectors.size:
        return np.ones((*vectors.shape[:-2], 1, vectors.shape[-1]), vectors.dtype)
    stack = as_stack(vectors)
    largest = stack[np.arange(len(stack))[:, None], np.abs(stack).argmax(1), np.arange(stack.shape[2])]
    phases: Array = np.sign(largest).conj().reshape(*vectors.shape[:-2], 1, -1)
    return phases


def _make_empty_output(matrices: Array) -> Array:
    return np.empty(0, matrices.dtype)


def hermitian_eig(matrices: Array, compute_v: bool) -> tuple[Array, Array]:
    # LAPACK may return finite eigenvalues for a matrix that holds NaN.
    if not is_finite(matrices) and not np.isfinite(np.tril(matrices)).all():
        raise OpLinAlgError("the matrix must not hold NaN or infinity")
    if not compute_v:
        return np.linalg.eigvalsh(matrices), _make_empty_output(matrices)
    values, vectors = np.linalg.eigh(matrices)
    return values, vectors * _find_phases(vectors) if matrices.dtype.kind == "c" else vectors


def eig(matrices: Array, compute_v: bool) -> tuple[Array, Array]:
    values, vectors = (
        np.linalg.eig(matrices) if compute_v else (np.linalg.eigvals(matrices), _make_empty_output(matrices))
    )
    if matrices.dtype.kind == "c":  # TensorFlow sorts only these
        order = np.abs(values).argsort(-1, kind="stable")
        values = np.take_along_axis(values, order, -1)
        vectors = np.take_along_axis(vectors, order[..., None, :], -1) if compute_v else vectors
    return values, vectors * _find_phases(vectors) if compute_v else vectors


def svd(matrices: Array, compute_uv: bool, full_matrices: bool) -> tuple[Array, Array, Array]:
    if not is_finite(matrices):  # LAPACK would fail, or never return.
        is_sound = np.asarray(np.isfinite(matrices).all((-2, -1)))
        results = svd(np.where(is_sound[..., None, None], matrices, 0), compute_uv, full_matrices)
        for result in results if compute_uv else results[:1]:
            result[~is_sound] = np.nan
        return results
    if not compute_uv:
        return np.linalg.svd(matrices, compute_uv=False), _make_empty_output(matrices), _make_empty_output(matrices)
    if full_matrices:
        _check_full_size(matrices)
    left, values, right = np.linalg.svd(matrices, full_matrices)
    right = adjoint(right)
    if matrices.dtype.kind == "c":
        paired, phases = values.shape[-1], _find_phases(right)
        right *= phases
        left[..., :paired] *= phases[..., :paired]
        left[..., paired:] *= _find_phases(left[..., paired:])
    return values, left, right
