"""Stacks of matrices, which lie along the last two axes."""

from __future__ import annotations

import math

import numpy as np

from opwright.core.dtypes import Array
from opwright.kernels.shared.masks import any_true


def adjoint(matrices: Array) -> Array:
    transposed: Array = matrices.mT
    return transposed.conj() if matrices.dtype.kind == "c" else transposed


def as_stack(matrices: Array) -> Array:
    """Reshape the matrices so that they lie along one leading axis."""
    shape = matrices.shape
    return matrices.reshape(math.prod(shape[:-2]), shape[-2], shape[-1])


def propagate_nans(results: Array, matrices: Array) -> Array:
    """Fill the result of each matrix that holds a NaN with NaN. LAPACK skips a NaN pivot and gives wrong numbers."""
    nans = np.isnan(matrices)
    return np.where(nans.any((-2, -1), keepdims=True), np.nan, results) if any_true(nans) else results
