"""Stacks of matrices, which lie along the last two axes."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from opwright.core.dtypes import Array
from opwright.core.linalg_errors import OpLinAlgError
from opwright.kernels.shared.masks import any_true
from opwright.parallel.blas import serial_blas

_SERIAL_WORK = range(2**10, 2**28 + 1)
"""How many multiplications SciPy's BLAS does on one thread. It and NumPy's have threads of their own, which compete for
the cores for milliseconds whenever work passes from one to the other. Below this range, BLAS starts none anyway."""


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


def map_matrices(function: Callable[..., Array], first: Array, *others: Array) -> Array:
    """Apply `function` to the matrices at each leading index. It returns a matrix like its first argument."""
    try:
        if first.ndim == 2 and first.size:
            return function(first, *others)
        results = np.empty(first.shape, first.dtype)
        for index in np.ndindex(first.shape[:-2]) if first.size else ():
            results[index] = function(first[index], *(other[index] for other in others))
    except np.linalg.LinAlgError as error:
        raise OpLinAlgError(str(error)) from None
    return results


def limit_blas_threads(multiplications: int) -> contextlib.AbstractContextManager[Any]:
    """A block for calls of SciPy's BLAS or LAPACK that each do about this much work."""
    return serial_blas() if multiplications in _SERIAL_WORK else contextlib.nullcontext()
