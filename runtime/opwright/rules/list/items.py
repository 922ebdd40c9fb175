"""The parts of tensor lists' gradients that are too long for a formula.

A list's cotangent is a list of the same length whose items have the same shapes. Rules start from `ZerosLike` of the
list, which keeps those shapes at no cost.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.core import shapes
from opwright_ops import raw


def get_row_shape(tensor: Any) -> Any:
    """Return the shape of `tensor[0]`, as an `element_shape`."""
    if tensor.shape is not None and shapes.is_known(tensor.shape[1:]):
        return tensor.shape[1:]
    return raw.Slice(raw.Shape(tensor), [1], [-1])


def get_piece_shape(tensor: Any) -> Any:
    """Return the shape of `tensor[i:j]`, as an `element_shape`."""
    rest = get_row_shape(tensor)
    return (-1, *rest) if isinstance(rest, tuple) else raw.ConcatV2([[-1], rest], 0)


def count_rows(tensor: Any) -> int:
    """Return the size of the first axis, or -1 if it is not known yet."""
    return -1 if tensor.shape is None or tensor.shape[0] is None else int(tensor.shape[0])


def holds_known_arrays(handle: Any) -> bool:
    """Whether this list's items are known to be arrays of one shape."""
    contents = getattr(handle, "contents", None)
    return contents is not None and not contents.dtype.names and shapes.is_known(contents.shape)


def get_element_shape(handle: Any) -> Any:
    """Return the items' shape, as a constant where it is known. A list that a loop has saved no longer knows it."""
    if holds_known_arrays(handle):
        return np.array(handle.contents.shape, np.int64)
    return raw.TensorListElementShape(handle, np.int64)


def zeros_like_list(handle: Any) -> Any:
    """Compute `ZerosLike` in a form that keeps what is known of the items' shape."""
    if not holds_known_arrays(handle):
        return raw.ZerosLike(handle)
    return raw.TensorListReserve(get_element_shape(handle), raw.TensorListLength(handle), handle.contents.dtype)


def resize_like(cotangent: Any, handle: Any) -> Any:
    return raw.AddN([zeros_like_list(handle), raw.TensorListResize(cotangent, raw.TensorListLength(handle))])


def set_item_gradient(grad: Any, handle: Any, index: Any, item: Any, may_grow: bool) -> Any:
    """Return the cotangent of a list whose item was overwritten. The old item may have had another shape."""
    if holds_known_arrays(handle):
        zero = raw.ZerosLike(item)
    else:
        zeros: Any = raw.ZerosLike(handle)
        zeros = raw.TensorListResize(zeros, raw.TensorListLength(grad)) if may_grow else zeros
        zero = raw.TensorListGetItem(zeros, index, raw.Shape(item), item.dtype)
    cleared = raw.TensorListSetItem(grad, index, zero)
    return raw.TensorListResize(cleared, raw.TensorListLength(handle)) if may_grow else cleared


def _are_distinct(indices: Any) -> bool:
    return isinstance(indices, np.ndarray) and len(set(indices.ravel().tolist())) == indices.size


def gather_gradient(grad: Any, handle: Any, indices: Any) -> Any:
    """Return the cotangent of a list that rows were gathered from. An item that was taken twice gets the sum."""
    indices = raw.Reshape(indices, [-1])
    if not _are_distinct(indices):
        # Every repeat of an index gets the whole sum, so it does not matter which of them is written last.
        last = _find_last_repeats(indices)
        grad = raw.GatherV2(raw.UnsortedSegmentSum(grad, last, raw.Size(indices)), last, 0)
    return raw.TensorListScatterIntoExistingList(raw.ZerosLike(handle), grad, indices)


def scatter_gradient(grad: Any, tensor: Any, indices: Any) -> Any:
    """Return the cotangent of rows that were scattered. A row that a later one overwrote gets zero."""
    rows = raw.TensorListGather(grad, indices, get_row_shape(tensor), tensor.dtype)
    if _are_distinct(indices):
        return rows
    return raw.Select(raw.Equal(_find_last_repeats(indices), _number_indices(indices)), rows, raw.ZerosLike(rows))


def _number_indices(indices: Any) -> Any:
    return raw.Range(0, raw.Size(indices), 1)


def _find_last_repeats(indices: Any) -> Any:
    """For each index, return the position of the last one that equals it."""
    return raw.TensorListGather(raw.TensorListScatter(_number_indices(indices), indices, ()), indices, (), np.int32)
