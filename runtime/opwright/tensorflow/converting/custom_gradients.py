"""Giving a node the gradient that its model says, in place of that of its op."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import Any, NoReturn, TypeAlias

from opwright.autodiff.op_rules import apply_rule
from opwright.core.dtypes import is_differentiable
from opwright.core.errors import KERNEL_ERRORS, MissingGradientError
from opwright.graph.ir import Tensor
from opwright.graph.tracing import TracedFunction
from opwright.tensorflow.converting.attrs import read_attr
from opwright.tensorflow.converting.library import Body, Callee, Library
from opwright.tensorflow.converting.regions import Region
from opwright.tensorflow.converting.resources import Resources
from opwright.tensorflow.converting.saved_gradients import Captured
from opwright.tensorflow.converting.steps import Output, Step, origin
from opwright_ops import raw

Backward: TypeAlias = Callable[[list[Any], Any], list[Any]]
"""Takes a node's inputs and context, and the cotangents of its results, and returns those of its inputs."""

_TENSORS_PER_GRADIENT = {"none_value": 0, "tensor_spec_value": 1, "type_spec_value": 3}


@dataclasses.dataclass
class Invocation:
    """A function that is being converted, and the step that called for it."""

    callee: Callee
    body: Body
    call: Step | None
    caller: Invocation | None

    @functools.cached_property
    def arguments(self) -> dict[Captured, Output]:
        """Each argument, by its name here and by its names in the functions that passed it down."""
        names: dict[Captured, Output] = {
            Captured(self.callee.name, argument.name, 0): (argument, 0) for argument in self.body.arguments
        }
        if self.call is None or self.caller is None:
            return names
        passed = zip(reversed(self.call.inputs), reversed(names.values()), strict=False)
        results = dict(zip(names.values(), map(origin, self.body.results), strict=False))
        is_loop = self.call.op.endswith("While")  # A loop's variable keeps its name only if it never changes.
        inner = {given: own for given, own in passed if not is_loop or results.get(own) == own}
        outer = {Captured(self.caller.callee.name, step.name, index): (step, index) for step, index in inner}
        return {name: inner[given] for name, given in (self.caller.arguments | outer).items() if given in inner} | names


class CustomGradients:
    def __init__(self, library: Library, resources: Resources, convert: Callable[[str], TracedFunction]) -> None:
        self._library, self._resources, self._convert = library, resources, convert
        self._saved = library.gradients

    def attach(self, region: Region, step: Step, values: Sequence[Any], inside: Invocation | None) -> list[Tensor]:
        """Return a step's results with its custom gradient, which is converted, or found lacking, on first use."""
        operands, context = region.operands(step), self._find_context(region, step, inside)
        build = functools.partial(self._backward, step, len(operands), list(context))
        constants = [region.emit(raw.StopGradient, value)[0] for value in values]
        backward = _LazyBackward(str(step), build)
        return region.emit(
            raw.CustomGradient, constants, operands, [*context.values()], name=step.name, backward=backward
        )

    def _find_context(self, region: Region, step: Step, inside: Invocation | None) -> dict[int, Tensor]:
        """Return the tensors that the gradient function has captured, by the number of their saved object."""
        if inside is None or not (wanted := self._saved.captured(step, inside.callee.name, self._library.functions)):
            return {}
        own = {earlier.name: earlier for earlier in step.control}
        context = {}
        for number, name in wanted.items():
            is_own = name.function == inside.callee.name and name.node in own
            output = (own[name.node], name.output) if is_own else inside.arguments.get(name)
            if output is not None and (value := region.find(output)) is not None:
                context[number] = region.as_tensor(value)
        return context

    def _backward(self, step: Step, count: int, context: list[int]) -> Backward:
        if name := self._library.called_with_gradient(step):
            return functools.partial(_call_function_gradient, self._convert(name))
        override = self._saved.override(step.op, step.attrs)
        if override == "Identity" and count == 1:
            return _straight_through
        if (described := self._saved.described(step)) is None or step.op != "IdentityN":
            raise ValueError(f"the file does not hold {override!r}")
        objects = self._saved.bound(step)
        sources = [
            count + context.index(n) if n in context else self._find_constant(n, objects)
            for n in described.bound_inputs
        ]
        sizes = [
            _TENSORS_PER_GRADIENT.get(each.WhichOneof("kind")) for each in described.output_signature.list_value.values
        ]
        function = self._convert(self._saved.by_override[override])
        if None in sizes or len(sizes) != count or sum(filter(None, sizes)) != len(function.outputs):
            raise ValueError("its function does not return a tensor, slices or None for each input")
        return functools.partial(_call_identity_gradient, function, sources, sizes)

    def _find_constant(self, number: int, objects: dict[int, Any]) -> Any:
        """A captured constant, or the handle of a captured variable."""
        resources, saved = self._resources, objects.get(number)
        if saved is not None and saved.constant.operation in resources.nodes:
            return read_attr(resources.nodes[saved.constant.operation].attr, "value", "tensor")
        if key := self._saved.checkpoint_key(number, resources.restored):
            return resources.restored[key]
        raise ValueError("its function reads a table, or a value that the forward pass does not have there")


class _LazyBackward:
    """A `Backward` that is built on its first call, since a trace may never ask for this derivative."""

    def __init__(self, node: str, build: Callable[[], Backward]) -> None:
        self._node, self._build = node, build

    @functools.cached_property
    def _backward(self) -> Backward:
        try:
            return self._build()
        except KERNEL_ERRORS as error:
            return functools.partial(_refuse, self._node, str(error))

    def __call__(self, values: list[Any], cotangents: list[Any]) -> list[Any]:
        rule = functools.partial(self._backward, values)
        return apply_rule(rule, cotangents, f"the custom gradient of {self._node}")

    def __reduce__(self) -> tuple[Any, ...]:
        return _LazyBackward, (self._node, None), {"_backward": self._backward}


def _refuse(node: str, reason: str, *_: object) -> NoReturn:
    raise MissingGradientError(
        f"{node} has a custom gradient that cannot be used: {reason}. Load a SavedModel that was saved with "
        "experimental_custom_gradients, or pass custom_gradients=False to differentiate the ops that run instead"
    )


def _straight_through(values: list[Any], cotangents: list[Any]) -> list[Any]:
    return cotangents


def _call_function_gradient(function: TracedFunction, values: list[Any], cotangents: list[Any]) -> list[Any]:
    pairs = zip(function(*values, *cotangents), values, strict=True)
    return [cotangent if is_differentiable(value.dtype) else None for cotangent, value in pairs]


def _call_identity_gradient(
    function: TracedFunction, sources: list[Any], sizes: list[Any], values: list[Any], cotangents: list[Any]
) -> list[Any]:
    """Call a SavedModel's gradient function. Each of `sources` is a position in `values`, or a value itself."""
    results = iter(function(*cotangents, *(values[source] if type(source) is int else source for source in sources)))
    parts = ([next(results) for _ in range(size)] for size in sizes)
    return [_densify(*each) if each else None for each in parts]


def _densify(values: Any, indices: Any = None, shape: Any = None) -> Any:
    return values if indices is None else raw.UnsortedSegmentSum(values, indices, raw.GatherV2(shape, 0, 0))
