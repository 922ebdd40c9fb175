"""`vmap` of tensor lists, in which loops gather their results and what their gradients need.

The lists of all the examples are held as one list whose items are batches. That serves for as long as every example
uses the same index, as it does in a loop that all of them go through alike.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from opwright.core.dtypes import RESOURCE, VARIANT
from opwright.core.errors import TracerError
from opwright.core.inference import Spec
from opwright.core.op import Attrs, Inputs, Op, op_of
from opwright.core.tracers import Tracer, flatten, unflatten
from opwright.kernels.list.items import TensorList
from opwright.rules import formulas
from opwright.rules.list.items import holds_known_arrays
from opwright.rules.shared import index_arrays
from opwright_ops import raw

_FROM_TENSOR, _STACK, _RESERVE = map(op_of, (raw.TensorListFromTensor, raw.TensorListStack, raw.TensorListReserve))
_ELEMENT_SHAPE, _SHAPE, _LENGTH = map(op_of, (raw.TensorListElementShape, raw.Shape, raw.TensorListLength))
_ITEM_BY_ITEM = (raw.TensorListGetItem, raw.TensorListSetItem, raw.TensorListPushBack, raw.TensorListPopBack)
_LIST_BY_LIST = (raw.TensorListResize, raw.ZerosLike, raw.AddN, raw.Identity, raw.IdentityN, raw.StopGradient)

SIZE_OPS = frozenset({_ELEMENT_SHAPE, _SHAPE, _LENGTH})
"""Ops whose result is the same for all the examples of a batch."""
_OPS = SIZE_OPS | {_FROM_TENSOR, _STACK, *map(op_of, (*_ITEM_BY_ITEM, *_LIST_BY_LIST))}
_SHARED_INPUTS = frozenset({"index", "size", "element_shape"})


def can_batch(op: Op, inputs: Inputs, is_mapped: Callable[[Any], bool], is_ragged: Callable[[Any], bool]) -> bool:
    """Whether `apply_to_batches` can make this call for all the examples at once."""
    if op not in _OPS or not (op in (_FROM_TENSOR, _SHAPE) or any(v.dtype == VARIANT for v in flatten(inputs))):
        return False
    for argument, given in zip(op.inputs, inputs, strict=True):
        for value in flatten([given]):
            if is_ragged(value) or (argument.name in _SHARED_INPUTS and is_mapped(value)):
                return False
            if value.dtype == VARIANT and not is_mapped(value) and not holds_known_arrays(value):
                return False
    if op is _FROM_TENSOR:  # A wrong rank is for each example's own call to report.
        return bool(inputs[0].shape)
    return not op.bindings.kernels and not op.bindings.gradient and not (op is _SHAPE and inputs[0].dtype == RESOURCE)


def apply_to_batches(op: Op, inputs: Inputs, attrs: Attrs, size: Any, batch_of: Callable[[Any], Any]) -> Any:
    """The result for all the examples: batches, or for one of `SIZE_OPS` the value that the examples share."""
    batches = []
    for argument, value in zip(op.inputs, inputs, strict=True):
        if argument.name == "element_shape":
            value = value if _holds_lists(op, inputs, attrs) else _prefix_element_shape(size, value)
        elif argument.name not in _SHARED_INPUTS:
            [value] = unflatten(map(batch_of, flatten([value])), [value])
        batches.append(value)
    if op is _FROM_TENSOR:
        batches[0] = _swap_leading_axes(batches[0])
    result = op.function(*batches, **attrs)
    if op is _STACK:
        return _swap_leading_axes(result)
    return _drop_batch_size(result) if op in (_SHAPE, _ELEMENT_SHAPE) else result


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
    shape = _prefix_element_shape(size, index_arrays.narrowed(contents.shape))
    # The gradient of a loop reserves a list at every step, and filling that one would make the loop quadratic.
    if (node := getattr(handle, "node", None)) and node.op is _RESERVE:
        return raw.TensorListReserve(shape, raw.TensorListLength(handle), contents.dtype)
    rows = raw.TensorListStack(handle, index_arrays.narrowed(contents.shape), contents.dtype)
    sizes = [formulas.shape(rows)[0], size, *contents.shape]
    return raw.TensorListFromTensor(raw.BroadcastTo(raw.ExpandDims(rows, 1), index_arrays.of(sizes)), shape)


def split_list(batches: Any, contents: Spec, size: int) -> Sequence[Any]:
    """Each example's own list, whose items have the known spec `contents`."""
    shape = index_arrays.narrowed(contents.shape)
    rows = raw.TensorListStack(batches, _prefix_element_shape(size, shape), contents.dtype)
    return [raw.TensorListFromTensor(own, shape) for own in raw.Unpack(rows, size, 1)]


def example_contents(contents: Spec | None) -> Spec | None:
    """The spec of one example's items, given that of the batches."""
    if contents is None or contents.dtype.names or contents.shape is None:
        return contents
    return Spec(contents.dtype, contents.shape[1:])


def _holds_lists(op: Op, inputs: Inputs, attrs: Attrs) -> bool:
    return op is not _FROM_TENSOR and bool(attrs["element_dtype"] == VARIANT)


def _prefix_element_shape(size: Any, shape: Any) -> Any:
    """An `element_shape` with the batch axis in front. A scalar one stands for an unknown rank, and stays."""
    if shape.shape is None or shape.shape == ():
        return np.array(-1, np.int32)
    return index_arrays.narrowed(index_arrays.prefixed(size if isinstance(size, int) else -1, shape))


def _drop_batch_size(shape: Any) -> Any:
    if isinstance(shape, Tracer) and shape.constant is not None:
        shape = shape.constant
    if shape.shape is None:
        raise TracerError("vmap needs to know the rank of a tensor list's items")
    return shape[1:] if shape.shape else shape


def _swap_leading_axes(value: Any) -> Any:
    """A batch has its examples first, and a list its items."""
    if value.shape is None:
        raise TracerError("vmap needs to know the rank of a tensor list's items")
    return raw.Transpose(value, [1, 0, *range(2, len(value.shape))])
