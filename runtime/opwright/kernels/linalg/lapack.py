"""Factorizations with exactly the signs and phases that `np.linalg` gives them."""

from __future__ import annotations

import numpy as np

from opwright.core.dtypes import Array
from opwright.kernels.shared.matrices import adjoint


def singular_vectors(matrices: Array, full_matrices: bool) -> tuple[Array, Array]:
    # LAPACK may never return from a matrix that holds an infinity.
    is_finite = np.isfinite(matrices).all((-2, -1), keepdims=True)
    left, _, right = np.linalg.svd(np.where(is_finite, matrices, 0), full_matrices)
    return np.where(is_finite, left, np.nan), np.where(is_finite, adjoint(right), np.nan)
