"""Solving ordinary differential equations and their adjoints with SciPy's solvers."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy import integrate

from opwright.core.dtypes import Array

_EXPLICIT_METHODS = ("RK23", "RK45", "DOP853")


def solve(
    initial: Array,
    times: Array,
    parameters: Sequence[Array],
    *,
    rates: Callable[..., Any],
    method: Any,
    max_steps: int,
    critical_times: Sequence[float],
    **tolerances: Any,
) -> Array:
    function, options = _bind(rates, parameters), _make_options(len(initial), **tolerances)
    direction = _find_direction(times)
    if not direction or not initial.size:
        return np.tile(initial, (len(times), 1))
    if method != "odeint":
        distinct, places = np.unique(direction * times, return_inverse=True)
        states: Array = _integrate(function, times[[0, -1]], initial, method, t_eval=direction * distinct, **options).y
        return states.T[places]
    limits: dict[str, Any] = {
        "rtol": options["rtol"],
        "atol": options["atol"],
        "h0": tolerances["first_step"],
        "hmax": tolerances["max_step"],
        "mxstep": max_steps,
        "tcrit": critical_times or None,
    }
    with warnings.catch_warnings(action="ignore", category=integrate.ODEintWarning):
        states, report = integrate.odeint(function, initial, times, full_output=True, tfirst=True, **limits)
    if report["message"] != "Integration successful.":
        raise ValueError(f"the solver failed: {report['message']}")
    return states


def solve_adjoint(
    initial: Array,
    times: Array,
    parameters: Sequence[Array],
    cotangents: Array,
    *,
    rates: Callable[..., Any],
    pullback: Callable[..., Any],
    method: Any,
    max_steps: int,
    critical_times: Sequence[float],
    **tolerances: Any,
) -> tuple[Array, list[Array]]:
    """Integrate the adjoint backwards along an interpolant of the state, which itself might be unstable backwards."""
    count, scale = len(initial), np.abs(cotangents).max(initial=0)
    if not (scale and _find_direction(times)):
        return cotangents.sum(0), [np.zeros_like(parameter) for parameter in parameters]
    options = _make_options(count, **tolerances)
    forward_method = "LSODA" if method == "odeint" else method
    path = _integrate(_bind(rates, parameters), times[[0, -1]], initial, forward_method, dense_output=True, **options)

    def adjoint_rates(time: float, adjoint: Array) -> Array:
        return -_pack(pullback(adjoint[:count], np.float64(time), path.sol(time), *parameters))

    # The adjoint of the state is followed by the integrals that become the cotangents of the parameters.
    adjoint = np.zeros(_pack([initial, *parameters]).size)
    options |= {"atol": np.min(options["atol"]), "first_step": None}
    if method not in _EXPLICIT_METHODS:
        # No rate depends on the integrals, so a band keeps the cost of the Jacobian linear in their number.
        method, options = "LSODA", options | {"lband": count - 1, "uband": count - 1}
    if not np.isfinite(scale):
        return _unpack(adjoint + np.nan, initial, parameters)
    stops = sorted({0, *np.flatnonzero(cotangents.any(axis=1))}, reverse=True)
    for stop, next_stop in zip(stops, [*stops[1:], 0], strict=True):
        adjoint[:count] += cotangents[stop] / scale  # The absolute tolerance is meant for values near 1.
        if times[stop] != times[next_stop]:
            adjoint = _integrate(adjoint_rates, times[[stop, next_stop]], adjoint, method, **options).y[:, -1].copy()
    return _unpack(adjoint * scale, initial, parameters)


def find_steps(
    initial: Array,
    span: Array,
    parameters: Sequence[Array],
    *,
    rates: Callable[..., Any],
    method: str,
    **tolerances: Any,
) -> Array:
    """The times that a method of `solve_ivp` steps to."""
    options = _make_options(len(initial), **tolerances)
    times: Array = _integrate(_bind(rates, parameters), span, initial, method, **options).t
    return times


def _bind(rates: Callable[..., Any], parameters: Sequence[Array]) -> Callable[[float, Array], Any]:
    return lambda time, state: rates(np.float64(time), state, *parameters)[0]


def _make_options(count: int, rtol: float, atol: Sequence[float], first_step: float, max_step: float) -> dict[str, Any]:
    """The keywords of `solve_ivp` for a state of `count` elements."""
    steps = {"first_step": abs(first_step) or None, "max_step": max_step or np.inf}
    return {"rtol": rtol, "atol": np.resize(atol, count), **steps}


def _find_direction(times: Array) -> float:
    direction = float(np.sign(times[-1] - times[0]))
    if not np.all(np.diff(times) * direction >= 0) or (not direction and np.ptp(times)):
        raise ValueError("the times must either never fall or never rise")
    return direction


def _integrate(function: Any, span: Any, initial: Array, method: Any, **options: Any) -> Any:
    result = integrate.solve_ivp(function, span, initial, method, **options)
    if not result.success:
        raise ValueError(f"the solver failed: {result.message}")
    return result


def _widen(array: Array) -> Array:
    """The elements as a vector of float64, with two for each complex one."""
    return np.ravel(array).astype(complex if array.dtype.kind == "c" else float).view(float)


def _pack(arrays: Sequence[Array]) -> Array:
    return np.concatenate([_widen(array) for array in arrays])


def _unpack(vector: Array, initial: Array, parameters: Sequence[Array]) -> tuple[Array, list[Array]]:
    first, *parts, _ = np.split(vector, np.cumsum([_widen(array).size for array in (initial, *parameters)]))
    return first, [
        (part.view(complex) if like.dtype.kind == "c" else part).reshape(like.shape).astype(like.dtype)
        for part, like in zip(parts, parameters, strict=True)
    ]
