"""Rules of the ops that slice and pad."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.kernels.array.slicing import Index, strided_index
from opwright.rules import formulas
from opwright.rules.shared import batching, index_arrays
from opwright.rules.sparse_cotangents import is_small_part, place_block
from opwright_ops import raw


def slice_gradient(grad: Any, sizes: Any, begin: Any) -> Any:
    start = index_arrays.of(begin)
    if is_small_part(grad, sizes):
        return place_block(grad, sizes, list(map(range, grad.shape)), start)
    end = raw.AddV2(start, index_arrays.shape_of(grad))
    return raw.StridedSliceGrad(index_arrays.of(sizes), start, end, raw.OnesLike(start), grad)


def strided_slice_gradient(grad: Any, sizes: Any, begin: Any, end: Any, strides: Any, *masks: int) -> Any:
    begin, end, strides = map(index_arrays.of, (begin, end, strides))
    if is_small_part(grad, sizes) and all(isinstance(vector, np.ndarray) for vector in (begin, end, strides)):
        return place_block(grad, sizes, _ranges(sizes, strided_index(begin, end, strides, *masks)))
    return raw.StridedSliceGrad(index_arrays.of(sizes), begin, end, strides, grad, *masks)


def _ranges(shape: tuple[int, ...], index: Index) -> list[range]:
    """The positions that `index` selects along each axis."""
    entries = [entry for entry in index if entry is not None]
    ellipsis = entries.index(...)
    entries[ellipsis : ellipsis + 1] = [slice(None)] * (len(shape) - len(entries) + 1)
    selected = (range(size)[entry] for size, entry in zip(shape, entries, strict=True))
    return [part if isinstance(part, range) else range(part, part + 1) for part in selected]


def assigned_value_gradient(part: Any, value: Any) -> Any:
    """The cotangent of a `value` that was broadcast to a slice, given that of the slice."""
    if part.shape is not None and value.shape is not None:  # an assignment drops leading axes of size one
        for _ in range(len(value.shape) - len(part.shape)):
            part = raw.ExpandDims(part, 0)
    return formulas.unbroadcast(part, value)


def _behind_batch_axis(begin: Any, end: Any, strides: Any, masks: tuple[int, ...]) -> tuple[Any, Any, Any, list[int]]:
    """The same slice with a `:` in front."""
    prefixed = index_arrays.prefixed
    moved = [mask << 1 | bit for mask, bit in zip(masks, (1, 1, 0, 0, 0), strict=True)]
    return prefixed(0, begin), prefixed(0, end), prefixed(1, strides), moved


def batched_strided_slice(input: Any, begin: Any, end: Any, strides: Any, *masks: int) -> Any:
    begin, end, strides, moved = _behind_batch_axis(begin, end, strides, masks)
    return raw.StridedSlice(input, begin, end, strides, *moved)


def batched_strided_slice_grad(shape: Any, begin: Any, end: Any, strides: Any, dy: Any, *masks: int) -> Any:
    begin, end, strides, moved = _behind_batch_axis(begin, end, strides, masks)
    return raw.StridedSliceGrad(index_arrays.prefixed(formulas.shape(dy)[0], shape), begin, end, strides, dy, *moved)


def batched_slice_update(input: Any, begin: Any, end: Any, strides: Any, value: Any, *masks: int) -> Any:
    begin, end, strides, moved = _behind_batch_axis(begin, end, strides, masks)
    rank = len(raw.StridedSlice(input, begin, end, strides, *moved).shape)
    for _ in range(len(value.shape) - rank):
        value = raw.Squeeze(value, [1])
    return raw.TensorStridedSliceUpdate(input, begin, end, strides, batching.aligned(value, rank), *moved)


def _widths_before(paddings: Any) -> Any:
    paddings = index_arrays.of(paddings)
    return paddings[:, 0] if isinstance(paddings, np.ndarray) else raw.GatherV2(paddings, 0, 1)


def interior(padded: Any, input: Any, paddings: Any) -> Any:
    """The part of `padded` that came from `input`."""
    return raw.Slice(padded, _widths_before(paddings), index_arrays.shape_of(input))


def batched_pad(input: Any, paddings: Any, constant_values: Any) -> Any:
    widths = index_arrays.prefixed((0, 0), paddings)
    return batching.with_filler(lambda x, filler: raw.PadV2(x, widths, filler), input, constant_values)
