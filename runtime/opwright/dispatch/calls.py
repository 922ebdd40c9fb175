"""The slow path that all generated functions share: convert, check, then trace or run."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from opwright.core import trees
from opwright.core.errors import KERNEL_ERRORS, LazyArrayError, OpError, OpTypeError, in_context
from opwright.core.op import Attrs, Inputs, Op
from opwright.core.tracers import (
    Handle,
    MutableTracer,
    Trace,
    Tracer,
    flatten,
    get_open_traces,
    is_bare_tracer,
    staging,
    staging_trace,
)
from opwright.dispatch.attrs import check_attrs
from opwright.dispatch.conversion import PLAIN, convert_inputs
from opwright.dispatch.cross_thread import follow_result, notify_monitors, open_monitors
from opwright.dispatch.execution import run
from opwright.dispatch.targets import find_forwarder


def call(op: Op, inputs: Inputs, attrs: Attrs, name: str | None = None, device: str | None = None) -> Any:
    """Call `op`. `attrs` is a new dict with every attr that is a parameter, and is checked in place.

    User code passes mutable traced arrays or plain values, and gets mutable ones back. The runtime passes the bare
    tracers inside those arrays, and gets bare tracers back.
    """
    is_internal = False
    for value in inputs:
        if isinstance(value, Tracer):
            if isinstance(value, MutableTracer):
                inputs = tuple([each.read() if isinstance(each, MutableTracer) else each for each in inputs])
                return _wrap_for_user(_dispatch(op, inputs, attrs, name, device))
            is_internal = True
    result = _dispatch(op, inputs, attrs, name, device)
    if open_monitors and not is_internal:
        follow_result(inputs, result)
    return result if is_internal or type(result) in PLAIN or _holds_bare_tracer(inputs) else _wrap_for_user(result)


def _holds_bare_tracer(values: Any) -> bool:
    return any(_holds_bare_tracer(v) if type(v) in (list, tuple) else is_bare_tracer(v) for v in values)


def _wrap_for_user(result: Any) -> Any:
    if isinstance(result, Tracer):
        return result.for_user()
    if isinstance(result, tuple):
        return tuple.__new__(type(result), map(_wrap_for_user, result))
    return list(map(_wrap_for_user, result)) if type(result) is list else result


def returning_bare_tracers(function: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap a stateful op's function for the runtime's own use.

    Its result can be traced although no input is, and `call` would then take the caller for user code.
    """

    def read(value: Any) -> Any:
        return value.read() if isinstance(value, MutableTracer) else value

    @functools.wraps(function)
    def call_internally(*inputs: Any, **attrs: Any) -> Any:
        result = function(*inputs, **attrs)
        return trees.map_leaves(read, result) if isinstance(result, (tuple, list)) else read(result)

    return call_internally


def _dispatch(op: Op, inputs: Inputs, attrs: Attrs, name: str | None, device: str | None) -> Any:
    """Convert and check the arguments. Then hand the call to the innermost trace, or run it if there is none."""
    needs_conversion = op.takes_lists or op.promotes
    try:
        trace = None
        for value in inputs:
            if type(value) in PLAIN and not needs_conversion:
                continue
            if isinstance(value, Tracer) and value.owner.active and not needs_conversion:
                if trace is None or value.owner.level > trace.level:
                    trace = value.owner
            elif needs_conversion or not isinstance(value, Handle):
                if forward := find_forwarder(op, inputs):
                    return forward(op, inputs, attrs, name, device)
                try:
                    inputs = convert_inputs(op, inputs)
                except LazyArrayError:
                    if op.is_stateful or not (op.is_elementwise or "batchwise" in op.traits):
                        raise
                    from opwright.dispatch import dask

                    return dask.call(op, inputs, attrs, name, device)
                trace = innermost_trace(flatten(inputs))
                break
        if attrs:
            check_attrs(op, attrs, inputs)
        if name is not None or device is not None:
            _check_labels(name=name, device=device)
        if op.is_stateful and (traces := get_open_traces()) and (trace is None or traces[-1].level > trace.level):
            trace = traces[-1]
        if trace is None:
            if open_monitors and op.is_stateful:
                return notify_monitors(op, inputs, run(op, inputs, attrs, device))
            return run(op, inputs, attrs, device)
        if staging and (stager := staging_trace()) and stager.level > trace.level:
            trace = stager
    except KERNEL_ERRORS as error:
        raise failure(op, name, error) from (error.__cause__ if isinstance(error, OpError) else error)
    if op.tracing:
        return op.tracing()(trace, op, inputs, attrs, name, device)
    return trace.apply(op, inputs, attrs, name, device)


def find_sole_trace(x: Any, y: Any) -> Trace | None:
    """The trace that takes a call on two values, in the common case that there is no choice to make."""
    if isinstance(x, Tracer):
        trace = x.owner
        if x is not y and type(y) not in PLAIN and not (isinstance(y, Tracer) and y.owner is trace):
            return None
    elif isinstance(y, Tracer) and type(x) in PLAIN:
        trace = y.owner
    else:
        return None
    return trace if trace.active and not staging else None


def innermost_trace(values: list[Any]) -> Trace | None:
    trace = None
    for value in values:
        if isinstance(value, Tracer) and (trace is None or value.owner.level > trace.level):
            trace = value.owner
    return trace


def failure(op: Op, name: str | None, error: Exception) -> OpError:
    """`error` as an `OpError` that names the op and the call."""
    return in_context(error, op.name if name is None else f"{op.name} {name!r}")


def _check_labels(**labels: Any) -> None:
    for keyword, value in labels.items():
        if value is not None and not isinstance(value, str):
            raise OpTypeError(f"`{keyword}`: expected a string, got {type(value).__name__}")
