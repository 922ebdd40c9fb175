"""SciPy's exponential and logarithm of a matrix. One that is not finite gives NaN."""

from __future__ import annotations

import functools
from collections.abc import Callable

import numpy as np

from opwright.core.dtypes import Array
from opwright.kernels.shared.matrices import map_matrices
from opwright.system.lazy_imports import LazyModule

_scipy = LazyModule("scipy.linalg")


def _apply_if_finite(function: Callable[..., Array], matrix: Array, *others: Array) -> Array:
    result = function(matrix, *others) if np.isfinite(matrix).all() else None
    if result is None or (matrix.dtype.kind != "c" and result.imag.any()):
        return np.full_like(matrix, np.nan)
    return result if matrix.dtype.kind == "c" else result.real


def differentiate_exponential(matrices: Array, directions: Array) -> Array:
    differentiate = functools.partial(_scipy.expm_frechet, compute_expm=False, check_finite=False)
    return map_matrices(functools.partial(_apply_if_finite, differentiate), matrices, directions)


def take_logarithm(matrices: Array) -> Array:
    # SciPy judges its result by double precision whatever the dtype, and so would warn of every single-precision one.
    wide = matrices.astype(np.promote_types(matrices.dtype, np.float64))
    return map_matrices(functools.partial(_apply_if_finite, _scipy.logm), wide).astype(matrices.dtype)
