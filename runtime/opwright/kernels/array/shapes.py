"""Giving an array another shape. The functions on shapes serve shape rules too, where sizes may be unknown."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from opwright.core import shapes
from opwright.core.dtypes import Array, DType
from opwright.core.shapes import Unknown, check_size, known_false, known_true
from opwright.kernels.shared.axes import normalize_axis, replace_axis
from opwright.kernels.shared.caching import cache_by_shape

_LARGEST_COPY = 4096
"""A broadcast up to this size is an ordinary array that can be written to. A larger one is a read-only view."""


@cache_by_shape
def reshape_shape(shape: Any, wanted: Sequence[Any]) -> tuple[Any, ...]:
    """Return `wanted`, with its `-1` worked out for an array of this shape."""
    free = [axis for axis, n in enumerate(wanted) if known_true(n < 0)]
    if len(free) > 1 or (free and wanted[free[0]] != -1):
        raise ValueError(f"a shape may hold one -1 and no other negative size, got {list(wanted)}")
    if isinstance(shape, Unknown):
        return replace_axis(wanted, free[0], Unknown()) if free else tuple(wanted)
    sizes = list(wanted)
    unknown = [axis for axis, n in enumerate(wanted) if isinstance(n, Unknown)]
    if not free and len(unknown) == 1 and not any(known_true(n == 0) for n in wanted):
        free = unknown
    if free:
        given = [n for axis, n in enumerate(wanted) if axis != free[0]]
        # Beside a size of zero any size would fit, so it is worked out from the sizes that are not zero.
        if any(known_true(n == 0) for n in given):
            sizes[free[0]] = _product_without_zeros(shape) // _product_without_zeros(given)
        else:
            sizes[free[0]] = math.prod(shape) // math.prod(given)
    if known_false(math.prod(sizes) == math.prod(shape)):
        raise ValueError(f"cannot give {math.prod(shape)} elements the shape {list(wanted)}")
    return tuple(sizes)


def _product_without_zeros(sizes: Sequence[Any]) -> Any:
    return math.prod(n for n in sizes if not known_true(n == 0))


@cache_by_shape
def squeeze_shape(shape: Any, axes: tuple[int, ...]) -> tuple[Any, ...]:
    if not axes:
        return tuple(size for size in shape if size != 1)
    dropped = {normalize_axis(axis, len(shape)) for axis in axes}
    for axis in dropped:
        if known_false(shape[axis] == 1):
            raise ValueError(f"only an axis of size 1 can be removed, but axis {axis} has size {shape[axis]}")
    return tuple(size for axis, size in enumerate(shape) if axis not in dropped)


def transpose_shape(shape: Any, perm: Any) -> tuple[Any, ...]:
    if isinstance(perm, Unknown):
        return tuple(Unknown() for _ in shape)
    axes = [normalize_axis(axis, len(perm)) for axis in perm if not isinstance(axis, Unknown)]
    if len(set(axes)) < len(axes):
        raise ValueError(f"perm must name each axis once, got {list(perm)}")
    return tuple(Unknown() if isinstance(axis, Unknown) else shape[axis] for axis in perm)


def transpose(x: Array, perm: Array) -> Array:
    axes = perm.tolist()
    if perm.itemsize > 4 and axes and (max(axes) >= x.ndim or min(axes) < -x.ndim):  # NumPy ignores high bits.
        transpose_shape(x.shape, axes)  # This raises.
    return x.transpose(axes)


def broadcast_to_shape(shape: Any, wanted: Any) -> Any:
    """Check that `shape` broadcasts to `wanted`, and return `wanted` with any unknown sizes that `shape` settles."""
    if isinstance(shape, Unknown) or isinstance(wanted, Unknown):
        return wanted
    firm = [size if known_true(size != 1) else Unknown() for size in shape]
    try:
        return shapes.merge(wanted, (*wanted[: len(wanted) - len(shape)], *firm))
    except ValueError:
        raise ValueError(f"cannot broadcast shape {shape} to {wanted}") from None


def broadcast_to(x: Array, shape: tuple[int, ...]) -> Array:
    if math.prod(shape) > _LARGEST_COPY:
        check_size(shape, x.dtype, True)
        return np.broadcast_to(x, shape)
    result = np.empty(shape, x.dtype)
    result[...] = x
    return result


@cache_by_shape
def find_broadcast_axes(first: tuple[int, ...], second: tuple[int, ...]) -> tuple[list[int], ...]:
    """Return, for each of two shapes, the axes to sum over to undo their broadcast."""
    rank = len(shapes.broadcast(first, second))
    padded = ((1,) * (rank - len(shape)) + shape for shape in (first, second))
    return tuple([axis for axis, size in enumerate(shape) if size == 1 and first != second] for shape in padded)


def tile_shape(shape: Any, multiples: Any) -> tuple[Any, ...]:
    axes = range(len(shape if isinstance(multiples, Unknown) else multiples))
    if any(known_true(multiples[axis] < 0) for axis in axes):
        raise ValueError(f"multiples must not be negative, got {list(multiples)}")
    return tuple(shape[axis] * multiples[axis] for axis in axes)


@cache_by_shape
def _plan_tiling(shape: tuple[int, ...], multiples: tuple[int, ...], dtype: DType) -> tuple[Any, list[tuple[int, int]]]:
    """Return the tiled shape, and for each repeated axis how many slices precede it and how often they repeat."""
    result = tile_shape(shape, multiples)
    check_size(result, dtype)
    return result, [(math.prod(result[:axis]), times) for axis, times in enumerate(multiples) if times != 1]


def tile(x: Array, multiples: Array) -> Array:
    shape, steps = _plan_tiling(x.shape, tuple(multiples.tolist()), x.dtype)
    if 0 in shape:
        return np.empty(shape, x.dtype)
    for slices, times in steps:
        x = x.reshape(slices, -1).repeat(times, 0)
    return x.reshape(shape)
