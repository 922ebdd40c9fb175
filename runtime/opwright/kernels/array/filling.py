"""Arrays that are filled with one value, and one-hot vectors."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from opwright.core.dtypes import STRING, Array, DType
from opwright.core.shapes import check_size
from opwright.core.tracers import Handle


def zeros(shape: tuple[int, ...], dtype: DType) -> Array:
    """Like `np.zeros`, but the zero of a string is the empty string."""
    return np.full(shape, b"", STRING) if dtype.kind == "O" else np.zeros(shape, dtype)


def zeros_like(x: Any) -> Any:
    return x.zeros_like() if isinstance(x, Handle) else zeros(x.shape, x.dtype)


def allocate_zeros(shape: tuple[int, ...], dtype: DType) -> Array:
    """Make zeros of a shape that a user chose, refusing one that is negative or too large to hold."""
    check_size(shape, dtype)
    return zeros(shape, dtype)


def fill(shape: tuple[int, ...], value: Array) -> Array:
    check_size(shape, value.dtype)
    result = np.empty(shape, value.dtype)
    result[...] = value
    return result


def one_hot(indices: Array, depth: int, on_value: Array, off_value: Array, axis: int) -> Array:
    at = axis % (indices.ndim + 1)
    before, after = indices.shape[:at], indices.shape[at:]
    result = fill((*before, depth, *after), off_value)
    if not result.size:
        return result
    classes = indices.ravel().astype(np.intp, copy=False)
    (hot,) = ((classes >= 0) & (classes < depth)).nonzero()
    inner = math.prod(after)
    result.reshape(-1, depth, inner)[hot // inner, classes[hot], hot % inner] = on_value
    return result
