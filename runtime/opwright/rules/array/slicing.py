"""Gradients and batching rules of the ops that slice."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.dispatch.conversion import PLAIN
from opwright.dispatch.fast_paths import are_all
from opwright.kernels.array.slicing import make_strided_index
from opwright.rules import formulas
from opwright.rules.shared import batching, index_arrays
from opwright.rules.sparse_cotangents import SliceCotangent, is_small_part, place_block, place_slice
from opwright_ops import raw


def slice_gradient(grad: Any, sizes: Any, begin: Any) -> Any:
    start = index_arrays.as_int64(begin)
    if is_small_part(grad, sizes):
        return place_block(grad, sizes, list(map(range, grad.shape)), start)
    end = raw.AddV2(start, index_arrays.shape_of(grad))
    return raw.StridedSliceGrad(index_arrays.as_int64(sizes), start, end, raw.OnesLike(start), grad)


def strided_slice_gradient(grad: Any, sizes: Any, begin: Any, end: Any, strides: Any, *masks: int) -> Any:
    if type(begin) is type(end) is type(strides) is np.ndarray and type(sizes) is tuple:
        index = make_strided_index(begin, end, strides, *masks)
        if type(grad) in PLAIN and are_all(sizes, int):
            return SliceCotangent(grad, index, tuple(sizes))
        if is_small_part(grad, sizes):
            return place_slice(grad, sizes, index)
    sizes, begin, end, strides = map(index_arrays.as_int64, (sizes, begin, end, strides))
    return raw.StridedSliceGrad(sizes, begin, end, strides, grad, *masks)


def restore_leading_axes(part: Any, rank: Any) -> Any:
    """Give the cotangent of a slice the leading axes of size one that an assignment drops from a value of this rank."""
    if part.shape is not None and type(rank) is int:
        for _ in range(rank - len(part.shape)):
            part = raw.ExpandDims(part, 0)
    return part


def _prepend_batch_slice(begin: Any, end: Any, strides: Any, masks: tuple[int, ...]) -> tuple[Any, Any, Any, list[int]]:
    """Return the same slice with a `:` in front, for the batch axis."""
    prefixed = index_arrays.prepend
    moved = [mask << 1 | bit for mask, bit in zip(masks, (1, 1, 0, 0, 0), strict=True)]
    return prefixed(0, begin), prefixed(0, end), prefixed(1, strides), moved


def batched_strided_slice(input: Any, begin: Any, end: Any, strides: Any, *masks: int) -> Any:
    begin, end, strides, moved = _prepend_batch_slice(begin, end, strides, masks)
    return raw.StridedSlice(input, begin, end, strides, *moved)


def batched_strided_slice_grad(shape: Any, begin: Any, end: Any, strides: Any, dy: Any, *masks: int) -> Any:
    begin, end, strides, moved = _prepend_batch_slice(begin, end, strides, masks)
    return raw.StridedSliceGrad(index_arrays.prepend(formulas.shape(dy)[0], shape), begin, end, strides, dy, *moved)


def batched_slice_update(input: Any, begin: Any, end: Any, strides: Any, value: Any, *masks: int) -> Any:
    begin, end, strides, moved = _prepend_batch_slice(begin, end, strides, masks)
    rank = len(raw.StridedSlice(input, begin, end, strides, *moved).shape)
    for _ in range(len(value.shape) - rank):
        value = raw.Squeeze(value, [1])
    return raw.TensorStridedSliceUpdate(input, begin, end, strides, batching.align_rank(value, rank), *moved)
