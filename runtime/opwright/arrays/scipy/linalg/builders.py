"""Matrices of a special structure.

Most only arrange their arguments. SciPy's own function, given the elements' positions in their place, says how.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import linalg

from opwright.arrays.numpy.promotion import promote_arrays
from opwright.arrays.scipy.checks import require
from opwright.arrays.scipy.linalg.operands import broadcast_batches, check_matrices
from opwright.arrays.scipy.table import implements
from opwright.core.errors import OpValueError
from opwright.dispatch.conversion import as_operand
from opwright.rules.formulas import conj


def _arrange(build: Callable[..., Any], *arguments: Any) -> Any:
    """What `build` makes of the arguments, if it only copies their elements and fills the rest with zeros."""
    arrays = promote_arrays(*arguments)
    starts = np.cumsum([1, *(array.size for array in arrays)])[:-1]
    positions = [
        start + np.arange(array.size).reshape(array.shape) for start, array in zip(starts, arrays, strict=True)
    ]
    elements = np.concatenate([np.zeros(1, arrays[0].dtype), *map(np.ravel, arrays)])
    return np.take(elements, build(*positions).astype(np.int64, copy=False))


@implements("linalg.toeplitz")
def toeplitz(c: Any, r: Any = None) -> Any:
    return _arrange(linalg.toeplitz, c, conj(as_operand(c)) if r is None else r)


@implements("linalg.hankel")
def hankel(c: Any, r: Any = None) -> Any:
    return _arrange(linalg.hankel, *([c] if r is None else [c, r]))


@implements("linalg.circulant")
def circulant(c: Any) -> Any:
    return _arrange(linalg.circulant, c)


@implements("linalg.leslie")
def leslie(f: Any, s: Any) -> Any:
    return _arrange(linalg.leslie, f, s)


@implements("linalg.convolution_matrix")
def convolution_matrix(a: Any, n: int, mode: Any = "full") -> Any:
    return _arrange(lambda positions: linalg.convolution_matrix(positions, n, mode), a)


@implements("linalg.diagsvd")
def diagsvd(s: Any, M: int, N: int) -> Any:
    return _arrange(lambda positions: linalg.diagsvd(positions, M, N), s)


@implements("linalg.block_diag")
def block_diag(*arrs: Any) -> Any:
    return _arrange(linalg.block_diag, *arrs)


@implements("linalg.companion")
def companion(a: Any) -> Any:
    a = np.atleast_1d(as_operand(a))
    if a.shape[-1] < 2:
        raise OpValueError("`a` needs at least 2 coefficients along its last axis")
    leading = require(a[..., :1], a[..., :1] != 0, "the first coefficient of `a` must not be zero")
    top, size = (-a[..., 1:] / (1.0 * leading))[..., None, :], a.shape[-1] - 1
    return np.concatenate(broadcast_batches(top, np.eye(size - 1, size, dtype=top.dtype)), -2)


@implements("linalg.khatri_rao")
def khatri_rao(a: Any, b: Any) -> Any:
    a, b = (check_matrices(as_operand(each), square=False) for each in (a, b))
    if a.shape[-1] != b.shape[-1]:
        raise OpValueError(f"both matrices must have the same number of columns, got shapes {a.shape} and {b.shape}")
    products = a[..., :, None, :] * b[..., None, :, :]
    return products.reshape(*products.shape[:-3], a.shape[-2] * b.shape[-2], a.shape[-1])


@implements("linalg.fiedler")
def fiedler(a: Any) -> Any:
    a = np.atleast_1d(as_operand(a))
    return np.abs(a[..., :, None] - a[..., None, :]) if a.size > 1 else linalg.fiedler(np.zeros(a.size))
