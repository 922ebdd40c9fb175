"""The ops on tensor lists whose items all have one shape."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np

from opwright.backends.primitives import build
from opwright.backends.primitives.compositions import get_constant, get_integers, guard_whole
from opwright.backends.primitives.program import IrreducibleError, Value
from opwright.backends.primitives.reduction import reduces
from opwright.core import shapes
from opwright.core.inference import Spec
from opwright.kernels.list.items import TensorList
from opwright_ops import raw


def _require(values: Value) -> Value:
    if not values.items:
        raise IrreducibleError("a handle is not a tensor list")
    return values


def _declare_items(values: Value, item: Spec | None) -> Value:
    """Tell a list what it holds, if a declaration says all of that."""
    items = _require(values).items
    assert items
    if item and not item.dtype.names and shapes.is_known(item.shape):
        items.admit(Value("parameter", (), item.dtype, item.shape))  # type: ignore[arg-type]
    elif item and items.example and not items.example.items:
        _require_dtype(items.example, item)
    return values


def reduce_list_constant(handle: Any) -> Value:
    if not isinstance(handle, TensorList) or handle.contents is None or handle.is_bounded:
        raise IrreducibleError("a handle is not a tensor list of unlimited length")
    if handle.is_unset:
        return _declare_items(build.new_list(build.constant(handle.length)), handle.contents)
    try:
        return build.split_list(build.constant(raw.TensorListStack(handle, -1, handle.contents.dtype)))
    except (TypeError, ValueError) as error:
        raise IrreducibleError("the items of a list differ in shape") from error


@reduces(raw.EmptyTensorList)
def _empty_list(result: Spec, element_shape: Value, max_num_elements: Value, element_dtype: Any) -> Value:
    if get_integers(max_num_elements)[0] >= 0:
        raise IrreducibleError("a list has a greatest length")
    return _declare_items(build.new_list(build.constant(0)), result.contents)


@reduces(raw.TensorListReserve)
def _reserve(result: Spec, element_shape: Value, num_elements: Value, element_dtype: Any) -> Value:
    return _declare_items(build.new_list(num_elements), result.contents)


@reduces(raw.TensorListFromTensor)
def _from_tensor(result: Spec, tensor: Value, element_shape: Value) -> Value:
    fits = build.ufunc(np.equal, element_shape, -1)
    if element_shape.ndim:
        if element_shape.shape != (tensor.ndim - 1,):
            raise IrreducibleError("its element shape has another rank than the rows")
        sizes = build.constant(tensor.shape[1:], build.INDEX)
        fits = build.ufunc(np.logical_or, fits, build.ufunc(np.equal, element_shape, sizes))
    return _declare_items(build.split_list(guard_whole(tensor, fits)), result.contents)


def _require_length(values: Value, compare: np.ufunc, count: int, result: Value) -> Value:
    return build.guard(result, build.ufunc(compare, build.list_length(_require(values)), count))


def _count_in_order(indices: Value) -> int:
    if indices.ndim != 1 or get_integers(indices) != list(range(indices.size)):
        raise IrreducibleError("a list's items are not taken in order")
    return indices.size


@reduces(raw.TensorListScatterIntoExistingList)
def _scatter_all(result: Spec, input_handle: Value, tensor: Value, indices: Value) -> Value:
    rows = _declare_items(build.split_list(tensor), result.contents)
    return _require_length(input_handle, np.less_equal, _count_in_order(indices), rows)


@reduces(raw.TensorListGather)
def _gather_first(result: Any, input_handle: Value, indices: Value, element_shape: Value, element_dtype: Any) -> Value:
    _declare_items(input_handle, Spec(result.dtype, result.shape and result.shape[1:]))
    return _require_dtype(build.stack_list(input_handle, _count_in_order(indices)), result)


@reduces(raw.TensorListStack)
def _stack(result: Any, input_handle: Value, element_shape: Value, element_dtype: Any, num_elements: int) -> Value:
    if num_elements < 0 and (num_elements := _find_length(input_handle)) < 0:
        raise IrreducibleError("a size depends on the data")
    _declare_items(input_handle, Spec(result.dtype, result.shape and result.shape[1:]))
    stacked = _require_dtype(build.stack_list(input_handle, num_elements), result)
    return _require_length(input_handle, np.equal, num_elements, stacked)


def _find_length(values: Value) -> int:
    """The length of a list, if it was made with a known one and only its items have been set since; otherwise -1."""
    while True:
        values = _skip_item_updates(values)
        if values.primitive == "split_list":
            return values.operands[0].shape[0]
        if values.primitive == "new_list" and values.operands[0].constant is not None:
            return int(values.operands[0].constant)
        if values.primitive != "result" or (loop := values.operands[0]).primitive != "loop":
            return -1
        place, body = values.params["place"], loop.blocks[1]
        if _skip_item_updates(body.results[place]) is not body.parameters[place]:
            return -1
        values = loop.operands[place]


def _skip_item_updates(values: Value) -> Value:
    while values.primitive in ("set_item", "guard"):
        values = values.operands[0]
    return values


def _require_dtype(value: Value, spec: Spec) -> Value:
    if value.dtype != spec.dtype or not shapes.compatible(value.shape, spec.shape):
        raise IrreducibleError("a list does not hold what is read from it")
    return value


@reduces(raw.TensorListLength)
def _length(result: Spec, input_handle: Value) -> Value:
    return build.list_length(_require(input_handle))


@reduces(raw.TensorListElementShape)
def _element_shape(result: Spec, input_handle: Value, shape_type: Any) -> Value:
    return build.constant(build.get_item_type(input_handle).shape, result.dtype)


@reduces(raw.TensorListGetItem)
def _get_item(result: Spec, input_handle: Value, index: Value, element_shape: Value, element_dtype: Any) -> Value:
    get_constant(element_shape)
    return _require_dtype(build.get_item(_declare_items(input_handle, result), index), result)


@reduces(raw.TensorListSetItem)
def _set_item(result: Spec, input_handle: Value, index: Value, item: Value, **attrs: Any) -> Value:
    if attrs["resize_if_index_out_of_bounds"]:
        raise IrreducibleError("a list grows to whatever index is set")
    return _declare_items(build.set_item(_require(input_handle), index, item), result.contents)


@reduces(raw.TensorListPushBack)
def _push(result: Spec, input_handle: Value, tensor: Value) -> Value:
    return _declare_items(build.push_item(_require(input_handle), tensor), result.contents)


@reduces(raw.TensorListPopBack)
def _pop(results: Any, input_handle: Value, element_shape: Value, element_dtype: Any) -> tuple[Value, Value]:
    last = build.ufunc(np.subtract, build.list_length(_require(input_handle)), 1)
    return build.drop_item(input_handle), _get_item(results[1], input_handle, last, element_shape, element_dtype)


@reduces(raw.AddN)
def _add_all(result: Spec, inputs: list[Value]) -> Value:
    return functools.reduce(_add_lists if inputs[0].items else functools.partial(build.ufunc, np.add), inputs)


def _add_lists(first: Value, second: Value) -> Value:
    """The sum of two lists, one of which is zero but for a few items. That is how a loop's gradient adds to one."""
    if not _is_sparse(second):
        first, second = second, first
    if not _is_sparse(second):
        raise IrreducibleError("it adds two whole lists")
    assert first.items and second.items
    first.items.merge(second.items)
    if second.primitive == "new_list":
        return build.guard(first, build.ufunc(np.equal, build.list_length(first), second.operands[0]))
    zeros, index, item = second.operands
    first = _add_lists(first, zeros)
    old = build.get_item(first, index)
    return build.set_item(first, index, _add_lists(old, item) if item.items else build.ufunc(np.add, old, item))


def _is_sparse(values: Value) -> bool:
    return (values.operands[0] if values.primitive == "set_item" else values).primitive == "new_list"
