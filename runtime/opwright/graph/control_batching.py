"""`vmap` of a staged choice or loop in which all examples go the same way."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from opwright.autodiff.batching import BatchTrace, BatchTracer, vmap
from opwright.core import shapes
from opwright.core.errors import OpError, TracerError
from opwright.graph.control import LOOPS, Control
from opwright.graph.ir import Function
from opwright.graph.running import interpret


def run_on_batches(trace: BatchTrace, call: Control) -> list[Any] | None:
    """The results from one call on whole batches; `None` if the examples have to run one by one."""
    if trace.owns(call.selector) or any(function.is_stateful for function in call.functions):
        return None
    takes = list(map(trace.owns, call.arguments))
    if call.family is LOOPS:
        condition, body = call.functions
        while (spread := list(map(max, takes, _differing(body, takes)))) != takes:
            takes = spread
        if any(_differing(condition, takes)):
            return None
        gives, by_function = takes, [[False], takes]
    else:
        gives = list(map(any, zip(*(_differing(branch, takes) for branch in call.functions), strict=True)))
        by_function = [gives] * len(call.functions)
    mapped = [value for value, flag in zip(call.arguments, takes, strict=True) if flag]
    for function, flags in zip(call.functions, by_function, strict=True):
        mapped += [tensor for tensor, flag in zip(function.outputs, flags, strict=True) if flag]
    if any(trace.is_loose(value) or not shapes.is_known(value.shape) for value in mapped):
        return None
    arguments = [trace.batch_of(value) if flag else value for value, flag in zip(call.arguments, takes, strict=True)]
    functions = tuple(_mapped(f, takes, flags) for f, flags in zip(call.functions, by_function, strict=True))
    try:
        staged = call._replace(arguments=arguments, functions=functions).staged()
    except (OpError, TracerError):  # some op inside cannot take a batch
        return None
    return [BatchTracer(trace, value) if flag else value for value, flag in zip(staged.run(), gives, strict=True)]


def _differing(function: Function, arguments_differ: list[bool]) -> list[bool]:
    """Which results may differ between examples."""
    differing = {tensor for tensor, flag in zip(function.inputs, arguments_differ, strict=True) if flag}
    for node in function.nodes:
        if not differing.isdisjoint(node.operands):
            differing.update(node.results)
    return [tensor in differing for tensor in function.outputs]


def _mapped(function: Function, takes: list[bool], gives: list[bool]) -> Callable[..., Any]:
    in_axes, out_axes = ([0 if flag else None for flag in flags] for flags in (takes, gives))
    on_batches = vmap(functools.partial(interpret, function), [in_axes], out_axes)
    return lambda *arguments: on_batches(arguments)
