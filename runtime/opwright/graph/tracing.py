"""Building graphs: an op that is given a tensor adds a node, so running a Python function on tensors records it."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np

from opwright.arrays.state import wrap
from opwright.core import shapes, trees
from opwright.core.errors import KERNEL_ERRORS, OpTypeError, TracerError
from opwright.core.inference import Spec, infer
from opwright.core.op import Attrs, Inputs, Op
from opwright.core.tracers import flatten, is_bare_tracer, unflatten
from opwright.dispatch.calls import failure
from opwright.dispatch.conversion import as_operand, convert_inputs
from opwright.dispatch.cross_thread import ThreadMonitor
from opwright.graph import running, text
from opwright.graph.control_forms import FAMILIES, result_specs
from opwright.graph.ir import CONST, Function, Graph
from opwright.graph.partial_values import propagate_values
from opwright.graph.traced_numbers import Number


class GraphBuilder(Graph):
    """A graph that records the ops that are called on its tensors, and that can be printed and drawn."""

    def apply(self, op: Op, inputs: Inputs, attrs: Attrs, name: str | None, device: str | None) -> Any:
        try:
            inputs = unflatten(map(self.tensor, flatten(convert_inputs(op, inputs))), inputs)
            attrs = {key: self._freeze(value) if type(value) is np.ndarray else value for key, value in attrs.items()}
            specs, is_checked = infer_call(op, inputs, attrs, device or self.context.device)
        except KERNEL_ERRORS as error:
            raise failure(op, name, error) from None
        node = self.add(op, inputs, attrs, specs, name, device)
        node.is_checked = is_checked
        return op.join(unflatten(node.results, node.outputs))

    def __str__(self) -> str:
        return text.as_text(self)

    def to_dot(self) -> str:
        """Return the graph in Graphviz's DOT language."""
        return text.as_dot(self)

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        return text.as_notebook_output(self)


class TracedFunction(GraphBuilder, Function):
    """A function that is built by calling ops inside `with TracedFunction(name):`, and can then be called."""

    def __call__(self, *arguments: Any) -> list[Any]:
        """Return the outputs for one argument per input. The captured values are passed implicitly."""
        results = running.call(self, [*map(as_operand, arguments), *self.captured])
        return results if any(map(is_bare_tracer, arguments)) else list(map(wrap, results))


def infer_call(op: Op, inputs: Inputs, attrs: Attrs, device: str | None) -> tuple[tuple[Any, ...], bool]:
    """Return the specs of a call's outputs, and whether its `requires` are known to hold. Raise if it must fail."""
    operands = [tensor.spec for tensor in flatten(inputs)]
    specs = unflatten(operands, inputs)
    outputs = infer(op, specs, attrs)
    results: list[Spec] = flatten(outputs)
    if op is CONST and attrs["value"].dtype == attrs["dtype"]:
        results = [Spec.of(attrs["value"])]
    elif op in FAMILIES:
        results = result_specs(op, inputs, attrs)
    elif op.shape is None and op.decomposition and not op.is_elementwise:
        decomposition = op.decomposition
        traced = trace(lambda *values: decomposition(*unflatten(values, inputs), **attrs), operands)
        results = [tensor.spec for tensor in traced.outputs]
    else:
        results = propagate_values(op, specs, attrs, results, device)
    if op.is_elementwise and len(operands) == 1 and operands[0].contents and results[0].dtype == operands[0].dtype:
        results = operands  # A handle passes through unchanged, so its contents are still known.
    statics = (value for value, argument in zip(inputs, op.inputs, strict=True) if argument.static)
    is_checked = not op.requires or (
        all(shapes.is_known(spec.shape) for spec in operands) and all(t.constant is not None for t in flatten(statics))
    )
    return unflatten(results, outputs), is_checked


def trace(
    function: Callable[..., Any], specs: Sequence[Spec], name: str | None = None, numbers: Collection[int] = ()
) -> TracedFunction:
    """Run `function` on tensors that match `specs`, and return the graph of the ops that it called.

    The arguments at the positions in `numbers` act as Python numbers: they take the dtype of the arrays that they meet.
    """
    monitor = ThreadMonitor(is_for_graph=True)
    with TracedFunction(name or name_of(function)) as graph, monitor:
        graph.monitor, graph.has_mutable_arrays = monitor, True
        parameters = [graph.parameter(spec) for spec in specs]
        result = function(*(Number(tensor) if place in numbers else tensor for place, tensor in enumerate(parameters)))
        leaves, graph.structure = trees.flatten(result)
        try:
            graph.outputs = [graph.tensor(as_operand(leaf)) for leaf in leaves]
        except TypeError as error:
            raise OpTypeError(f"{graph.name} must return arrays, perhaps in tuples, lists and dicts: {error}") from None
    graph.monitor, graph.foreign_calls, graph.has_mutable_arrays = None, monitor.list_calls(), False
    if missed := monitor.list_missed_calls():
        raise TracerError(
            f"{missed[0]} ran in another thread while {graph.name} was traced, so the graph would not repeat it; read "
            "variables, change them and draw random numbers in the tracing thread, and pass the values to the others"
        )
    return graph


def name_of(function: Callable[..., Any], default: str = "function") -> str:
    """Return a name for the graph of `function`, which is `default` for a lambda or an object without one."""
    name = function.name if isinstance(function, Function) else getattr(function, "__name__", "")
    return name if name.strip("<>") == name != "" else default
