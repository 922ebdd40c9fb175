"""Recursive filters, given as polynomials or as second-order sections."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from opwright.arrays.numpy.functions.fourier import resize_rows
from opwright.arrays.numpy.promotion import as_inexact, look_up_option, promote_arrays, strip_derivatives
from opwright.arrays.scipy.checks import as_single_or_wider, require
from opwright.arrays.scipy.table import implements
from opwright.core.errors import OpValueError, TracerError
from opwright.core.tracers import Tracer
from opwright.dispatch.conversion import as_operand
from opwright_ops import raw

_PADDING_MODES = {"odd": "reflect", "even": "reflect", "constant": "edge", None: "edge"}


def _promote_signals(*arrays: Any) -> list[Any]:
    return list(map(as_single_or_wider, promote_arrays(*arrays)))


def _as_polynomials(b: Any, a: Any) -> tuple[Any, Any]:
    b, a = np.atleast_1d(b), np.atleast_1d(a)
    if b.ndim != 1 or a.ndim != 1 or not (b.size and a.size):
        raise OpValueError(f"b and a must be vectors that are not empty, got shapes {b.shape} and {a.shape}")
    return b, a


def _normalize(b: Any, a: Any) -> tuple[Any, Any]:
    """Give both polynomials one length, and the denominator a first coefficient of 1."""
    length = max(len(b), len(a))
    return resize_rows(b, length) / a[0], resize_rows(a, length) / a[0]


@implements("signal.lfilter")
def lfilter(b: Any, a: Any, x: Any, axis: int = -1, zi: Any = None) -> Any:
    b, a, x, *states = _promote_signals(b, a, x, *([] if zi is None else [zi]))
    (b, a), x = _as_polynomials(b, a), np.moveaxis(x, axis, -1)
    y = raw.LinearFilter(b, a, x) if x.size else x
    if zi is None:
        return np.moveaxis(y, -1, axis)
    (b, a), count = _normalize(b, a), x.shape[-1]
    order = len(a) - 1
    if states[0].ndim != x.ndim or states[0].shape[axis] != order:
        raise OpValueError(f"zi must have {x.ndim} axes, and {order} along the filter's, got shape {states[0].shape}")
    state = np.broadcast_to(np.moveaxis(states[0], axis, -1), (*x.shape[:-1], order))
    if not (order and x.size):
        return np.moveaxis(y, -1, axis), np.moveaxis(state, -1, axis)
    # The initial state acts as an input that skips the numerator.
    y = y + raw.LinearFilter(np.ones(1, a.dtype), a, resize_rows(state, count))
    # The final state is what the last samples have yet to add to later outputs.
    leading = (1,) * (x.ndim - 1)
    of_x, of_y = (
        raw.ConvolveArrays(s[..., -order:], p.reshape(*leading, -1), True, "direct") for s, p in ((x, b), (y, a))
    )
    final = (of_x - of_y)[..., -order:] + resize_rows(state[..., count:], order)
    return np.moveaxis(y, -1, axis), np.moveaxis(final, -1, axis)


@implements("signal.lfilter_zi")
def lfilter_zi(b: Any, a: Any) -> Any:
    b, a = _normalize(*_as_polynomials(*_promote_signals(b, a)))
    if len(a) < 2:
        raise OpValueError("a filter with one coefficient has no state")
    # After a step has settled, the input is 1 and the output is the gain at frequency zero.
    return np.cumsum((b - np.sum(b) / np.sum(a) * a)[:0:-1])[::-1]


def _as_sections(sos: Any) -> Any:
    sos = np.atleast_2d(sos)
    if sos.ndim != 2 or sos.shape[1] != 6:
        raise OpValueError(f"sos must have shape (n_sections, 6), got {sos.shape}")
    return sos


@implements("signal.sosfilt")
def sosfilt(sos: Any, x: Any, axis: int = -1, zi: Any = None) -> Any:
    sos, x, *states = _promote_signals(sos, x, *([] if zi is None else [zi]))
    sos, axis = _as_sections(sos), normalize_axis_index(axis, x.ndim)
    sos = require(sos, strip_derivatives(sos)[:, 3] == 1, "sos[:, 3] should be all ones")
    if zi is None:
        for section in sos:
            x = lfilter(section[:3], section[3:], x, axis)
        return x
    if states[0].shape != (expected := (len(sos), *x.shape[:axis], 2, *x.shape[axis + 1 :])):
        raise OpValueError(f"zi must have shape {expected}, got {states[0].shape}")
    finals = []
    for section, state in zip(sos, states[0], strict=True):
        x, final = lfilter(section[:3], section[3:], x, axis, state)
        finals.append(final)
    return x, np.stack(finals)


@implements("signal.sosfilt_zi")
def sosfilt_zi(sos: Any) -> Any:
    sos = _as_sections(as_inexact(sos))
    gain, states = 1, []
    for section in sos:
        states.append(gain * lfilter_zi(section[:3], section[3:]))
        gain = gain * np.sum(section[:3]) / np.sum(section[3:])
    return np.stack(states)


def _filter_both_ways(run: Callable[[Any], Any], x: Any, axis: int, padtype: str | None, padlen: int) -> Any:
    """`run` filters the last axis, starting from the steady state for the first sample."""
    mode: Any = look_up_option("padtype", padtype, _PADDING_MODES)
    x, padlen = np.moveaxis(as_inexact(x), axis, -1), padlen if padtype else 0
    if x.shape[-1] <= padlen:
        raise OpValueError(f"the length of the input vector x must be greater than padlen, which is {padlen}")
    widths = [(0, 0)] * (x.ndim - 1) + [(padlen, padlen)]
    extended = np.pad(x, widths, mode)
    if padtype == "odd":
        extended = 2 * np.pad(x, widths, "edge") - extended
    y = run(run(extended)[..., ::-1])[..., ::-1]
    return np.moveaxis(y[..., padlen : padlen + x.shape[-1]], -1, axis)


@implements("signal.filtfilt")
def filtfilt(b: Any, a: Any, x: Any, axis: int = -1, padtype: str | None = "odd", padlen: int | None = None) -> Any:
    b, a = _as_polynomials(as_operand(b), as_operand(a))
    steady, padlen = lfilter_zi(b, a), 3 * max(len(a), len(b)) if padlen is None else padlen
    return _filter_both_ways(lambda s: lfilter(b, a, s, zi=steady * s[..., :1])[0], x, axis, padtype, padlen)


@implements("signal.sosfiltfilt")
def sosfiltfilt(sos: Any, x: Any, axis: int = -1, padtype: str | None = "odd", padlen: int | None = None) -> Any:
    sos = _as_sections(as_operand(sos))
    if padlen is None and padtype is not None:
        if isinstance(values := strip_derivatives(sos), Tracer):
            raise TracerError("the default padding of sosfiltfilt depends on the values in sos; pass padlen")
        padlen = 3 * (2 * len(sos) + 1 - int(min(np.sum(values[:, 2] == 0), np.sum(values[:, 5] == 0))))
    steady = sosfilt_zi(sos).reshape(len(sos), *[1] * (np.ndim(as_operand(x)) - 1), 2)
    return _filter_both_ways(lambda s: sosfilt(sos, s, zi=steady * s[..., :1])[0], x, axis, padtype, padlen or 0)
