"""Factorizations exactly as `np.linalg` does them, errors included."""

from __future__ import annotations

import numpy as np

from opwright.core.dtypes import Array
from opwright.core.linalg_errors import OpLinAlgError
from opwright.kernels.shared.matrices import adjoint


def cholesky(matrices: Array) -> Array:
    try:
        return np.linalg.cholesky(matrices)
    except np.linalg.LinAlgError:
        raise OpLinAlgError("the matrix is not positive definite") from None


def singular_vectors(matrices: Array, full_matrices: bool) -> tuple[Array, Array]:
    # LAPACK may never return from a matrix that holds an infinity.
    is_finite = np.isfinite(matrices).all((-2, -1), keepdims=True)
    left, _, right = np.linalg.svd(np.where(is_finite, matrices, 0), full_matrices)
    return np.where(is_finite, left, np.nan), np.where(is_finite, adjoint(right), np.nan)
