"""A function under construction, and the value that each of the model's tensors has inside it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from opwright.core.dtypes import RESOURCE, STRING, VARIANT, DType
from opwright.core.inference import Spec
from opwright.core.op import Attrs, Inputs, Op, op_of
from opwright.core.signature import output_dtypes
from opwright.core.tracers import Handle, flatten, unflatten
from opwright.dispatch.attrs import check_attrs, with_defaults
from opwright.graph.control_forms import LOOPS, Control, check_dtypes, result_specs
from opwright.graph.ir import CONST, Context, Tensor
from opwright.graph.tracing import TracedFunction
from opwright.tensorflow.converting.limits import check_depth
from opwright.tensorflow.converting.steps import Output, Step
from opwright_ops import raw

ANY_SHAPE = np.array(-1, np.int32)
"""The `element_shape` of a list whose items may have any shape."""


class Slot:
    """A TensorArray or a Stack. Its handle is known while converting, and its state is a tensor list that each op
    replaces, which branches and loops pass along like any other value.
    """

    def __init__(self, dtype: DType, loop_depth: int, can_grow: bool = False, primal: Slot | None = None) -> None:
        self.dtype, self.loop_depth, self.can_grow = dtype, loop_depth, can_grow
        self.primal = primal
        """The array whose gradient this one sums."""
        self.gradients: dict[str, Slot] = {}
        self.pushed: Slot | None = None
        """For a stack of handles, the array that they stand for."""


class Reference(NamedTuple):
    """A TensorFlow 1 variable. It is read by each op that needs a value, when that op runs."""

    handle: Handle
    name: str


Key: TypeAlias = "Output | Slot | Reference"
"""What has a value in a region: a step's output, a slot's state, or a resource's handle."""

Value: TypeAlias = Any
"""A `Tensor`; or a `Slot`, a `Reference` or an array, none of which needs a node until it is used."""


class Region:
    """A function that is being converted. A value from the region around it becomes a new parameter when first used."""

    def __init__(self, name: str, parent: Region | None = None, is_loop: bool = False) -> None:
        self.function, self.parent = TracedFunction(name), parent
        self.function.context = Context(origin="")
        self.depth: int = parent.depth + 1 if parent else 0
        self.loop_depth: int = parent.loop_depth + is_loop if parent else 0
        check_depth(self.depth)
        self.values: dict[Key, Value] = {}
        self.parameters: dict[Key, Tensor] = {}
        self.assumed: dict[Output, bool] = dict(parent.assumed) if parent else {}
        """The predicates whose values are known in here."""
        self.at_end: list[Callable[[], None]] = []
        self.captures_resources = False
        self._is_loop = is_loop

    def find(self, key: Key) -> Value | None:
        if key in self.values:
            return self.values[key]
        # An array that is made at every iteration has a new gradient at every iteration of the backward loop.
        starts_gradients = self.parent is None or self._is_loop
        if isinstance(key, Slot) and key.primal and starts_gradients and self.loop_depth <= key.loop_depth:
            value: Value = self.empty_list(key.dtype)
        elif self.parent:
            value = self.parent.find(key)
            if isinstance(value, Tensor):
                is_constant = value.node.op is CONST and not isinstance(key, Slot)
                value = self.function.adopt(value.node, {}).results[0] if is_constant else self.parameter(key, value)
        elif isinstance(key, Reference):
            value = self._resource(key)
        else:
            return None
        if value is not None:
            self.values[key] = value
        return value

    def _resource(self, key: Reference) -> Tensor:
        if not self.captures_resources:
            return self.function.constant(key.handle, key.name)
        self.function.captured.append(key.handle)
        return self.function.parameter(Spec.of(key.handle), key.name)

    def __getitem__(self, key: Key) -> Value:
        value = self.find(key)
        if value is None:
            if type(key) is tuple:
                raise ValueError(f"{key[0]} gives no output {key[1]} here")
            raise ValueError("a TensorArray or Stack is used outside the loop or the branch that made it")
        return value

    def parameter(self, key: Key, like: Tensor) -> Tensor:
        if key not in self.parameters:
            self.parameters[key] = self.function.parameter(unknown(like.dtype), like.node.name)
        return self.parameters[key]

    def as_tensor(self, value: Value) -> Tensor:
        if isinstance(value, Tensor):
            return value
        if isinstance(value, Slot):
            raise TypeError("the handle of a TensorArray or Stack can only be given to their own ops")
        if isinstance(value, Reference):
            return self.emit(raw.ReadVariableOp, self[value], dtype=value.handle.contents.dtype, name=value.name)[0]
        return self.function.constant(value)

    def operands(self, step: Step) -> list[Tensor]:
        return [self.as_tensor(self[output]) for output in step.inputs]

    def add(self, op: Op, inputs: Inputs, attrs: Attrs, name: str | None) -> list[Tensor]:
        """Append a node. Its dtypes and attrs are checked now, and its shapes once the feeds' are known."""
        attrs = with_defaults(op, attrs)
        for attr in op.parameters:
            if attr.type == "dtype" and isinstance(attrs[attr.keyword], str):  # This is the default, perhaps a formula.
                attrs[attr.keyword] = None
        check_attrs(op, attrs, inputs)
        dtypes = output_dtypes(op, inputs, attrs)
        return self.function.add(op, inputs, attrs, unflatten(map(unknown, flatten(dtypes)), dtypes), name).results

    def emit(self, function: Any, *inputs: Any, name: str | None = None, **attrs: Any) -> list[Tensor]:
        tensors = unflatten(map(self.as_tensor, flatten(inputs)), inputs)
        return self.add(op_of(function), tensors, attrs, name)

    def control(self, call: Control, name: str) -> list[Tensor]:
        """Append a call, a choice or a loop."""
        dtypes = [tensor.dtype for tensor in call.arguments]
        if not call.functions:
            raise ValueError("it has no branches")
        for function in call.functions:
            if [tensor.dtype for tensor in function.inputs] != dtypes:
                raise TypeError(f"its inputs are not those that the function {function.name!r} takes")
        if call.family is LOOPS:
            check_dtypes(call.functions[1].outputs, dtypes, "the loop's body")
        op, inputs, attrs = call.to_op_call()
        attrs = with_defaults(op, attrs)
        if call.selector is not None:
            output_dtypes(op, inputs, attrs)
        specs = [unknown(spec.dtype) for spec in result_specs(op, inputs, attrs)]
        return self.function.add(op, inputs, attrs, [specs], name).results

    def empty_list(self, dtype: DType) -> Tensor:
        return self.emit(raw.EmptyTensorList, ANY_SHAPE, np.array(-1, np.int32), element_dtype=dtype)[0]

    def blank(self, dtype: DType) -> Tensor:
        """Return a filler, for a branch to give in place of a value that only the other branch computes."""
        if dtype == RESOURCE:
            return self.emit(raw.VarHandleOp, dtype=np.dtype(np.float32), shape=None)[0]
        if dtype == VARIANT:
            return self.empty_list(np.dtype(np.float32))
        return self.as_tensor(np.array(b"" if dtype == STRING else 0, dtype))

    def changed_slots(self) -> list[Slot]:
        return [k for k, value in self.values.items() if isinstance(k, Slot) and value is not self.parameters.get(k)]

    def finish(self) -> None:
        while self.at_end:
            self.at_end.pop(0)()

    def share(self, inner: Sequence[Region], first: Iterable[Key] = ()) -> dict[Key, Tensor]:
        """Give the inner regions the same parameters, and return the tensor to pass for each."""
        keys = dict.fromkeys([*first, *(key for region in inner for key in region.parameters)])
        arguments = {key: self[key] for key in keys}
        for region in inner:
            region.function.inputs = [region.parameter(key, tensor) for key, tensor in arguments.items()]
        return arguments


def unknown(dtype: DType) -> Spec:
    return Spec(dtype, () if dtype.names else None)
