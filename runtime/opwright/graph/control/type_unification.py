"""Tracing branches and loop bodies so that all their paths agree on the dtypes and shapes of their results.

The user's function is run again only if its first graph cannot serve. Each run traces the control flow inside it
too, so a second run at every level would take time exponential in the depth.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from opwright.arrays.boundaries import call_on_arrays
from opwright.core import trees
from opwright.core.dtypes import DType
from opwright.core.errors import OpValueError
from opwright.core.inference import Spec
from opwright.core.op import op_of
from opwright.dispatch.conversion import as_operand, from_literal, is_literal
from opwright.graph.control_forms import check_dtypes
from opwright.graph.ir import Function, Tensor, every_node, spec_of
from opwright.graph.running import interpret
from opwright.graph.specs import join_specs
from opwright.graph.traced_numbers import Number
from opwright.graph.tracing import trace
from opwright_ops import raw

_CAST = op_of(raw.Cast)


def _flatten_like(structure: trees.Structure, result: Any) -> list[Any]:
    leaves = trees.leaves_like(structure, result, "the result of every branch or step")
    if any(map(trees.is_container, leaves)):
        raise OpValueError(f"the result of every branch or step must be nested like {trees.describe(structure)}")
    return leaves


def _as_operands(leaves: list[Any], dtypes: Mapping[int, DType]) -> list[Any]:
    """Convert `leaves` to arrays. A Python number takes the dtype that `dtypes` has for its position, if any."""
    return [
        from_literal(leaf, dtypes[place]) if place in dtypes and is_literal(leaf) else as_operand(leaf)
        for place, leaf in enumerate(leaves)
    ]


class _Branch:
    """The graph of a branch, and the leaves of what the branch returned while that was traced."""

    def __init__(self, function: Callable[[], Any], name: str) -> None:
        def run() -> list[Any]:
            self.leaves, self.structure = trees.flatten(function())
            return self.leaves

        self.graph = trace(run, [], name)

    def rearrange(self, structure: trees.Structure) -> None:
        """Return the results in the order of `structure`. Dicts may differ in order; anything else is refused."""
        order = _flatten_like(structure, trees.unflatten(self.structure, range(len(self.leaves))))
        self.leaves = [self.leaves[place] for place in order]
        self.graph.outputs = [self.graph.outputs[place] for place in order]

    def unify_with(self, other: _Branch) -> None:
        """Give Python numbers the dtype that `other` returns in their place."""
        graph, pairs = self.graph, zip(self.graph.outputs, other.graph.outputs, strict=True)
        dtypes = {
            place: theirs.dtype
            for place, (ours, theirs) in enumerate(pairs)
            if is_literal(self.leaves[place])
            and ours.dtype != theirs.dtype
            and (not is_literal(other.leaves[place]) or ours.dtype.kind == "i")
        }

        def convert() -> list[Any]:
            results: list[Any] = interpret(graph, graph.captured)
            for place, dtype in dtypes.items():
                leaf, value = self.leaves[place], results[place]
                if isinstance(leaf, Number):
                    leaf = Number(value) if isinstance(value, Tensor) else value.item()
                results[place] = from_literal(leaf, dtype)
            return results

        if dtypes:
            self.graph = trace(convert, [], graph.name)


def trace_branches(
    functions: Sequence[Callable[[], Any]], names: Sequence[str]
) -> tuple[tuple[Function, Function], trees.Structure]:
    """The graphs of two branches, and how the results of both are nested."""
    first, second = map(_Branch, functions, names)
    second.rearrange(first.structure)
    first.unify_with(second)
    second.unify_with(first)
    return (first.graph, second.graph), first.structure


class Step(NamedTuple):
    """The traced body of a loop."""

    graph: Function
    """It maps the state and the items to the next state and the `y`s, all flat."""
    start: list[Any]
    """The initial state, with each Python number in the dtype that the body gives it."""
    numbers: set[int]
    """The places in the state that hold a Python number at every step."""


def trace_step(
    step: Callable[[Any, Sequence[Any]], tuple[Any, Any]], init: Any, items: Sequence[Spec], name: str
) -> Step:
    """Trace `state, y = step(state, items)` for a state that starts as `init`."""
    leaves, structure = trees.flatten(init)
    start = list(map(as_operand, leaves))
    specs, count = list(map(spec_of, start)), len(start)
    numbers = {place for place, leaf in enumerate(leaves) if is_literal(leaf)}
    returned: list[Any] = []

    def flat_step(*values: Any) -> tuple[list[Any], Any]:
        state, y = call_on_arrays(step, trees.unflatten(structure, values[:count]), values[count:])
        returned[:] = _flatten_like(structure, state)
        return _as_operands(returned, {p: spec.dtype for p, spec in enumerate(specs) if p not in numbers}), y

    while True:
        graph = trace(flat_step, [*specs, *items], name, numbers)
        state = graph.outputs[:count]
        retyped = {place for place in numbers if state[place].dtype != specs[place].dtype}
        for place in retyped:
            start[place] = from_literal(leaves[place], state[place].dtype)
            specs[place] = spec_of(start[place])
        check_dtypes(state, [spec.dtype for spec in specs], "the loop's body")
        arrays = {p for p in numbers if not is_literal(returned[p]) or (p in retyped and specs[p].dtype.kind == "i")}
        numbers -= arrays
        widened = [join_specs(spec, tensor.spec) for spec, tensor in zip(specs, state, strict=True)]
        if widened == specs and retyped <= arrays and all(_can_be_array(graph, p, state) for p in arrays):
            for place in retyped:
                graph.inputs[place].spec = specs[place]
            return Step(graph, start, numbers)
        specs = widened


def _can_be_array(graph: Function, place: int, state: list[Tensor]) -> bool:
    """Whether a body that was traced on a Python number does the same to an array of the dtype that it returns.

    The two differ only in that the number is cast to the dtype of the arrays that it meets.
    """
    parameter, dtype = graph.inputs[place], state[place].dtype
    if dtype == parameter.dtype:
        return not any(node.op is _CAST and node.operands[0].dtype == dtype for node in every_node([graph]))
    uses = (node for node in graph.nodes if parameter in set(node.operands))
    return parameter not in set(state) and all(node.op is _CAST and node.results[0].dtype == dtype for node in uses)
