"""Joining arrays along an axis, and cutting one into pieces."""

from __future__ import annotations

import itertools
from typing import Any

import numpy as np

from opwright.core.dtypes import Array
from opwright.core.shapes import Unknown, known_false, known_true
from opwright.kernels.shared.axes import concat_shape, insert_axis, normalize_axis, replace_axis
from opwright.kernels.shared.caching import cache_by_shape


def pack(values: list[Array], axis: int) -> Array:
    first = values[0]
    for item in values:
        if item.shape != first.shape:
            raise ValueError(f"the arrays must have one shape, got {first.shape} and {item.shape}")
    shape = insert_axis(first.shape, axis, 1)
    return np.concatenate([item.reshape(shape) for item in values], axis)


def unpack(value: Array, axis: int) -> list[Array]:
    before: Any = (slice(None),) * (axis % value.ndim)
    return [value[(*before, index, ...)] for index in range(value.shape[axis])]


def concatenate(values: list[Array], axis: int) -> Array:
    if axis < -values[0].ndim:  # NumPy would take the least int32 to mean "flatten".
        normalize_axis(axis, values[0].ndim)
    return np.concatenate(values, axis)


@cache_by_shape
def concat_offsets(sizes: tuple[tuple[int, ...], ...], axis: int) -> list[tuple[int, ...]]:
    origin = (0,) * len(concat_shape(sizes, axis))
    starts = itertools.accumulate((shape[axis] for shape in sizes[:-1]), initial=0)
    return [replace_axis(origin, axis, start) for start in starts]


def piece_shapes(shape: Any, axis: Any, sizes: Any, count: int) -> list[tuple[Any, ...]]:
    """Return the shapes of `count` pieces. One of `sizes` may be -1 for the rest; with no sizes, all are equal."""
    total = Unknown() if isinstance(axis, Unknown) else shape[normalize_axis(axis, len(shape))]
    if sizes is None:
        if known_false(total % count == 0):
            raise ValueError(f"an axis of size {total} cannot be cut into {count} equal pieces")
        return [replace_axis(shape, axis, total // count)] * count
    lengths = [sizes[piece] for piece in range(count)]
    free = [piece for piece, length in enumerate(lengths) if known_true(length == -1)]
    if len(free) == 1:
        lengths[free[0]] = total - sum(lengths) - 1
    if any(known_true(length < 0) for length in lengths) or known_false(sum(lengths) == total):
        raise ValueError(f"the sizes must add up to {total}, with at most one -1 for the rest; got {list(sizes)}")
    return [replace_axis(shape, axis, length) for length in lengths]


@cache_by_shape
def index_pieces(
    shape: tuple[int, ...], axis: int, sizes: tuple[int, ...] | None, count: int
) -> list[tuple[slice, ...]]:
    """Return the index that selects each piece."""
    ends = itertools.accumulate([piece[axis] for piece in piece_shapes(shape, axis, sizes, count)], initial=0)
    before = (slice(None),) * (axis % len(shape))
    return [(*before, slice(start, stop)) for start, stop in itertools.pairwise(ends)]


def split(value: Array, axis: int, sizes: tuple[int, ...] | None, count: int) -> list[Array]:
    return [value[index] for index in index_pieces(value.shape, axis, sizes, count)]
