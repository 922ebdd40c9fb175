"""`odeint` and `solve_ivp`, which turn a Python right-hand side into a call of the op `SolveOde`."""

from __future__ import annotations

import functools
import inspect
import types
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import numpy as np
from scipy import integrate, optimize

from opwright.arrays.boundaries import call_on_arrays
from opwright.arrays.numpy import indexing
from opwright.arrays.numpy.promotion import as_type, strip_derivatives
from opwright.arrays.scipy.table import replaces
from opwright.arrays.state import holds_tracers, is_transforming, read_all, wrap
from opwright.autodiff.recomputation import FirstRun, SecondRun
from opwright.compilation.ode_gradients import trace_rates
from opwright.core.errors import OpTypeError, OpValueError, TracerError
from opwright.core.tracers import Tracer
from opwright.dispatch.conversion import as_operand
from opwright.graph.control.concreteness import is_building, is_concrete
from opwright.kernels.integrate.ode import find_steps
from opwright.scipy._roots import as_plain, follow_root
from opwright_ops import raw

_ODEINT_TOLERANCE = 1.49012e-8
_FINISHED: dict[str, Any] = {
    "t_events": None,
    "y_events": None,
    "status": 0,
    "message": "The solver successfully reached the end of the integration interval.",
    "success": True,
}
_PROBES = 8
"""At how many points a right-hand side is checked to give what it gave in the forward pass."""


class _Problem:
    """An initial value problem whose state is a real vector. A complex state alternates real and imaginary parts."""

    def __init__(self, function: Callable[[Any, Any], Any], y0: Any, times: Any, solver: dict[str, Any]) -> None:
        self._function, self._solver, self._is_complex = function, solver, y0.dtype.kind == "c"
        self._initial = self._as_real(y0)
        self._rates, self._parameters = self._convert_closure(times)

    def _as_real(self, state: Any) -> Any:
        state = np.stack([np.real(state), np.imag(state)], -1) if self._is_complex else state
        return as_type(np.ravel(state), np.float64)

    def _from_real(self, states: Any) -> Any:
        return raw.Complex(states[..., ::2], states[..., 1::2], np.complex128) if self._is_complex else states

    def _evaluate(self, time: Any, state: Any) -> list[Any]:
        rates = self._as_real(as_operand(call_on_arrays(self._function, time, self._from_real(state))))
        if rates.shape != state.shape:
            raise OpValueError(f"the right-hand side returned {rates.size} rates for a state of {state.size} elements")
        return [rates]

    def _convert_closure(self, times: Any) -> tuple[Any, list[Any]]:
        """A right-hand side that takes every traced value that it uses as a parameter, and those values."""
        has_values = not is_building([self._initial, times]) and is_concrete(self._initial) and is_concrete(times)
        try:
            graph = trace_rates(self._evaluate, [np.float64(0), self._initial])
        except TracerError:
            if not has_values:
                raise
            return self._record_closure(times)
        if graph.is_stateful:
            if not has_values:
                raise TracerError("read variables and draw random numbers before the solve, not in its right-hand side")
            return self._record_closure(times)
        parameters = list(graph.captured)
        graph.share_captures(parameters)
        return graph, parameters

    def _record_closure(self, times: Any) -> tuple[Any, list[Any]]:
        """For Python code that has to see values, as to branch on them. A first solve finds all that it closes over."""
        calls = []

        def record(time: Any, state: Any) -> list[Any]:
            rates = self._evaluate(time, state.copy())
            if isinstance(rates[0], Tracer):
                raise TracerError("under jit or vmap, a right-hand side cannot branch in Python; use np.where")
            calls.append((time, state.copy(), rates[0].copy()))
            return rates

        initial, times = strip_derivatives(self._initial), strip_derivatives(times)
        with FirstRun([]) as first:
            raw.SolveOde(initial, times, [], record, **self._solver)
        probes, constants = calls[:: -(len(calls) // _PROBES + 1)], list(map(strip_derivatives, first.closure))

        def evaluate(time: Any, state: Any, parameters: Sequence[Any]) -> list[Any]:
            with SecondRun(first, parameters):
                return self._evaluate(time, state.copy())

        def rates(time: Any, state: Any, *parameters: Any) -> list[Any]:
            # Every solve begins here, and one in the backward pass may come after the function's closure has changed.
            if not isinstance(time, Tracer) and time == times[0]:
                for moment, point, earlier in probes:
                    if not np.allclose(evaluate(moment, point, constants)[0], earlier, 1e-9, 0, equal_nan=True):
                        raise TracerError(
                            "a right-hand side gave other rates when it ran again; pass in `args` the names that "
                            "will be rebound, and copies of the arrays that will be written to"
                        )
            return evaluate(time, state, parameters)

        return rates, list(first.closure)

    def is_traced(self, times: Any) -> bool:
        return any(isinstance(value, Tracer) for value in (self._initial, times, *self._parameters))

    def find_steps(self, span: Any) -> Any:
        """The times that `solve_ivp` steps to, or `None` under `jit` or `vmap`."""
        span, initial, *parameters = values = list(map(strip_derivatives, [span, self._initial, *self._parameters]))
        if any(isinstance(value, Tracer) for value in values):
            return None
        return find_steps(initial, span, parameters, rates=self._rates, **self._solver)

    def solve(self, times: Any) -> Any:
        return self._from_real(raw.SolveOde(self._initial, times, self._parameters, self._rates, **self._solver))


def _as_times(times: Any) -> Any:
    return as_type(as_operand(read_all(times)), np.float64)


def _as_tolerances(rtol: Any, atol: Any, y0: Any) -> dict[str, Any]:
    if np.size(atol) not in (1, y0.size):
        raise OpValueError(f"`atol` must be a number, or have one for each of the {y0.size} elements of y0")
    return {"rtol": float(np.min(rtol)), "atol": np.repeat(atol, 1 + (y0.dtype.kind == "c")).astype(float).tolist()}


@replaces("integrate.odeint")
@functools.wraps(integrate.odeint, assigned=("__doc__",))
def odeint(*positional: Any, **keywords: Any) -> Any:
    return (_trace_odeint if is_transforming() else integrate.odeint)(*positional, **keywords)


def _trace_odeint(*positional: Any, **keywords: Any) -> Any:
    """The Jacobian and the hints about it only steer the solver, so the op does without them."""
    call = inspect.signature(integrate.odeint).bind(*positional, **keywords)
    call.apply_defaults()
    given = types.SimpleNamespace(**call.arguments)
    y0, times = np.atleast_1d(as_operand(read_all(given.y0))), np.atleast_1d(_as_times(given.t))
    if y0.ndim != 1 or times.ndim != 1:
        raise OpValueError(f"y0 and t must be one-dimensional, got shapes {y0.shape} and {times.shape}")
    if y0.dtype.kind == "c":
        raise OpTypeError("odeint takes a real state; use solve_ivp for a complex one")
    if not isinstance(given.args, tuple):
        raise OpTypeError(f"`args` must be a tuple, got {type(given.args).__name__}")
    rtol, atol = (_ODEINT_TOLERANCE if each is None else each for each in (given.rtol, given.atol))
    solver = _as_tolerances(rtol, atol, y0) | {
        "first_step": given.h0,
        "max_step": given.hmax,
        "max_steps": given.mxstep,
    }
    solver["critical_times"] = [] if given.tcrit is None else np.ravel(given.tcrit).astype(float).tolist()
    function, args = given.func, given.args
    problem = _Problem(lambda t, y: function(*((t, y) if given.tfirst else (y, t)), *args), y0, times, solver)
    if not problem.is_traced(times):
        return integrate.odeint(*positional, **keywords)
    if given.full_output:
        raise TracerError("odeint's `full_output` cannot be traced; a traced solve raises if it fails")
    return wrap(problem.solve(times))


@replaces("integrate.solve_ivp")
@functools.wraps(integrate.solve_ivp, assigned=("__doc__",))
def solve_ivp(*positional: Any, **keywords: Any) -> Any:
    return (_trace_solve_ivp if is_transforming() else integrate.solve_ivp)(*positional, **keywords)


def _trace_solve_ivp(
    fun: Callable[..., Any],
    t_span: Any,
    y0: Any,
    method: Any = "RK45",
    t_eval: Any = None,
    dense_output: bool = False,
    events: Any = None,
    vectorized: bool = False,
    args: Any = None,
    **options: Any,
) -> Any:
    initial, span = as_operand(read_all(y0)), _as_times(list(t_span))
    requested = None if t_eval is None else _as_times(t_eval)
    if initial.ndim != 1 or span.shape != (2,) or (requested is not None and requested.ndim != 1):
        raise OpValueError("y0 and t_eval must be one-dimensional, and t_span a pair")
    solver = _as_tolerances(options.get("rtol", 1e-3), options.get("atol", 1e-6), initial)
    solver |= {"method": getattr(method, "__name__", method), "first_step": options.get("first_step") or 0.0}
    solver["max_step"] = options.get("max_step", np.inf)
    extra = () if args is None else tuple(args)

    def function(time: Any, state: Any) -> Any:
        return fun(time, state[:, None] if vectorized else state, *extra)

    def run_scipy(convert: Callable[[Any], Any]) -> Any:
        given = {"fun": fun, "t_span": t_span, "y0": y0, "t_eval": t_eval, "events": events}
        named = {key: convert(value) for key, value in given.items()} | convert(options)
        return integrate.solve_ivp(method=method, dense_output=dense_output, vectorized=vectorized, args=args, **named)

    plain: Any = None if events is None else run_scipy(as_plain)
    if is_stopped := plain is not None and plain.status == 1:
        distances = [np.max(abs(each - as_plain(span)[0]), initial=-1) for each in plain.t_events]
        last = int(np.argmax(distances))
        span = np.stack([span[0], plain.t_events[last][-1]])
        requested = None if requested is None else requested[: len(plain.t)]
    problem, report = _Problem(function, initial, span, solver), _FINISHED
    if plain is not None:
        functions = [events] if callable(events) else events
        pairs = [_follow_event(problem, span[0], *each, extra) for each in zip(functions, plain.t_events, strict=True)]
        report = {key: plain[key] for key in _FINISHED} | {"t_events": [t for t, _ in pairs]}
        report["y_events"] = [y for _, y in pairs]
        span = np.stack([span[0], read_all(pairs[last][0][-1])]) if is_stopped else span
    times = span if requested is None else np.concatenate([span[:1], requested, span[1:]])
    if not problem.is_traced(times) and not holds_tracers([report["t_events"]]):
        return run_scipy(lambda value: value) if plain is None else plain
    steps = None if requested is not None else problem.find_steps(span)
    if requested is not None:
        t, y = wrap(requested), wrap(problem.solve(times)[1:-1].T)
    elif steps is not None:
        times = np.concatenate([span[:1], steps[1:-1], span[1:]])
        t, y = wrap(times), wrap(problem.solve(times).T)
    else:
        t, y = _Ends(span), _Ends(problem.solve(span).T)
    make_result: Any = optimize.OptimizeResult
    return make_result(t=t, y=y, sol=functools.partial(_interpolate, problem, span) if dense_output else None, **report)


def _follow_event(problem: _Problem, start: Any, event: Any, found: Any, args: tuple[Any, ...]) -> tuple[Any, Any]:
    """The times at which SciPy has found an event, and the states there, both with their derivatives."""

    def solve(times: Any) -> Any:
        return wrap(problem.solve(np.concatenate([start[None], read_all(times)]))[1:])

    if not found.size:
        return found, found.copy()
    times = follow_root(lambda t: [event(*point, *args) for point in zip(t, solve(t), strict=True)], found, True)
    return times, solve(times)


def _interpolate(problem: _Problem, span: Any, t: Any) -> Any:
    """The dense output of a solution: the same steps are taken again, and the states at the times `t` are reported."""
    requested = _as_times(t)
    order = np.argsort(np.ravel(requested) * np.sign(span[1] - span[0]))
    times = np.concatenate([span[:1], indexing.getitem(np.ravel(requested), order), span[1:]])
    states = indexing.getitem(problem.solve(times)[1:-1], np.argsort(order)).T
    return wrap(states if requested.ndim else states[:, 0])


class _Ends:
    """Under `jit` or `vmap` the number of steps is not known, so only the first and the last can be read."""

    def __init__(self, ends: Any) -> None:
        self._ends = ends

    def __getitem__(self, key: Any) -> Any:
        items = key if isinstance(key, tuple) else (key,)
        if len(items) < self._ends.ndim and type(key) is int:
            return _Ends(self._ends[key])
        if len(items) != self._ends.ndim or type(items[-1]) is not int or items[-1] not in (0, -1):
            self._refuse()
        return wrap(self._ends[key])

    def _refuse(self, *args: object, **kwargs: object) -> NoReturn:
        raise TracerError(
            "under jit or vmap the steps of solve_ivp are not known; pass t_eval, or read only the end, as in y[:, -1]"
        )

    __array__ = __iter__ = __len__ = __add__ = __sub__ = __mul__ = __pow__ = __rsub__ = __rmul__ = _refuse
    T = shape = property(_refuse)
