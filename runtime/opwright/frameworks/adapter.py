"""What the adapters for PyTorch and JAX share: taking a call of a generated function, and running a computation."""

from __future__ import annotations

import abc
import functools
import importlib
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from opwright.backends.primitives import Value
from opwright.core import trees
from opwright.core.dtypes import Array, DType
from opwright.core.errors import KERNEL_ERRORS
from opwright.core.inference import Spec
from opwright.core.op import Attrs, Inputs, Op, op_of
from opwright.core.tracers import unflatten
from opwright.dispatch.calls import failure
from opwright.dispatch.registration import forget_on_registration
from opwright.dispatch.targets import forwarders
from opwright.frameworks.binding import Binding, bind_arguments
from opwright.frameworks.computations import Computation
from opwright.frameworks.plans import Plan, Steps, make_plan
from opwright.graph.ir import Tensor
from opwright_ops import raw

_Result = TypeVar("_Result")

MOST_CACHED = 4096
_FLOAT64 = np.dtype(np.float64)
_OWN_KEYS = frozenset({type(None), str, type})


class Adapter(abc.ABC):
    """Runs ops on one framework's arrays.

    Attributes:
        name: The framework's import name.
        check_primitive: Raises `IrreducibleError` unless the framework computes a primitive with the same meaning.
    """

    name: str
    check_primitive: Callable[[Value], None]

    def __init__(self) -> None:
        self._bindings: dict[Any, Binding] = {}
        self._result_types: dict[Op, Any] = {}
        self.find_plan = functools.lru_cache(MOST_CACHED)(self._make_plan)
        forget_on_registration(self)

    @abc.abstractmethod
    def is_array(self, value: Any) -> bool:
        """Whether `value` is one of the framework's arrays or tracers."""

    @abc.abstractmethod
    def get_spec(self, array: Any, /) -> Spec:
        """An array's shape, and its dtype as NumPy names it."""

    def is_weak(self, array: Any) -> bool:
        """Whether `array` takes the dtype of the arrays that it meets, as a Python number does."""
        return False

    def narrow(self, dtype: DType) -> DType:
        """The dtype in which the framework would hold a constant of `dtype`."""
        return dtype

    @abc.abstractmethod
    def from_numpy(self, array: Array, peers: Sequence[Any]) -> Any:
        """A constant, on the same device as the arrays `peers`."""

    @abc.abstractmethod
    def read_static(self, value: Any) -> Any:
        """A static input or an attr, as the NumPy function would be given it.

        Raises `TypeError` for an array that has no value yet, or whose derivative would be lost.
        """

    @abc.abstractmethod
    def apply(self, computation: Computation, arrays: Sequence[Any]) -> Sequence[Any]:
        """Run a computation in such a way that the framework's transforms use its own derivatives."""

    @abc.abstractmethod
    def evaluate(self, computation: Computation, arrays: Sequence[Any]) -> Sequence[Any]:
        """Compute the outputs, with no regard to derivatives."""

    def wrap_layer(self, layer: Callable[..., Any]) -> Callable[..., Any]:
        """Prepare a function that calls `apply` for the framework's compiler."""
        return layer

    def implements(self, function: Callable[..., Any], op: Op) -> None:
        """Tie a function of a generated target to its record."""
        vars(function)["op"] = op
        # The NumPy function completes the record.
        importlib.import_module(f"..{op.category}_ops", function.__module__.rpartition(".")[0])
        forwarders[op, self.name] = self.compute_outputs
        if op.result_type and any(output.saved for output in op.outputs):
            self._result_types[op] = function.__globals__.get(f"{op.name}Output")

    def call(self, op: Op, *arguments: Any) -> _Result:  # type: ignore[type-var]
        """What a generated function calls, with its inputs, its attrs, `name` and `device`."""
        if op.returns_one_value:
            result: _Result = self.apply(*self._bind(op, arguments))[0]
        else:
            result = self._join_visible(op, self._compute(op, arguments))
        return result

    def _join_visible(self, op: Op, outputs: Sequence[Any]) -> Any:
        if op not in self._result_types:
            return op.join(outputs)
        visible = [value for value, output in zip(outputs, op.outputs, strict=True) if not output.saved]
        return self._result_types[op](*visible) if len(visible) > 1 else visible[0]

    def compute_outputs(self, op: Op, inputs: Inputs, attrs: Attrs, name: str | None, device: str | None) -> Any:
        """Take over a call of the NumPy function. The result includes the saved outputs."""
        return op.join(self._compute(op, (*inputs, *(attrs[attr.keyword] for attr in op.parameters), name, device)))

    def _compute(self, op: Op, arguments: tuple[Any, ...]) -> tuple[Any, ...]:
        call, arrays = self._bind(op, arguments)
        return unflatten(self.apply(call, arrays), call.output_dtypes)

    def _bind(self, op: Op, arguments: tuple[Any, ...]) -> tuple[Any, Sequence[Any]]:
        """The `OpCall` and its arrays. Converting the arguments takes many times as long as a small kernel does."""
        try:
            key = (op, self.narrow(_FLOAT64), *map(self._make_key, arguments))
        except _UncacheableError:
            key = None
        binding = self._bindings.get(key)
        if binding is None:
            try:
                binding = bind_arguments(self, op, arguments)
            except KERNEL_ERRORS as error:
                raise failure(op, arguments[-2], error) from None
            if len(self._bindings) >= MOST_CACHED:
                self._bindings.clear()
            if key and not _has_static_arrays(self, op, arguments):
                self._bindings[key] = binding
        if binding.is_direct:
            return binding.call, arguments[: len(binding.sources)]
        return binding.call, self._gather_arrays(binding, arguments)

    def _make_key(self, value: Any) -> Any:
        kind = type(value)
        if kind in _OWN_KEYS:
            return value
        if self.is_array(value):
            return (value.dtype, self.is_weak(value))
        if kind in (bool, int, float, complex):
            return trees.exact_key(value)
        if kind in (list, tuple) and len(value) <= 64:
            return (kind, *map(self._make_key, value))
        if isinstance(value, np.dtype):
            return kind, value
        raise _UncacheableError

    def _gather_arrays(self, binding: Binding, arguments: tuple[Any, ...]) -> list[Any]:
        given = {}
        for place, (position, item, cast_to, constant) in enumerate(binding.sources):
            if constant is None:
                array = arguments[position] if item is None else arguments[position][item]
                given[place] = (
                    array if cast_to is None else self.call(op_of(raw.Cast), array, cast_to, False, None, None)
                )
        peers = list(given.values())
        return [
            given[place] if source.constant is None else self.from_numpy(source.constant, peers)
            for place, source in enumerate(binding.sources)
        ]

    def run_steps(self, plan: Steps, arrays: Sequence[Any]) -> Sequence[Any]:
        values: dict[Tensor, Any] = dict(zip(plan.graph.inputs, arrays, strict=True))
        for call, operands, results in plan.steps:
            values.update(zip(results, self.evaluate(call, [values[tensor] for tensor in operands]), strict=True))
        return [values[t] if t.constant is None else self.from_numpy(t.constant, arrays) for t in plan.graph.outputs]

    def _make_plan(self, computation: Computation, *specs: Spec) -> Plan:
        return make_plan(computation, specs, self.check_primitive)

    def forget(self) -> None:
        """Drop what was planned with the kernels and gradients of the time."""
        self.find_plan.cache_clear()


class _UncacheableError(Exception):
    """An argument has no cheap key."""


def _has_static_arrays(adapter: Adapter, op: Op, arguments: tuple[Any, ...]) -> bool:
    """Whether binding read the value of one of the framework's arrays, which a key does not hold."""
    for position, value in enumerate(arguments):
        argument = op.inputs[position] if position < len(op.inputs) else None
        items = value if argument and argument.length else [value]
        if argument and not argument.static:
            items = [item for item in items if not adapter.is_array(item)]
        if any(map(adapter.is_array, trees.flatten(list(items))[0])):
            return True
    return False
