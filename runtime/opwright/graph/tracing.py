"""Turning a Python function into a graph function by running it on tensors."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from typing import Any

from opwright.core import trees
from opwright.core.errors import OpTypeError, TracerError
from opwright.core.inference import Spec
from opwright.dispatch.conversion import as_operand
from opwright.dispatch.cross_thread import ThreadMonitor
from opwright.graph.ir import Function
from opwright.graph.numbers import Number


def trace(
    function: Callable[..., Any], specs: Sequence[Spec], name: str | None = None, numbers: Collection[int] = ()
) -> Function:
    """The graph of `function` for arguments like `specs`. Those at the places in `numbers` act as Python numbers."""
    monitor = ThreadMonitor(is_for_graph=True)
    with Function(name or name_of(function)) as graph, monitor:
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
    name = function.name if isinstance(function, Function) else getattr(function, "__name__", "")
    return name if name.strip("<>") == name != "" else default
