"""Arrays of one repeated value, or of two."""

from __future__ import annotations

import functools
import math
from typing import Any

import numpy as np

from opwright.core.dtypes import STRING, Array, DType
from opwright.core.shapes import check_size
from opwright.core.tracers import Handle
from opwright.kernels.shared import direct

_QUICKER_TO_COMPARE = 2048


def zeros(shape: tuple[int, ...], dtype: DType) -> Array:
    return np.full(shape, b"", STRING) if dtype.kind == "O" else np.zeros(shape, dtype)


def zeros_like(x: Any) -> Any:
    return x.zeros_like() if isinstance(x, Handle) else zeros(x.shape, x.dtype)


def checked_zeros(shape: tuple[int, ...], dtype: DType) -> Array:
    """Zeros of a shape that a caller chose."""
    check_size(shape, dtype)
    return zeros(shape, dtype)


def fill(shape: tuple[int, ...], value: Array) -> Array:
    check_size(shape, value.dtype)
    result = np.empty(shape, value.dtype)
    result[...] = value
    return result


def stretched(x: Any, shape: tuple[int, ...]) -> Any:
    """`x`, broadcast. For a small array, a copy takes less time than NumPy's view."""
    return x if x.shape == shape else fill(shape, x)


@functools.lru_cache(maxsize=64)
def _grid(before: tuple[int, ...], depth: int, after: tuple[int, ...]) -> list[Array]:
    """For each element of a small result, which of the indices it is for, and which class."""
    outer, classes, inner = np.indices((math.prod(before), depth, math.prod(after))).reshape(3, -1)
    return [outer * math.prod(after) + inner, classes]


def one_hot(indices: Array, depth: int, on_value: Array, off_value: Array, axis: int) -> Array:
    at = axis % (indices.ndim + 1)
    before, after = indices.shape[:at], indices.shape[at:]
    result = fill((*before, depth, *after), off_value)
    if not result.size:
        return result
    classes = indices.ravel().astype(np.intp, copy=False)
    if result.size <= _QUICKER_TO_COMPARE:
        sources, candidates = _grid(before, depth, after)
        direct.putmask(result, classes[sources] == candidates, on_value)
        return result
    (hot,) = ((classes >= 0) & (classes < depth)).nonzero()
    inner = math.prod(after)
    result.reshape(-1, depth, inner)[hot // inner, classes[hot], hot % inner] = on_value
    return result
