"""Factorizations with exactly the pivots and signs that `scipy.linalg` gives them."""

from __future__ import annotations

import numpy as np

from opwright.core.dtypes import Array
from opwright.system.lazy_imports import LazyModule

_scipy = LazyModule("scipy.linalg")


def lu_factor(matrices: Array) -> tuple[Array, Array]:
    if not matrices.size:
        return matrices, np.zeros(matrices.shape[:-1], np.int32)
    factors, pivots = _scipy.lu_factor(matrices, check_finite=False)
    return factors, pivots


def apply_pivots(pivots: Array) -> Array:
    """Return the order of the rows after LAPACK's exchanges."""
    orders = np.empty_like(pivots)
    for index in np.ndindex(pivots.shape[:-1]):
        rows = list(range(pivots.shape[-1]))
        for row, other in enumerate(pivots[index].tolist()):
            rows[row], rows[other] = rows[other], rows[row]
        orders[index] = rows
    return orders


def find_eigenvectors(matrices: Array, first: int, last: int, lower: bool, driver: str) -> Array:
    count = last - first + 1
    if not matrices.size:
        return matrices[..., :count]
    subset = None if count == matrices.shape[-1] else (first, last)
    vectors: Array = _scipy.eigh(matrices, lower=lower, driver=driver, subset_by_index=subset)[1]
    return vectors


def find_singular_vectors(matrices: Array) -> Array:
    if not matrices.size:
        return matrices[..., : matrices.shape[-2]]
    vectors: Array = _scipy.svd(np.nan_to_num(matrices, posinf=0, neginf=0), full_matrices=False)[0]
    return vectors
