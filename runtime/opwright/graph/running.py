"""Calling a graph function: its compiled program runs on arrays, and its nodes are interpreted on tracers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from opwright.core import shapes
from opwright.core.errors import NonFiniteError, OpError, OpTypeError
from opwright.core.op import Inputs
from opwright.core.ownership import copy_if_shared
from opwright.core.tracers import Trace, Tracer, flatten, get_open_traces, staging_trace, unflatten
from opwright.dispatch.cross_thread import is_tracing_elsewhere, open_monitors
from opwright.dispatch.execution import is_watched
from opwright.dispatch.registration import forget_on_registration
from opwright.graph.ir import CONST, Function, Node, Tensor, find_last_uses, spec_of


def call(function: Function, arguments: Sequence[Any]) -> list[Any]:
    """Check the arguments and return the outputs. `arguments` includes the values that the function captured."""
    if len(arguments) != len(function.inputs):
        raise OpTypeError(f"function {function.name!r} takes {len(function.inputs)} arguments, got {len(arguments)}")
    for tensor, argument in zip(function.inputs, arguments, strict=True):
        if argument.dtype != tensor.dtype or not shapes.compatible(argument.shape, tensor.shape):
            raise OpTypeError(
                f"function {function.name!r} takes {tensor.spec} as {tensor.name!r}, got {spec_of(argument)}"
            )
    return run(function, arguments)


def run(function: Function, arguments: Sequence[Any]) -> list[Any]:
    """As `call`, for arguments that are known to fit."""
    if is_traced(function, arguments):
        return interpret(function, arguments)
    if function.compiler is None:
        return copy_if_shared(interpret(function, arguments), arguments)
    results: list[Any] = get_program(function)(*arguments)
    return results


def is_traced(function: Function, arguments: Sequence[Any]) -> bool:
    """Whether some trace, or `debug_nans`, has to see the ops inside this call."""
    if is_watched():
        return True
    if (get_open_traces() or (open_monitors and is_tracing_elsewhere())) and function.is_stateful:
        return True
    return any(isinstance(argument, Tracer) for argument in arguments)


def get_program(function: Function) -> Any:
    """Return the function as its back end compiled it, compiling it on first use."""
    program = function.compiled
    if program is None:
        assert function.compiler is not None
        forget_on_registration(function)
        program = function.compiled = function.compiler(function)
    return program


def interpret(function: Function, arguments: Sequence[Any]) -> list[Any]:
    """Call each node's op in turn, so that whatever traces the arguments sees every one."""
    values: dict[Tensor, Any] = dict(zip(function.inputs, arguments, strict=True))
    last_use, building = find_last_uses(function), staging_trace()
    for node in function.nodes:
        if node.op is CONST:
            values[node.results[0]] = node.attrs["value"]
            continue
        operands = node.operands
        try:
            result = _call_op(node, unflatten([values[tensor] for tensor in operands], node.inputs), building)
        except OpError as error:
            raise node.explain(error) from error.__cause__
        except NonFiniteError as error:
            error.add_note(f"The op is node {node.name!r}{f', made at {node.origin}' if node.origin else ''}.")
            raise
        values.update(zip(node.results, flatten(node.op.split(result)), strict=True))
        for tensor in operands:
            if last_use[tensor] is node:
                values.pop(tensor, None)
    return [values[tensor] for tensor in function.outputs]


def _call_op(node: Node, inputs: Inputs, building: Trace | None) -> Any:
    if not isinstance(building, Function):
        return node.op.function(*inputs, **node.attrs, device=node.device)
    # The copy keeps the origin, so that errors still name the user's line.
    with building.in_context(building.context._replace(origin=node.origin)):
        return node.op.function(*inputs, **node.attrs, name=node.name, device=node.device)
