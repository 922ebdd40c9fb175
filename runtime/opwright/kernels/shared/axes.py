"""Checking axes, which may count from the end, and adding or removing them in shapes. Sizes may be unknown."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from opwright.core.dtypes import Array, DType
from opwright.core.shapes import Unknown, flat, merge
from opwright.kernels.shared.caching import cache_by_shape


def normalize_axis(axis: int, rank: int) -> int:
    """Check `axis`, which may count from the end, and return it as counted from the front."""
    if not -rank <= axis < rank:
        raise ValueError(f"axis {axis} is out of range for an array of rank {rank}")
    return axis % rank


def unwrap_number(static: Any) -> Any:
    """Return the one number in a static input that may be wrapped in axes of size one. It may be unknown."""
    return unwrap_number(static[0]) if isinstance(static, tuple) else static


def to_axis_tuple(axes: Array) -> tuple[int, ...]:
    """Turn a scalar or vector of axes into the tuple that NumPy takes."""
    return tuple(axes.ravel().tolist())


@cache_by_shape
def are_distinct(axes: Any, rank: Any) -> bool:
    """Tell whether all of `axes` are in range, and none is named twice."""
    axes = flat(axes)
    return all(-rank <= axis < rank for axis in axes) and len({axis % rank for axis in axes}) == len(axes)


def replace_axis(shape: Any, axis: Any, *sizes: Any) -> tuple[Any, ...]:
    """Return `shape` with any number of `sizes` in place of its size along `axis`."""
    if isinstance(axis, Unknown):
        return tuple(Unknown() for _ in range(len(shape) - 1 + len(sizes)))
    at = normalize_axis(axis, len(shape))
    return (*shape[:at], *sizes, *shape[at + 1 :])


@cache_by_shape
def insert_axis(shape: Any, axis: Any, size: Any) -> tuple[Any, ...]:
    """Return `shape` with a new axis of this size, which becomes `axis` of the result."""
    if isinstance(axis, Unknown):
        return tuple(Unknown() for _ in range(len(shape) + 1))
    at = normalize_axis(axis, len(shape) + 1)
    return (*shape[:at], size, *shape[at:])


def reduce_shape(shape: Any, axes: Any, keep_dims: bool) -> tuple[Any, ...]:
    """Return the shape that is left after a reduction over `axes`."""
    gone = {int(axis) % len(shape) for axis in flat(axes)}
    return tuple(1 if axis in gone else size for axis, size in enumerate(shape) if keep_dims or axis not in gone)


@cache_by_shape
def max_indexable_length(dtype: DType) -> int:
    """Return the length of the longest axis whose indices all fit in `dtype`."""
    return int(np.iinfo(dtype).max) + 1


def concat_shape(shapes: Sequence[Any], axis: Any) -> Any:
    ranked = [shape for shape in shapes if not isinstance(shape, Unknown)]
    if not ranked:
        return Unknown()
    try:
        common = merge(*(replace_axis(shape, axis, 0) for shape in ranked))
    except ValueError:
        normalize_axis(0 if isinstance(axis, Unknown) else axis, len(ranked[0]))
        raise ValueError(f"shapes {' and '.join(map(str, ranked))} may differ only along axis {axis}") from None
    return common if isinstance(axis, Unknown) else replace_axis(common, axis, sum(shape[axis] for shape in shapes))
