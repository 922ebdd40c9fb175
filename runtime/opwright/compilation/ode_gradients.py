"""Gradients of the ops in `opdefs/integrate/ode.yaml`. They differentiate and compile the equation's right-hand side.

The gradient of a solution is an adjoint solve, and that of an adjoint solve is the solution of a larger equation which
carries a tangent. So the two ops give derivatives of every order.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from opwright.arrays.boundaries import on_bare_tracers
from opwright.arrays.state import read_all
from opwright.autodiff.batching.vmap import vmap
from opwright.autodiff.reverse import pull_back_through
from opwright.autodiff.transforms import jvp
from opwright.backends.numpy.compiler import compile_function
from opwright.core.dtypes import is_inexact
from opwright.core.inference import Spec
from opwright.core.op import op_of
from opwright.graph.ir import Function, set_compiler, spec_of
from opwright.graph.tracing import trace
from opwright_ops import raw

_TIME = np.float64(0)


def trace_rates(function: Callable[..., Any], arguments: Sequence[Any]) -> Function:
    """Trace a function that a solver will call many times, for arguments of the same dtypes and shapes as these."""
    graph = trace(function, [Spec(argument.dtype, spec_of(argument).shape) for argument in arguments])
    set_compiler([graph], compile_function)
    return graph


def _derive(rates: Any, function: Callable[..., Any], arguments: Sequence[Any]) -> Any:
    """Compile a function that calls `rates`, unless that is Python code which has to see the values."""
    return trace_rates(function, arguments) if isinstance(rates, Function) else function


def _get_solver(attrs: dict[str, Any]) -> dict[str, Any]:
    return {attr.keyword: attrs[attr.keyword] for attr in op_of(raw.SolveOde).parameters}


def _fill_zeros(cotangents: Sequence[Any], primals: Sequence[Any]) -> list[Any]:
    return [raw.ZerosLike(p) if c is None else c for c, p in zip(cotangents, primals, strict=True)]


def pull_back_solution(
    grad: Any, initial: Any, times: Any, parameters: list[Any], states: Any, needs: set[str], **attrs: Any
) -> dict[str, Any]:
    rates = on_bare_tracers(attrs["rates"])

    def pullback(cotangent: Any, time: Any, *primals: Any) -> list[Any]:
        return _fill_zeros(pull_back_through(lambda *each: rates(time, *each), primals, [cotangent]), primals)

    compiled = _derive(attrs["rates"], pullback, read_all([initial, _TIME, initial, *parameters]))
    of_initial, of_parameters = raw.SolveOdeAdjoint(
        initial, times, parameters, grad, pullback=compiled, **_get_solver(attrs)
    )
    found = {"initial": of_initial, "parameters": of_parameters}
    if "times" in needs:
        slopes = vmap(lambda time, state: rates(time, state, *parameters)[0])(times, states)
        # Starting later has the effect of moving the initial state back along its slope.
        found["times"] = np.sum(grad * slopes, 1) - np.eye(1, len(times))[0] * (of_initial @ slopes[0])
    return found


def pull_back_adjoint(
    grad: Any, initial: Any, times: Any, parameters: list[Any], cotangents: Any, needs: set[str], **attrs: Any
) -> dict[str, Any]:
    rates, count = on_bare_tracers(attrs["rates"]), len(initial)
    places = [place for place, parameter in enumerate(parameters) if is_inexact(parameter.dtype)]
    directions = read_all([grad.parameter_cotangents[place] for place in places])

    def extended_rates(time: Any, extended: Any, *values: Any) -> list[Any]:
        fixed, tangents = values[: len(parameters)], values[len(parameters) :]

        def of_inexact(state: Any, *varied: Any) -> Any:
            given = dict(enumerate(fixed)) | dict(zip(places, varied, strict=True))
            return rates(time, state, *given.values())[0]

        primals = (extended[:count], *(fixed[place] for place in places))
        return [raw.ConcatV2(list(read_all(jvp(of_inexact, primals, (extended[count:], *tangents)))), 0)]

    arguments = [_TIME, np.zeros(2 * count), *read_all(parameters), *directions]
    solver = _get_solver(attrs) | {"rates": _derive(attrs["rates"], extended_rates, arguments)}

    @on_bare_tracers
    def push_forward(start: Any, moments: Any, *values: Any) -> list[Any]:
        extended = raw.ConcatV2([start, read_all(grad.initial_cotangent)], 0)
        return [raw.SolveOde(extended, moments, [*values, *directions], **solver)[:, count:]]

    primals, found = read_all([initial, times, *parameters]), {}
    if "cotangents" in needs:
        found["cotangents"] = push_forward(*primals)[0]
    if needs - {"cotangents"}:
        # Python code may branch on the time, which it cannot do once the times are traced.
        chosen = push_forward if "times" in needs else lambda start, _, *rest: push_forward(start, times, *rest)
        found["initial"], found["times"], *found["parameters"] = pull_back_through(
            chosen, primals, [read_all(cotangents)]
        )
    return found
