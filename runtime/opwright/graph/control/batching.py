"""`vmap` of a choice or a loop in a graph, for the case that all examples take the same path."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from opwright.autodiff.batching.registered_rules import has_shared_results
from opwright.autodiff.batching.vmap import BatchTrace, BatchTracer
from opwright.core.dtypes import RESOURCE
from opwright.core.errors import OpError, TracerError
from opwright.graph.control.dependence import Dependence
from opwright.graph.control.staging import stage
from opwright.graph.control_forms import LOOPS, Control
from opwright.graph.ir import Function, set_compiler
from opwright.graph.running import interpret


def run_on_batches(trace: BatchTrace, call: Control, run_looped: Callable[[], Any]) -> list[Any] | None:
    """Make one call on whole batches and return its results, or `None` if the examples must run one by one.

    `run_looped` runs them one by one. The results keep it, in case a later op needs each example's own tensor list.
    """
    if trace.owns(call.selector) or any(function.is_stateful for function in call.functions):
        return None
    dependence = Dependence(
        lambda node, _: () if has_shared_results(node.op) else node.results, follows_predicates=True
    )
    takes = list(map(trace.owns, call.arguments))
    gives = dependence.of_call(call, takes)
    by_function = [gives] * len(call.functions)
    if call.family is LOOPS:
        takes, by_function = gives, [[False], gives]
        if any(dependence.of_function(call.functions[0], takes)):
            return None
    try:
        pairs = zip(call.functions, by_function, strict=True)
        functions = tuple(_map_function(function, trace.size, takes, flags) for function, flags in pairs)
        staged = stage(call._replace(arguments=_stack_examples(trace, call.arguments, takes), functions=functions))
    except (OpError, TracerError):
        return None
    set_compiler(staged.functions, call.functions[0].compiler)
    return trace.trace_batches(staged.run()[: len(gives)], run_looped, gives)


def _stack_examples(trace: BatchTrace, values: Sequence[Any], differ: Sequence[bool]) -> list[Any]:
    """Replace each value that may differ between examples by the array of the whole batch."""
    for value, flag in zip(values, differ, strict=True):
        if trace.is_ragged(value) or value.dtype == RESOURCE if flag else trace.owns(value):
            raise TracerError("the examples cannot be stacked")
    return [trace.batch_of(value) if flag else value for value, flag in zip(values, differ, strict=True)]


def _map_function(function: Function, size: Any, takes: list[bool], gives: list[bool]) -> Callable[..., Any]:
    def on_batches(*arguments: Any) -> list[Any]:
        with BatchTrace(size) as trace:
            examples = [BatchTracer(trace, v) if flag else v for v, flag in zip(arguments, takes, strict=True)]
            return _stack_examples(trace, interpret(function, examples), gives)

    on_batches.__name__ = function.name
    return on_batches
