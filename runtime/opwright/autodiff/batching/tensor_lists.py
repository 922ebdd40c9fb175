"""`vmap` of tensor lists, in which loops gather their results and what their gradients need.

The lists of all the examples are held as one list whose items are batches. That serves for as long as every example
uses the same index, as it does in a loop that all of them go through alike.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from opwright.core.dtypes import VARIANT
from opwright.core.errors import TracerError
from opwright.core.inference import Spec
from opwright.core.op import op_of
from opwright.core.tracers import Tracer
from opwright.kernels.list.items import TensorList
from opwright.rules import formulas
from opwright.rules.list.items import holds_known_arrays
from opwright.rules.shared import index_arrays
from opwright_ops import raw

_RESERVE = op_of(raw.TensorListReserve)


def get_item(size: Any, handle: Any, index: Any, element_shape: Any, element_dtype: Any) -> Any:
    return raw.TensorListGetItem(handle, index, _batch_element_shape(size, element_shape, element_dtype), element_dtype)


def pop_back(size: Any, handle: Any, element_shape: Any, element_dtype: Any) -> Any:
    return raw.TensorListPopBack(handle, _batch_element_shape(size, element_shape, element_dtype), element_dtype)


def from_tensor(size: Any, tensor: Any, element_shape: Any) -> Any:
    return raw.TensorListFromTensor(_swap_leading_axes(tensor), _prefix_element_shape(size, element_shape))


def stack(size: Any, handle: Any, element_shape: Any, element_dtype: Any, num_elements: int) -> Any:
    shape = _batch_element_shape(size, element_shape, element_dtype)
    return _swap_leading_axes(raw.TensorListStack(handle, shape, element_dtype, num_elements))


def get_element_shape(size: Any, handle: Any, shape_type: Any) -> Any:
    return _drop_batch_size(raw.TensorListElementShape(handle, shape_type))


def get_shape(size: Any, batch: Any, out_type: Any) -> Any:
    return _drop_batch_size(raw.Shape(batch, out_type))


def broadcast_list(handle: Any, size: Any) -> Any:
    """The list of batches in which every example has the items of `handle`."""
    contents = handle.contents
    is_blank = isinstance(handle, TensorList) and handle.items.root is None
    if is_blank and contents is not None and (not handle.length or holds_known_arrays(handle)):
        has_batch_axis = contents.shape is not None and not contents.dtype.names
        shape = (size if isinstance(size, int) else None, *contents.shape) if has_batch_axis else contents.shape
        return TensorList(Spec(contents.dtype, shape), handle.length, capacity=handle.capacity)
    if not holds_known_arrays(handle):
        raise TracerError("vmap cannot give each example a copy of a tensor list whose items' shape is unknown")
    shape = _prefix_element_shape(size, index_arrays.as_int32(contents.shape))
    # The gradient of a loop reserves a list at every step, and filling that one would make the loop quadratic.
    if (node := getattr(handle, "node", None)) and node.op is _RESERVE:
        return raw.TensorListReserve(shape, raw.TensorListLength(handle), contents.dtype)
    rows = raw.TensorListStack(handle, index_arrays.as_int32(contents.shape), contents.dtype)
    sizes = [formulas.shape(rows)[0], size, *contents.shape]
    return raw.TensorListFromTensor(raw.BroadcastTo(raw.ExpandDims(rows, 1), index_arrays.as_int64(sizes)), shape)


def split_list(batches: Any, contents: Spec, size: int) -> Sequence[Any]:
    """Each example's own list, whose items have the known spec `contents`."""
    shape = index_arrays.as_int32(contents.shape)
    rows = raw.TensorListStack(batches, _prefix_element_shape(size, shape), contents.dtype)
    return [raw.TensorListFromTensor(own, shape) for own in raw.Unpack(rows, size, 1)]


def example_contents(contents: Spec | None) -> Spec | None:
    """The spec of one example's items, given that of the batches."""
    if contents is None or contents.dtype.names or contents.shape is None:
        return contents
    return Spec(contents.dtype, contents.shape[1:])


def _batch_element_shape(size: Any, shape: Any, element_dtype: Any) -> Any:
    """The `element_shape` of a list of batches. Items that are lists themselves stay scalars."""
    return shape if element_dtype == VARIANT else _prefix_element_shape(size, shape)


def _prefix_element_shape(size: Any, shape: Any) -> Any:
    """An `element_shape` with the batch axis in front. A scalar one stands for an unknown rank, and stays."""
    if shape.shape is None or shape.shape == ():
        return np.array(-1, np.int32)
    return index_arrays.as_int32(index_arrays.prepend(size if isinstance(size, int) else -1, shape))


def _drop_batch_size(shape: Any) -> Any:
    if isinstance(shape, Tracer) and shape.constant is not None:
        shape = shape.constant
    if shape.shape is None:
        raise TracerError("vmap needs to know the rank of a tensor list's items")
    return shape[1:] if shape.shape else shape


def _swap_leading_axes(value: Any) -> Any:
    """A batch has its examples first, and a list its items."""
    if value.shape is None or len(value.shape) < 2:
        raise TracerError("vmap needs to know the rank of a tensor list's items")
    return raw.Transpose(value, [1, 0, *range(2, len(value.shape))])
