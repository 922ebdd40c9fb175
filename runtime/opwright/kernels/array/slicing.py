"""Rectangular and strided parts of an array."""

from __future__ import annotations

from typing import Any, NamedTuple, TypeAlias

from opwright.core.dtypes import Array
from opwright.core.shapes import Unknown, known_true
from opwright.kernels.array.filling import allocate_zeros
from opwright.kernels.shared.caching import cache_by_shape

Index: TypeAlias = tuple[Any, ...]
"""A NumPy index. It always holds `...`, so that even a single element is selected as a view and not as a scalar."""


@cache_by_shape
def _decode_index(begin: Any, end: Any, strides: Any, masks: tuple[int, ...]) -> Index:
    begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask = masks
    if ellipsis_mask & (ellipsis_mask - 1):
        raise ValueError(f"`ellipsis_mask` may have only one bit set, got {ellipsis_mask:#b}")
    index: list[Any] = []
    for position, start in enumerate(begin):
        bit, stop, step = 1 << position, end[position], strides[position]
        if ellipsis_mask & bit:
            index.append(...)
        elif new_axis_mask & bit:
            index.append(None)
        elif known_true(step == 0):
            raise ValueError(f"strides[{position}] must not be zero")
        elif not shrink_axis_mask & bit:
            index.append(slice(None if begin_mask & bit else start, None if end_mask & bit else stop, step))
        elif known_true(step < 0):
            raise ValueError(f"strides[{position}] must be positive, since that entry is a single index")
        else:
            index.append(start)
    return tuple(index) if any(entry is ... for entry in index) else (*index, ...)


def make_strided_index(begin: Array, end: Array, strides: Array, *masks: int) -> Index:
    """Return the NumPy index for three vectors and the five masks, which are in the order of `StridedSlice`."""
    return _decode_index(tuple(begin.tolist()), tuple(end.tolist()), tuple(strides.tolist()), masks)


def strided_shape(shape: Any, begin: Any, end: Any, strides: Any, *masks: int) -> tuple[Any, ...]:
    index = _decode_index(begin, end, strides, masks)
    spanned = len(shape) - sum(entry is not None and entry is not ... for entry in index)
    if spanned < 0:
        raise IndexError(f"too many indices for an array of rank {len(shape)}")
    sizes, result = iter(shape), list[Any]()
    for entry in index:
        if entry is None:
            result.append(1)
        elif entry is ...:
            result += [next(sizes) for _ in range(spanned)]
        elif isinstance(entry, slice):
            result.append(_count_selected(entry, next(sizes)))
        elif known_true(entry >= (size := next(sizes))) or known_true(entry < -size):
            raise IndexError(f"index {entry} is out of bounds for an axis of size {size}")
    return tuple(result)


def _count_selected(part: slice, size: Any) -> Any:
    if any(isinstance(bound, Unknown) for bound in (part.start, part.stop, part.step)):
        return Unknown()
    if isinstance(size, Unknown):
        return size if part in (slice(None, None, 1), slice(0, None, 1), slice(None, None, -1)) else Unknown()
    return resolve_slice(part, size).count


class Span(NamedTuple):
    """The positions that a slice takes. Unlike a `range`, it can hold symbolic sizes."""

    start: Any
    step: int
    count: Any


def resolve_slice(part: slice, size: Any) -> Span:
    step = 1 if part.step is None else part.step
    first, last = (0, size) if step > 0 else (-1, size - 1)

    def resolve_bound(bound: Any, default: Any) -> Any:
        return default if bound is None else max(bound + size, first) if bound < 0 else min(bound, last)

    if step > 0:
        start = resolve_bound(part.start, first)
        return Span(start, step, max((resolve_bound(part.stop, last) - start + step - 1) // step, 0))
    start = resolve_bound(part.start, last)
    return Span(max(start, 0), step, max((start - resolve_bound(part.stop, first) - step - 1) // -step, 0))


def embed_in_zeros(shape: Array, index: Index, values: Array) -> Array:
    """Return zeros of this shape, with `values` at `index`."""
    result = allocate_zeros(tuple(shape.tolist()), values.dtype)
    part = result[index]
    if part.shape != values.shape:
        raise ValueError(f"`dy` must have the slice's shape, {part.shape}, got {values.shape}")
    part[...] = values
    return result


def update_slice(x: Array, index: Index, values: Array) -> Array:
    """Return a copy of `x` with `values`, which may broadcast, at `index`."""
    result = x.copy()
    result[index] = values
    return result


def block_shape(shape: Any, begin: Any, size: Any) -> tuple[Any, ...]:
    """Check the block that starts at `begin`, and return its shape. A size of -1 reaches to the end of its axis."""
    result = []
    for axis, wanted in enumerate(size):
        start, room = begin[axis], shape[axis] - begin[axis]
        length = room if known_true(wanted == -1) else wanted
        if any(known_true(fault) for fault in (start < 0, length < 0, length > room, length > shape[axis])):
            raise IndexError(f"begin {start} and size {wanted} do not fit axis {axis}, of size {shape[axis]}")
        result.append(Unknown() if isinstance(length, Unknown) else length)
    return tuple(result)


@cache_by_shape
def make_block_index(shape: tuple[int, ...], begin: tuple[int, ...], size: tuple[int, ...]) -> Index:
    lengths = block_shape(shape, begin, size)
    return (*(slice(start, start + length) for start, length in zip(begin, lengths, strict=True)), ...)
