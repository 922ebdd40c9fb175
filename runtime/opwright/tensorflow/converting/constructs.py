"""TensorFlow's nodes that have no op here, such as `Switch`, each with the function that converts it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from opwright.core.dtypes import VARIANT
from opwright.tensorflow.converting.attrs import read_attr
from opwright.tensorflow.converting.regions import ANY_SHAPE, Reference, Region, Value
from opwright.tensorflow.converting.steps import Step
from opwright_ops import raw

Construct: TypeAlias = Callable[[Region, Step], Sequence[Value]]

CONSTRUCTS: dict[str, Construct] = {}

WITHOUT_OUTPUTS = (
    *("NoOp", "ControlTrigger", "DisableCopyOnRead"),
    *("TensorArrayClose", "TensorArrayCloseV2", "TensorArrayCloseV3", "StackClose", "StackCloseV2"),
)


def converts(*names: str) -> Callable[[Construct], Construct]:
    def register(construct: Construct) -> Construct:
        CONSTRUCTS.update(dict.fromkeys(names, construct))
        return construct

    return register


def inputs_of(region: Region, step: Step, count: int) -> list[Value]:
    if len(step.inputs) != count:
        raise ValueError(f"it has {len(step.inputs)} inputs, but takes {count}")
    return [region[output] for output in step.inputs]


def forward_value(region: Region, step: Step, value: Value) -> Value:
    """Return the value that a step passes on. Only the `Ref` form of an op passes on a variable; others read it."""
    return region.as_tensor(value) if isinstance(value, Reference) and not step.op.startswith("Ref") else value


@converts("Identity", "RefIdentity", "NextIteration", "RefNextIteration", "LoopCond")
def _identity(region: Region, step: Step) -> list[Value]:
    return [forward_value(region, step, *inputs_of(region, step, 1))]


@converts("Switch", "RefSwitch")
def _switch(region: Region, step: Step) -> list[Value]:
    """Give the input as both outputs. The guards of the steps that use an output decide whether those run."""
    return [forward_value(region, step, region[step.inputs[0]])] * 2


@converts(*WITHOUT_OUTPUTS)
def _nothing(region: Region, step: Step) -> list[Value]:
    return []


@converts("FakeParam")
def _fake_parameter(region: Region, step: Step) -> list[Value]:
    return [region.blank(read_attr(step.attrs, "dtype", "dtype"))]


# An optional, in which a branch keeps a value for its gradient, is a list that holds the value or is empty.
# Several values are each in a list of their own, in a list of those.


def _make_list(region: Region, items: list[Value]) -> Value:
    result = region.empty_list(items[0].dtype)
    for item in items:
        [result] = region.emit(raw.TensorListPushBack, result, item)
    return result


@converts("OptionalFromValue")
def _optional(region: Region, step: Step) -> list[Value]:
    each = [_make_list(region, [tensor]) for tensor in region.operands(step)]
    return each if len(each) == 1 else [_make_list(region, each)]


@converts("OptionalNone")
def _no_optional(region: Region, step: Step) -> list[Value]:
    return [region.blank(VARIANT)]


@converts("OptionalHasValue")
def _has_value(region: Region, step: Step) -> list[Value]:
    [length] = region.emit(raw.TensorListLength, *inputs_of(region, step, 1))
    return region.emit(raw.Greater, length, np.int32(0), name=step.name)


@converts("OptionalGetValue")
def _optional_value(region: Region, step: Step) -> list[Value]:
    def item(items: Value, index: int, dtype: object) -> Value:
        return region.emit(raw.TensorListGetItem, items, np.int32(index), ANY_SHAPE, element_dtype=dtype)[0]

    [optional], dtypes = inputs_of(region, step, 1), read_attr(step.attrs, "output_types", "list[dtype]")
    each = [optional] if len(dtypes) == 1 else [item(optional, index, VARIANT) for index in range(len(dtypes))]
    return [item(items, 0, dtype) for items, dtype in zip(each, dtypes, strict=True)]
