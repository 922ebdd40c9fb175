"""TensorFlow 1's TensorArrays and Stacks, as tensor lists. A `flow` only orders steps, so it is always zero."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from opwright.core.dtypes import VARIANT
from opwright.core.inference import Spec
from opwright.graph.ir import Tensor
from opwright.graph.specs import element_shape
from opwright.rules.list.items import gather_gradient, resize_like
from opwright.tensorflow.converting.attrs import read_attr
from opwright.tensorflow.converting.constructs import Construct, converts, inputs_of
from opwright.tensorflow.converting.regions import ANY_SHAPE, Region, Slot, Value
from opwright.tensorflow.converting.steps import Step
from opwright_ops import raw

_FLOW = np.zeros((), np.float32)


def _versions(*names: str) -> Callable[[Construct], Construct]:
    return converts(*(name + version for name in names for version in ("", "V2", "V3")))


def _read_slot_and_inputs(region: Region, step: Step, count: int) -> tuple[Slot, list[Value]]:
    slot, *others = inputs_of(region, step, count)
    if not isinstance(slot, Slot):
        raise TypeError("its handle must come from a TensorArray or Stack node of the same graph or function")
    return slot, others


def _read_element_shape(step: Step) -> Any:
    return element_shape(Spec(VARIANT, read_attr(step.attrs, "element_shape", "shape", None)))


def _get_items(region: Region, slot: Slot) -> Tensor:
    """Return an array's tensor list. A gradient array is as long as its primal, and zero where nothing was added."""
    items: Tensor = resize_like(region[slot], _get_items(region, slot.primal)) if slot.primal else region[slot]
    return items


def _write_items(region: Region, slot: Slot, write: Callable[[Tensor], list[Tensor]]) -> list[Value]:
    items = _get_items(region, slot)
    if slot.primal:
        [region.values[slot]] = region.emit(raw.AddN, [items, *write(*region.emit(raw.ZerosLike, items))])
    else:
        [region.values[slot]] = write(items)
    return [_FLOW]


@_versions("TensorArray")
def _new_array(region: Region, step: Step) -> list[Value]:
    dtype, can_grow = read_attr(step.attrs, "dtype", "dtype"), read_attr(step.attrs, "dynamic_size", "bool", False)
    slot, [size] = Slot(dtype, region.loop_depth, can_grow), inputs_of(region, step, 1)
    [region.values[slot]] = region.emit(
        raw.TensorListReserve, _read_element_shape(step), size, element_dtype=dtype, name=step.name
    )
    return [slot, _FLOW]


@_versions("TensorArrayGrad")
def _gradient_array(region: Region, step: Step) -> list[Value]:
    slot, _ = _read_slot_and_inputs(region, step, 2)
    gradient = Slot(slot.dtype, slot.loop_depth, primal=slot)
    return [slot.gradients.setdefault(read_attr(step.attrs, "source", "string"), gradient), _FLOW]


@_versions("TensorArrayRead")
def _read(region: Region, step: Step) -> list[Value]:
    slot, (index, _) = _read_slot_and_inputs(region, step, 3)
    items = _get_items(region, slot)
    return region.emit(raw.TensorListGetItem, items, index, ANY_SHAPE, element_dtype=slot.dtype, name=step.name)


@_versions("TensorArrayWrite")
def _write(region: Region, step: Step) -> list[Value]:
    slot, (index, item, _) = _read_slot_and_inputs(region, step, 4)
    attrs: dict[str, Any] = {"resize_if_index_out_of_bounds": slot.can_grow, "name": step.name}
    return _write_items(region, slot, lambda items: region.emit(raw.TensorListSetItem, items, index, item, **attrs))


@_versions("TensorArrayGather")
def _gather(region: Region, step: Step) -> list[Value]:
    slot, (indices, _) = _read_slot_and_inputs(region, step, 3)
    items = _get_items(region, slot)
    return region.emit(
        raw.TensorListGather, items, indices, _read_element_shape(step), element_dtype=slot.dtype, name=step.name
    )


@converts("TensorArrayPack")
def _pack(region: Region, step: Step) -> list[Value]:
    slot, _ = _read_slot_and_inputs(region, step, 2)
    items = _get_items(region, slot)
    return region.emit(raw.TensorListStack, items, _read_element_shape(step), element_dtype=slot.dtype, name=step.name)


@_versions("TensorArrayScatter")
def _scatter(region: Region, step: Step) -> list[Value]:
    slot, (indices, rows, _) = _read_slot_and_inputs(region, step, 4)

    def write(items: Tensor) -> list[Tensor]:
        if slot.primal:  # rows with the same index add up
            return [gather_gradient(region.as_tensor(rows), items, region.as_tensor(indices))]
        return region.emit(raw.TensorListScatterIntoExistingList, items, rows, indices, name=step.name)

    return _write_items(region, slot, write)


@converts("TensorArrayUnpack")
def _unpack(region: Region, step: Step) -> list[Value]:
    slot, (rows, _) = _read_slot_and_inputs(region, step, 3)
    return _write_items(region, slot, lambda _: region.emit(raw.TensorListFromTensor, rows, ANY_SHAPE, name=step.name))


@_versions("TensorArrayConcat")
def _concat(region: Region, step: Step) -> list[Value]:
    slot, _ = _read_slot_and_inputs(region, step, 2)
    rest = read_attr(step.attrs, "element_shape_except0", "shape", None)
    shape = None if rest is None else (None, *rest)
    items = _get_items(region, slot)
    return region.emit(raw.TensorListConcat, items, element_dtype=slot.dtype, element_shape=shape, name=step.name)


@_versions("TensorArraySplit")
def _split(region: Region, step: Step) -> list[Value]:
    slot, (rows, lengths, _) = _read_slot_and_inputs(region, step, 4)
    return _write_items(
        region, slot, lambda _: region.emit(raw.TensorListSplit, rows, ANY_SHAPE, lengths, name=step.name)
    )


@_versions("TensorArraySize")
def _size(region: Region, step: Step) -> list[Value]:
    slot, _ = _read_slot_and_inputs(region, step, 2)
    return region.emit(raw.TensorListLength, _get_items(region, slot), name=step.name)


@converts("Stack", "StackV2")
def _new_stack(region: Region, step: Step) -> list[Value]:
    slot = Slot(read_attr(step.attrs, "elem_type", "dtype"), region.loop_depth)
    region.values[slot] = region.empty_list(slot.dtype)
    return [slot]


@converts("StackPush", "StackPushV2")
def _push(region: Region, step: Step) -> list[Value]:
    stack, [item] = _read_slot_and_inputs(region, step, 2)
    if not isinstance(item, Slot):
        item = region.as_tensor(item)
        [region.values[stack]] = region.emit(raw.TensorListPushBack, region[stack], item, name=step.name)
    else:
        stack.pushed = item
        if item.loop_depth > stack.loop_depth:
            # Each iteration has an array of its own, whose items' shapes the gradient needs once all are written.
            region.at_end.append(lambda: _remember(region, stack, item))
    return [item]


def _history(stack: Slot) -> Slot:
    """Return the slot that keeps the contents of each array whose handle was pushed on this stack."""
    return stack.gradients.setdefault("history", Slot(VARIANT, stack.loop_depth, primal=stack))


def _remember(region: Region, stack: Slot, array: Slot) -> None:
    [region.values[_history(stack)]] = region.emit(raw.TensorListPushBack, region[_history(stack)], region[array])


@converts("StackPop", "StackPopV2")
def _pop(region: Region, step: Step) -> list[Value]:
    def popped(slot: Slot) -> Tensor:
        region.values[slot], item = region.emit(
            raw.TensorListPopBack, region[slot], ANY_SHAPE, element_dtype=slot.dtype, name=step.name
        )
        return item

    stack, _ = _read_slot_and_inputs(region, step, 1)
    if stack.pushed is None:
        return [popped(stack)]
    if stack.pushed.loop_depth > stack.loop_depth:
        region.values[stack.pushed] = popped(_history(stack))
    return [stack.pushed]
