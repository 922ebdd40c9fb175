"""Tracing the Python functions of a control-flow call into graph functions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from opwright.core.inference import Spec
from opwright.graph.control_forms import LOOPS, Control, check_dtypes
from opwright.graph.ir import Function, Tensor, spec_of
from opwright.graph.specs import covers, join_specs, without_value
from opwright.graph.tracing import trace


def stage(call: Control) -> Control:
    """Return the same call with graph functions, and with the values that they capture as further arguments."""
    specs = list(map(spec_of, call.arguments))
    if call.family is LOOPS:
        body = _trace_loop_body(call.functions[1], call.arguments)
        specs = [tensor.spec for tensor in body.inputs[: len(specs)]]
        functions = [_as_graph_function(call.functions[0], call.arguments, specs), body]
    else:
        functions = [_as_graph_function(function, call.arguments, specs) for function in call.functions]
    captured = list({id(value): value for function in functions for value in function.captured}.values())
    if captured:
        functions = [f.copy() if f is given else f for f, given in zip(functions, call.functions, strict=True)]
        for function in functions:
            function.share_captures(captured)
        if call.family is LOOPS:
            functions[1].outputs += functions[1].inputs[len(specs) :]
    return call._replace(arguments=[*call.arguments, *captured], functions=tuple(functions))


def _as_graph_function(function: Callable[..., Any], arguments: Sequence[Any], specs: list[Spec]) -> Function:
    """Return `function` if it is already a graph function for arguments like `specs`, or else trace it."""
    if isinstance(function, Function) and not function.captured and len(function.inputs) == len(specs):
        known = [
            value.spec if isinstance(value, Tensor) else spec for value, spec in zip(arguments, specs, strict=True)
        ]
        parameters = [tensor.spec for tensor in function.inputs]
        if all(map(covers, parameters, known)) and all(map(covers, map(without_value, parameters), specs)):
            return function
    return trace(function, specs)


def _trace_loop_body(body: Callable[..., Any], arguments: Sequence[Any]) -> Function:
    """Trace the body until its parameters cover what it returns."""
    specs = list(map(spec_of, arguments))
    while True:
        traced = _as_graph_function(body, arguments, specs)
        check_dtypes(traced.outputs, [spec.dtype for spec in specs], "the loop's body")
        specs = [without_value(tensor.spec) for tensor in traced.inputs[: len(specs)]]
        widened = [join_specs(spec, tensor.spec) for spec, tensor in zip(specs, traced.outputs, strict=True)]
        if widened == specs:
            return traced
        specs = widened
