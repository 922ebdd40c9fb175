"""Functions of square matrices."""

from __future__ import annotations

import warnings

import numpy as np

from opwright.core.dtypes import Array
from opwright.core.linalg_errors import OpLinAlgError
from opwright.kernels.linalg.factorizations import svd
from opwright.kernels.shared.masks import any_true, is_finite
from opwright.kernels.shared.matrices import adjoint, propagate_nans
from opwright.system.lazy_imports import LazyModule

_scipy = LazyModule("scipy.linalg")


def _mark_undefined(result: Array, is_singular: Array, matrices: Array) -> Array:
    """Give NaN for each singular matrix that is not finite. LAPACK stops at a zero pivot without seeing that."""
    if not any_true(is_singular):
        return result
    return np.where(is_singular & ~np.isfinite(matrices).all((-2, -1)), np.nan, result)


def determinant(matrices: Array) -> Array:
    result = np.linalg.det(matrices)
    return _mark_undefined(result, result == 0, matrices)


def log_determinant(matrices: Array) -> tuple[Array, Array]:
    sign, logarithm = np.linalg.slogdet(matrices)
    if is_finite(logarithm):
        return sign, logarithm
    logarithm = _mark_undefined(logarithm, sign == 0, matrices)
    return np.where(np.isnan(logarithm), logarithm, sign), logarithm


def adjugate(matrices: Array) -> Array:
    determinants = np.asarray(np.linalg.det(matrices))
    is_regular = np.isfinite(determinants) & (np.abs(determinants) >= np.finfo(matrices.dtype).tiny)
    if is_regular.all():
        scaled: Array = determinants[..., None, None] * np.linalg.inv(matrices)
        return scaled
    result = np.empty_like(matrices)
    result[is_regular] = adjugate(matrices[is_regular])
    result[~is_regular] = _adjugate_without_division(matrices[~is_regular])
    return result


def _adjugate_without_division(stack: Array) -> Array:
    values, left, right = svd(stack.astype(np.result_type(stack, np.float64)), compute_uv=True, full_matrices=False)
    others = np.where(np.eye(stack.shape[-1], dtype=bool), 1, values[:, None, :]).prod(-1)
    sign = np.linalg.det(left) * np.linalg.det(right).conj()
    result: Array = (right * (sign[:, None] * others)[:, None, :]) @ adjoint(left)
    return result.astype(stack.dtype)


def square_root(matrices: Array) -> Array:
    if not matrices.size:
        return matrices
    if not is_finite(matrices):
        is_sound = np.isfinite(matrices).all((-2, -1), keepdims=True)
        return np.where(is_sound, square_root(np.where(is_sound, matrices, 0)), np.nan)
    with warnings.catch_warnings(action="ignore", category=_scipy.LinAlgWarning):
        roots: Array = _scipy.sqrtm(matrices)
    if roots.dtype.kind == "c" != matrices.dtype.kind:
        return np.where(roots.imag.any((-2, -1), keepdims=True), np.nan, roots.real)
    return roots


def inverse(matrices: Array, is_adjoint: bool) -> Array:
    try:
        return propagate_nans(np.linalg.inv(adjoint(matrices) if is_adjoint else matrices), matrices)
    except np.linalg.LinAlgError:
        raise OpLinAlgError("the matrix is singular") from None
