"""Joining arrays along an axis, and cutting one into pieces."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from opwright.core.dtypes import STRING, Array
from opwright.core.shapes import Unknown, merge
from opwright.kernels.array.shapes import remembered, with_new_axis
from opwright.kernels.shared import direct
from opwright.kernels.shared.axes import from_front, resized


def pack(values: list[Array], axis: int) -> Array:
    first = values[0]
    for item in values:
        if item.shape != first.shape:
            raise ValueError(f"the arrays must have one shape, got {first.shape} and {item.shape}")
    if axis == 0 and first.dtype != STRING:
        return np.array(values)
    shape, at = with_new_axis(first.shape, axis, len(values)), axis % (first.ndim + 1)
    if at == first.ndim:
        return direct.concatenate([item[..., None] for item in values], at)
    return direct.concatenate(values, at).reshape(shape)


def unpack(value: Array, axis: int) -> list[Array]:
    if axis == 0 and value.ndim > 1:
        return list(value)
    before: Any = (slice(None),) * (axis % value.ndim)
    return [value[(*before, index, ...)] for index in range(value.shape[axis])]


def concatenate(values: list[Array], axis: int) -> Array:
    if axis < -values[0].ndim:  # NumPy takes the least int32 to mean "flatten"
        from_front(axis, values[0].ndim)
    return direct.concatenate(values, axis)


def concatenated(shapes: Sequence[Any], axis: Any) -> Any:
    ranked = [shape for shape in shapes if not isinstance(shape, Unknown)]
    if not ranked:
        return Unknown()
    try:
        common = merge(*(resized(shape, axis, 0) for shape in ranked))
    except ValueError:
        from_front(0 if isinstance(axis, Unknown) else axis, len(ranked[0]))
        raise ValueError(f"shapes {' and '.join(map(str, ranked))} may differ only along axis {axis}") from None
    return common if isinstance(axis, Unknown) else resized(common, axis, sum(shape[axis] for shape in shapes))


@remembered
def concat_offsets(sizes: tuple[tuple[int, ...], ...], axis: int) -> list[tuple[int, ...]]:
    origin = (0,) * len(concatenated(sizes, axis))
    starts = itertools.accumulate((shape[axis] for shape in sizes[:-1]), initial=0)
    return [resized(origin, axis, start) for start in starts]


def piece_shapes(shape: Any, axis: Any, sizes: Any, count: int) -> list[tuple[Any, ...]]:
    """The shapes of `count` pieces: of `sizes`, where one -1 takes the rest, or all alike if `sizes` is `None`."""
    total = Unknown() if isinstance(axis, Unknown) else shape[from_front(axis, len(shape))]
    if sizes is None:
        if (total % count == 0) is False:
            raise ValueError(f"an axis of size {total} cannot be cut into {count} equal pieces")
        return [resized(shape, axis, total // count)] * count
    lengths = [sizes[piece] for piece in range(count)]
    free = [piece for piece, length in enumerate(lengths) if (length == -1) is True]
    if len(free) == 1:
        lengths[free[0]] = total - sum(lengths) - 1
    if any((length < 0) is True for length in lengths) or (sum(lengths) == total) is False:
        raise ValueError(f"the sizes must add up to {total}, with at most one -1 for the rest; got {list(sizes)}")
    return [resized(shape, axis, length) for length in lengths]


@remembered
def pieces(shape: tuple[int, ...], axis: int, sizes: tuple[int, ...] | None, count: int) -> list[tuple[slice, ...]]:
    ends = itertools.accumulate([piece[axis] for piece in piece_shapes(shape, axis, sizes, count)], initial=0)
    before = (slice(None),) * (axis % len(shape))
    return [(*before, slice(start, stop)) for start, stop in itertools.pairwise(ends)]


def split(value: Array, axis: int, sizes: tuple[int, ...] | None, count: int) -> list[Array]:
    return [value[index] for index in pieces(value.shape, axis, sizes, count)]
