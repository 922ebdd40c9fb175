"""Functions of values in order: sorting, differences, interpolation and convolution."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from opwright.arrays.numpy.functions.arrangement import along, concatenate, moveaxis, take, take_along_axis
from opwright.arrays.numpy.indexing import getitem
from opwright.arrays.numpy.promotion import (
    as_inexact,
    as_ordered,
    as_type,
    axes_of,
    look_up_option,
    promote_arrays,
    rank_of,
    strip_derivatives,
)
from opwright.arrays.numpy.table import implements
from opwright.core.errors import OpTypeError, OpValueError
from opwright.core.tracers import Tracer
from opwright.dispatch.conversion import as_operand
from opwright.rules import formulas
from opwright_ops import raw


@implements("argsort")
def argsort(a: Any, axis: int | None = -1, kind: Any = None, *, stable: bool | None = None) -> Any:
    a = strip_derivatives(a)
    if not isinstance(a, Tracer):
        return np.argsort(a, axis, kind=kind, stable=stable)
    np.argsort([], kind=kind, stable=stable)  # NumPy checks the options, although every sort here is stable.
    a = as_type(a, np.int8) if a.dtype == bool else as_ordered(a)
    rows = raw.Reshape(a, [-1]) if axis is None else moveaxis(np.atleast_1d(a), axis, -1)
    # TopKV2 puts the first of equals first, so on the reversed row, reversed again, it sorts stably upwards.
    last = formulas.shape(rows)[-1] - 1
    order = last - as_type(raw.TopKV2(getitem(rows, (..., slice(None, None, -1))), last + 1).indices, np.int64)
    order = getitem(order, (..., slice(None, None, -1)))
    return order if axis is None else moveaxis(order, -1, axis)


@implements("sort")
def sort(a: Any, axis: int | None = -1, kind: Any = None, *, stable: bool | None = None) -> Any:
    np.sort([], kind=kind, stable=stable)  # NumPy checks the options, although every sort here is stable.
    if axis is not None:
        axis = normalize_axis_index(axis, rank_of(a))
    return take_along_axis(a, argsort(as_ordered(a), axis, stable=True), axis)


@implements("diff")
def diff(a: Any, n: int = 1, axis: int = -1, prepend: Any = None, append: Any = None) -> Any:
    a = as_operand(a)
    if n < 0:
        raise OpValueError(f"the order of a difference must not be negative, got {n}")
    if n and (prepend is not None or append is not None):
        edge = formulas.shape(along(axis, a, slice(1)))
        parts = (as_operand(part) for part in (prepend, a, append) if part is not None)
        a = concatenate([part if part.ndim else raw.BroadcastTo(part, edge) for part in parts], axis)
    subtract = np.not_equal if a.dtype == bool else np.subtract
    for _ in range(n):
        a = subtract(along(axis, a, slice(1, None)), along(axis, a, slice(-1)))
    return a


@implements("ediff1d")
def ediff1d(ary: Any, to_end: Any = None, to_begin: Any = None) -> Any:
    flat = np.ravel(as_operand(ary))
    parts = [np.ravel(as_operand(part)) for part in (to_begin, flat[1:] - flat[:-1], to_end) if part is not None]
    return concatenate(parts, dtype=flat.dtype)


@implements("unwrap")
def unwrap(p: Any, discont: Any = None, axis: int = -1, *, period: Any = 2 * math.pi) -> Any:
    p = as_operand(p)
    p = as_type(p, np.result_type(p, period))
    steps, half = diff(strip_derivatives(p), axis=axis), period / 2
    wrapped = (steps + half) % period - half
    wrapped = np.where((wrapped == -half) & (steps > 0), half, wrapped)
    turns = np.where(np.abs(steps) < (half if discont is None else discont), 0, np.rint((wrapped - steps) / period))
    corrections = as_type(np.cumsum(strip_derivatives(turns), axis) * period, p.dtype)
    return concatenate([along(axis, p, slice(1)), along(axis, p, slice(1, None)) + corrections], axis)


@implements("gradient")
def gradient(f: Any, *spacings: Any, axis: Any = None, edge_order: int = 1) -> Any:
    f = as_operand(f)
    axes = axes_of(f, axis)
    if not spacings or (len(spacings) == 1 and np.ndim(spacings[0]) == 0):
        spacings = (spacings or (1.0,)) * len(axes)
    if len(spacings) != len(axes):
        raise OpTypeError(f"np.gradient takes one spacing, or one for each of {len(axes)} axes, got {len(spacings)}")
    for spacing, each in zip(spacings, axes, strict=True):
        if np.ndim(spacing) and np.shape(spacing) != (f.shape[each],):
            raise OpValueError(
                f"there must be a coordinate for each of {f.shape[each]} points, got {np.shape(spacing)}"
            )
    if edge_order > 2:
        raise OpValueError(f"`edge_order` must be 1 or 2, got {edge_order}")
    slopes = tuple(_compute_slopes(f, *each, edge_order) for each in zip(spacings, axes, strict=True))
    return slopes[0] if len(slopes) == 1 else slopes


def _compute_slopes(f: Any, spacing: Any, axis: int, edge_order: int) -> Any:
    """Inside, the mean of the slopes on either side, in which the shorter step counts for more."""
    if f.shape[axis] in range(edge_order + 1):
        raise OpValueError(f"a slope needs at least {edge_order + 1} points along axis {axis}, got shape {f.shape}")
    if (
        f.dtype == bool
        and edge_order == 2
        and np.ndim(spacing)
        and (isinstance(spacing, Tracer) or np.ptp(np.diff(spacing)))
    ):
        f = as_type(f, np.float64)  # Only here does NumPy weigh the values, and not subtract them, which bools refuse.
    rows = moveaxis(f if f.dtype == bool else as_inexact(f), axis, -1)
    before, middle, after = rows[..., :-2], rows[..., 1:-1], rows[..., 2:]
    if np.ndim(spacing):
        steps = diff(as_inexact(spacing))
        first, last, left, right = steps[0], steps[-1], steps[:-1], steps[1:]
        # Between even steps the middle value has no part, even if it is NaN.
        middle = np.where(np.all(steps == first) & ~np.isfinite(middle), 0, middle)
        outer = (after * (left / right) - before * (right / left)) / (left + right)
        inner = outer + middle * ((right - left) / (left * right))
    else:
        first = last = spacing
        inner = (after - before) / (2.0 * spacing)
    start, end = (rows[..., 1:2] - rows[..., :1]) / first, (rows[..., -1:] - rows[..., -2:-1]) / last
    if edge_order == 2:  # A parabola's mean slope over a step is halfway between its slopes at the two ends.
        start, end = 2 * start - inner[..., :1], 2 * end - inner[..., -1:]
    return moveaxis(as_type(concatenate([start, inner, end], -1), rows.dtype), -1, axis)


@implements("trapezoid")
def trapezoid(y: Any, x: Any = None, dx: Any = 1.0, axis: int = -1) -> Any:
    y = as_operand(y)
    if x is not None:
        x = as_operand(x)
        dx = diff(x, axis=-1 if x.ndim == 1 else axis)
        if x.ndim == 1:
            dx = np.expand_dims(dx, tuple(range(1, y.ndim - normalize_axis_index(axis, y.ndim))))
    return np.sum(np.multiply(dx, along(axis, y, slice(1, None)) + along(axis, y, slice(-1))) / 2.0, axis)


@implements("interp")
def interp(x: Any, xp: Any, fp: Any, left: Any = None, right: Any = None, period: Any = None) -> Any:
    x, xp, fp = as_type(x, float), as_type(xp, float), promote_arrays(fp, np.float64(0))[0]
    if {xp.ndim, fp.ndim} - {1, None} or len({xp.size, fp.size} - {None}) > 1 or xp.size == 0:
        raise OpValueError(f"`xp` and `fp` must be vectors of one length, not 0, got shapes {xp.shape} and {fp.shape}")
    if period is not None:
        period = raw.RaiseIf(np.abs(as_type(period, float)), np.equal(period, 0), "ValueError", "the period is zero")
        order = argsort(xp % period)
        x, xp, fp, left, right = x % period, take(xp % period, order), take(fp, order), None, None
        xp, fp = concatenate([xp[-1:] - period, xp, xp[:1] + period]), concatenate([fp[-1:], fp, fp[:1]])
    if xp.size == 1:
        found = formulas.broadcast_like(fp[0], x)
    elif fp.dtype.kind == "c":
        found = raw.Complex(_interpolate(x, xp, fp.real), _interpolate(x, xp, fp.imag))
    else:
        found = _interpolate(x, xp, fp)
    found = np.where(x < xp[0], fp[0] if left is None else as_type(left, fp.dtype), found)
    return np.where(x > xp[-1], fp[-1] if right is None else as_type(right, fp.dtype), found)


def _interpolate(x: Any, xp: Any, fp: Any) -> Any:
    """A knot takes the slope of the segment that it starts, and the last knot that of the segment that it ends."""
    x = np.where((x < xp[0]) | (x > xp[-1]), strip_derivatives(xp[0]), x)
    after = raw.Reshape(raw.UpperBound(xp[None], raw.Reshape(x, [1, -1])), formulas.shape(x))
    low = np.clip(after - 1, 0, formulas.shape(xp)[0] - 2)
    x0, x1, f0, f1 = take(xp, low), take(xp, low + 1), take(fp, low), take(fp, low + 1)
    slope = raw.DivNoNan(f1 - f0, x1 - x0)
    # NumPy works from the right end of a segment if the left end gives NaN, as an infinite one does.
    from_right = (x == x1) | ((x != x0) & (np.isinf(f0) | np.isinf(x0)))
    found = raw.MulNoNan(slope, x - np.where(from_right, x1, x0)) + np.where(from_right, f1, f0)
    return np.where(np.isnan(found) & (f0 == f1) & ~np.isnan(x), f0, found)


@implements("convolve")
def convolve(a: Any, v: Any, mode: str = "full") -> Any:
    long, short = sorted(map(np.atleast_1d, promote_arrays(a, v)), key=lambda array: -array.size)
    if long.ndim != 1 or short.ndim != 1 or not short.size:
        raise OpValueError(
            f"a convolution takes vectors that are not empty, got shapes {np.shape(a)} and {np.shape(v)}"
        )
    is_full = look_up_option("mode", mode, {"full": True, "same": True, "valid": False})
    wide = np.int64 if long.dtype == bool else long.dtype
    sums = as_type(raw.Convolve(as_type(long, wide), as_type(short, wide), is_full), long.dtype)
    start = (short.size - 1) // 2
    return sums[start : start + long.size] if mode == "same" else sums


@implements("correlate")
def correlate(a: Any, v: Any, mode: str = "valid") -> Any:
    a, v = as_operand(a), formulas.conj(as_operand(v))
    if rank_of(a) != 1 or rank_of(v) != 1:
        raise OpValueError(f"np.correlate takes vectors, got shapes {a.shape} and {v.shape}")
    return convolve(a, v[::-1], mode) if a.size >= v.size else convolve(v, a[::-1], mode)[::-1]
