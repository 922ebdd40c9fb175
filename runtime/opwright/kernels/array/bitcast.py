"""Reading the bytes of an array as another dtype."""

from __future__ import annotations

from typing import Any

from opwright.core.dtypes import Array, DType, name_of
from opwright.core.shapes import Unknown, known_false


def bitcast_shape(shape: Any, source: DType, target: DType) -> Any:
    if source.itemsize >= target.itemsize:
        return shape if source.itemsize == target.itemsize else (*shape, source.itemsize // target.itemsize)
    ratio = target.itemsize // source.itemsize
    if not isinstance(shape, Unknown) and (not shape or known_false(shape[-1] == ratio)):
        raise ValueError(f"{name_of(source)} becomes {name_of(target)} from a last axis of size {ratio}, got {shape}")
    return shape[:-1]


def bitcast(x: Array, target: DType) -> Array:
    if x.itemsize == target.itemsize:
        return x.view(target)
    shape = bitcast_shape(x.shape, x.dtype, target)
    return x.ravel().view(target).reshape(shape)
