"""Giving an array another shape. The functions on shapes serve shape rules too, where sizes may be unknown."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from opwright.core import shapes
from opwright.core.dtypes import Array, DType
from opwright.core.shapes import Unknown, check_size
from opwright.kernels.shared.axes import from_front, inserted, resized
from opwright.kernels.shared.indices import moved

_QUICKER_TO_COPY = 4096

remembered = functools.lru_cache(maxsize=1024)
"""For what a kernel works out from shapes and static inputs alone, since a program repeats the same few."""


def reshaped(shape: Any, wanted: Sequence[Any]) -> tuple[Any, ...]:
    """`wanted`, with its `-1` worked out for an array of shape `shape`."""
    free = [axis for axis, n in enumerate(wanted) if (n < 0) is True]
    if len(free) > 1 or (free and wanted[free[0]] != -1):
        raise ValueError(f"a shape may hold one -1 and no other negative size, got {list(wanted)}")
    if isinstance(shape, Unknown):
        return resized(wanted, free[0], Unknown()) if free else tuple(wanted)
    sizes = list(wanted)
    unknown = [axis for axis, n in enumerate(wanted) if isinstance(n, Unknown)]
    if not free and len(unknown) == 1 and not any((n == 0) is True for n in wanted):
        free = unknown
    if free:
        given = [n for axis, n in enumerate(wanted) if axis != free[0]]
        # Any size would fit beside a zero, so the axes that are not empty decide.
        if any((n == 0) is True for n in given):
            sizes[free[0]] = _product_without_zeros(shape) // _product_without_zeros(given)
        else:
            sizes[free[0]] = math.prod(shape) // math.prod(given)
    if (math.prod(sizes) == math.prod(shape)) is False:
        raise ValueError(f"cannot give {math.prod(shape)} elements the shape {list(wanted)}")
    return tuple(sizes)


def _product_without_zeros(sizes: Sequence[Any]) -> Any:
    return math.prod(n for n in sizes if (n == 0) is not True)


_reshaped = remembered(reshaped)


def reshape(x: Array, shape: Array) -> Array:
    return x.reshape(_reshaped(x.shape, tuple(shape.tolist()) if shape.ndim else (shape.item(),)))


with_new_axis = remembered(inserted)


def squeezed(shape: Any, axes: tuple[int, ...]) -> tuple[Any, ...]:
    if not axes:
        return tuple(size for size in shape if size != 1)
    dropped = {from_front(axis, len(shape)) for axis in axes}
    for axis in dropped:
        if (shape[axis] == 1) is False:
            raise ValueError(f"only an axis of size 1 can be removed, but axis {axis} has size {shape[axis]}")
    return tuple(size for axis, size in enumerate(shape) if axis not in dropped)


_squeezed = remembered(squeezed)


def squeeze(x: Array, axes: tuple[int, ...]) -> Array:
    return x.reshape(_squeezed(x.shape, tuple(axes)))


def transposed(shape: Any, perm: Any) -> tuple[Any, ...]:
    if isinstance(perm, Unknown):
        return tuple(Unknown() for _ in shape)
    axes = [from_front(axis, len(perm)) for axis in perm if not isinstance(axis, Unknown)]
    if len(set(axes)) < len(axes):
        raise ValueError(f"perm must name each axis once, got {list(perm)}")
    return tuple(Unknown() if isinstance(axis, Unknown) else shape[axis] for axis in perm)


def transpose(x: Array, perm: Array) -> Array:
    axes = perm.tolist()
    if perm.itemsize > 4 and axes and (max(axes) >= x.ndim or min(axes) < -x.ndim):  # NumPy drops the high bits
        transposed(x.shape, axes)
    return x.transpose(axes)


def stretched(shape: Any, wanted: Any) -> Any:
    """`wanted`, with whatever more the shape that is broadcast to it tells."""
    if isinstance(shape, Unknown) or isinstance(wanted, Unknown):
        return wanted
    firm = [size if (size != 1) is True else Unknown() for size in shape]
    try:
        return shapes.merge(wanted, (*wanted[: len(wanted) - len(shape)], *firm))
    except ValueError:
        raise ValueError(f"cannot broadcast shape {shape} to {wanted}") from None


def broadcast_to(x: Array, shape: tuple[int, ...]) -> Array:
    if math.prod(shape) > _QUICKER_TO_COPY:
        check_size(shape, x.dtype, True)
        return np.broadcast_to(x, shape)
    result = np.empty(shape, x.dtype)
    result[...] = x
    return result


broadcast = remembered(shapes.broadcast)


@remembered
def broadcast_axes(first: tuple[int, ...], second: tuple[int, ...]) -> tuple[list[int], ...]:
    rank = len(shapes.broadcast(first, second))
    padded = ((1,) * (rank - len(shape)) + shape for shape in (first, second))
    return tuple([axis for axis, size in enumerate(shape) if size == 1 and first != second] for shape in padded)


def tiled(shape: Any, multiples: Any) -> tuple[Any, ...]:
    axes = range(len(shape if isinstance(multiples, Unknown) else multiples))
    if any((multiples[axis] < 0) is True for axis in axes):
        raise ValueError(f"multiples must not be negative, got {list(multiples)}")
    return tuple(shape[axis] * multiples[axis] for axis in axes)


@remembered
def _tiling(shape: tuple[int, ...], multiples: tuple[int, ...], dtype: DType) -> tuple[Any, list[tuple[int, int]]]:
    """The result's shape; and per axis to repeat, the number of slices so far and of copies of each."""
    result = tiled(shape, multiples)
    check_size(result, dtype)
    return result, [(math.prod(result[:axis]), times) for axis, times in enumerate(multiples) if times != 1]


def tile(x: Array, multiples: Array) -> Array:
    times = tuple(multiples.tolist())
    return moved(_tile, x, x.size * math.prod(times), times)


def _tile(x: Array, multiples: tuple[int, ...]) -> Array:
    shape, steps = _tiling(x.shape, multiples, x.dtype)
    if 0 in shape:
        return np.empty(shape, x.dtype)
    for slices, times in steps:
        x = x.reshape(slices, -1).repeat(times, 0)
    return x.reshape(shape)


def line_up(first: Any, second: Any) -> bool:
    """Whether two shapes broadcast. Unlike `shapes.broadcasts`, it is undecided if an unknown size could clash."""
    return all(m == 1 or n == 1 or m == n for m, n in zip(first[::-1], second[::-1], strict=False))
