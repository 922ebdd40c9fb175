"""`vmap` of a staged choice, loop or scan in which all examples go the same way."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from opwright.autodiff.batching import BatchTrace, BatchTracer, vmap
from opwright.core import shapes
from opwright.core.dispatch import innermost_trace
from opwright.core.errors import OpError, TracerError
from opwright.graph.control import CALLS, LOOPS, Control
from opwright.graph.control_reads import only_reads
from opwright.graph.ir import Function
from opwright.graph.running import interpret

_CANNOT_BATCH = (OpError, TracerError)


def run_on_batches(trace: BatchTrace, call: Control) -> list[Any] | None:
    """The results from one call on whole batches; `None` if the examples have to run one by one."""
    if trace.owns(call.selector) or any(function.is_stateful for function in call.functions):
        return None
    takes = list(map(trace.owns, call.arguments))
    if call.family is LOOPS:
        condition, body = call.functions
        takes = gives = _spread(body, takes, len(takes))
        if any(_differing(condition, takes)):
            return None
        by_function = [[False], gives]
    else:
        gives = list(map(any, zip(*(_differing(branch, takes) for branch in call.functions), strict=True)))
        by_function = [gives] * len(call.functions)
    try:
        functions = tuple(_mapped(f, takes, flags) for f, flags in zip(call.functions, by_function, strict=True))
        staged = call._replace(arguments=_batches(trace, call.arguments, takes), functions=functions).staged()
    except _CANNOT_BATCH:
        return None
    return _examples(trace, staged.run(), gives)


def scan_on_batches(
    trace: BatchTrace, step: Function, carry: list[Any], sequences: list[Any], scan: Callable[..., Any]
) -> list[Any] | None:
    """Likewise for a scan, before it becomes a loop over tensor lists, which cannot be batched.

    `step` maps the carry and the items to the next carry and the `y`s, all flat, and so is the result.
    """
    arguments, count = [*carry, *sequences, *step.captured], len(carry)
    if innermost_trace(arguments) is not trace or not only_reads(Control(CALLS, None, arguments, (step,))):
        return None
    takes = _spread(step, list(map(trace.owns, arguments)), count)
    gives = takes[:count] + _differing(step, takes)[count:]
    try:
        batches, mapped = _batches(trace, arguments, takes), _mapped(step, takes, gives)
        end = count + len(sequences)

        def advance(state: list[Any], items: list[Any]) -> tuple[list[Any], list[Any]]:
            results = mapped(*state, *items, *batches[end:])
            return results[:count], results[count:]

        last, ys = scan(advance, batches[:count], _swapped(batches[count:end], takes[count:end]))
    except _CANNOT_BATCH:
        return None
    return _examples(trace, last + _swapped(ys, gives[count:]), gives)


def _swapped(values: list[Any], flags: list[bool]) -> list[Any]:
    """A batch has its examples first, and a scan its steps."""
    return [np.swapaxes(value, 0, 1) if flag else value for value, flag in zip(values, flags, strict=True)]


def _batches(trace: BatchTrace, values: list[Any], flags: list[bool]) -> list[Any]:
    if any(map(trace.is_loose, itertools.compress(values, flags))):
        raise TracerError("the examples cannot be stacked")
    return [trace.batch_of(value) if flag else value for value, flag in zip(values, flags, strict=True)]


def _examples(trace: BatchTrace, values: list[Any], flags: list[bool]) -> list[Any]:
    return [BatchTracer(trace, value) if flag else value for value, flag in zip(values, flags, strict=True)]


def _spread(body: Function, differ: list[bool], carried: int) -> list[bool]:
    """Which arguments differ between examples at any step, if the first `carried` results are fed back."""
    while (spread := [*map(max, differ[:carried], _differing(body, differ)), *differ[carried:]]) != differ:
        differ = spread
    return differ


def _differing(function: Function, arguments_differ: list[bool]) -> list[bool]:
    """Which results may differ between examples."""
    differing = {tensor for tensor, flag in zip(function.inputs, arguments_differ, strict=True) if flag}
    for node in function.nodes:
        if not differing.isdisjoint(node.operands):
            differing.update(node.results)
    return [tensor in differing for tensor in function.outputs]


def _mapped(function: Function, takes: list[bool], gives: list[bool]) -> Callable[..., Any]:
    if not all(shapes.is_known(tensor.shape) for tensor in itertools.compress(function.outputs, gives)):
        raise TracerError("a result's shape may differ between examples")
    in_axes, out_axes = ([0 if flag else None for flag in flags] for flags in (takes, gives))
    on_batches = vmap(functools.partial(interpret, function), [in_axes], out_axes)
    return lambda *arguments: on_batches(arguments)
