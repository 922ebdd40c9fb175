"""Functions of values in order: sorting, differences, interpolation and convolution."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from opwright.autodiff.numpy.arrangement import along, concatenate, moveaxis, pad, take, take_along_axis
from opwright.autodiff.numpy.indexing import getitem
from opwright.autodiff.numpy.promotion import as_type, concrete, inexact, promoted
from opwright.autodiff.numpy.reductions import axes_of
from opwright.autodiff.numpy.table import implements
from opwright.core.conversion import as_operand
from opwright.core.errors import OpValueError
from opwright.core.values import Tracer
from opwright.rules import formulas
from opwright_ops import raw


@implements("argsort")
def argsort(a: Any, axis: int | None = -1, kind: Any = None, *, stable: bool | None = None) -> Any:
    a = concrete(a)
    if not isinstance(a, Tracer):
        return np.argsort(a, axis, kind=kind, stable=stable)
    rows = raw.Reshape(a, [-1]) if axis is None else moveaxis(a, axis, -1)
    # TopKV2 puts the first of equals first, so on the reversed row, reversed again, it sorts stably upwards.
    last = formulas.shape(rows)[-1] - 1
    order = last - as_type(raw.TopKV2(getitem(rows, (..., slice(None, None, -1))), last + 1).indices, np.int64)
    order = getitem(order, (..., slice(None, None, -1)))
    return order if axis is None else moveaxis(order, -1, axis)


@implements("sort")
def sort(a: Any, axis: int | None = -1, kind: Any = None, *, stable: bool | None = None) -> Any:
    return take_along_axis(a, argsort(a, axis, stable=True), axis)


def _from_sorted(pick: Callable[[Any], Any], a: Any, axis: Any, keepdims: bool) -> Any:
    """What `pick` finds along the first axis, where the elements of `axis` stand sorted; NaN if one of those is."""
    axes = axes_of(a, axis)
    moved = moveaxis(inexact(a), axes, range(len(axes)))
    ordered = sort(raw.Reshape(moved, [-1, *formulas.shape(moved)[len(axes) :]]), 0)
    found = raw.SelectV2(raw.IsNan(ordered[-1]), np.nan, pick(ordered))
    return np.expand_dims(found, [each - a.ndim for each in axes]) if keepdims else found


@implements("median")
def median(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    def middle(ordered: Any) -> Any:
        size = formulas.shape(ordered)[0]
        return np.mean(take(ordered, [(size - 1) // 2, size // 2], 0), 0)

    return _from_sorted(middle, a, axis, keepdims)


@implements("quantile")
def quantile(a: Any, q: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    fractions = np.asarray(q)
    if not np.all((fractions >= 0) & (fractions <= 1)):
        raise OpValueError(f"quantiles must lie between 0 and 1, got {q}")

    def interpolated(ordered: Any) -> Any:
        places = fractions * (len(ordered) - 1)
        low, high = (take(ordered, rounded(places), 0) for rounded in (np.floor, np.ceil))
        weights = np.reshape(places % 1, fractions.shape + (1,) * (ordered.ndim - 1))
        return low + (high - low) * (weights.astype(low.dtype) if type(q) in (int, float) else weights)

    return _from_sorted(interpolated, as_operand(a), axis, keepdims)


@implements("percentile")
def percentile(a: Any, q: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    return quantile(a, q / 100 if type(q) in (int, float) else np.divide(q, 100), axis, keepdims=keepdims)


@implements("diff")
def diff(a: Any, n: int = 1, axis: int = -1, prepend: Any = None, append: Any = None) -> Any:
    a = as_operand(a)
    if n and (prepend is not None or append is not None):
        edge = formulas.shape(along(axis, a, slice(1)))
        parts = (as_operand(part) for part in (prepend, a, append) if part is not None)
        a = concatenate([part if part.ndim else raw.BroadcastTo(part, edge) for part in parts], axis)
    subtract = np.not_equal if a.dtype == bool else np.subtract
    for _ in range(n):
        a = subtract(along(axis, a, slice(1, None)), along(axis, a, slice(-1)))
    return a


@implements("gradient")
def gradient(f: Any, *spacings: Any, axis: Any = None) -> Any:
    f = inexact(f)
    axes = axes_of(f, axis)
    if len(spacings) < 2:
        spacings = (spacings or (1.0,)) * len(axes)
    slopes = tuple(_slopes(f, spacing, each) for spacing, each in zip(spacings, axes, strict=True))
    return slopes[0] if len(slopes) == 1 else slopes


def _slopes(f: Any, spacing: Any, axis: int) -> Any:
    """Inside, the mean of the slopes on either side, in which the shorter step counts for more."""
    rows = moveaxis(f, axis, -1)
    steps = as_type(diff(spacing) if np.ndim(spacing) else spacing * np.ones(rows.shape[-1] - 1), rows.real.dtype)
    sides = diff(rows) / steps
    inner = (sides[..., :-1] * steps[1:] + sides[..., 1:] * steps[:-1]) / (steps[1:] + steps[:-1])
    return moveaxis(concatenate([sides[..., :1], inner, sides[..., -1:]], -1), -1, axis)


@implements("trapezoid")
def trapezoid(y: Any, x: Any = None, dx: Any = 1.0, axis: int = -1) -> Any:
    y = moveaxis(as_operand(y), axis, -1)
    if x is not None:
        x = as_operand(x)
        dx = diff(x if x.ndim == 1 else moveaxis(x, axis, -1))
    return np.sum(dx * (y[..., 1:] + y[..., :-1]) / 2.0, -1)


@implements("linspace")
def linspace(start: Any, stop: Any, num: int = 50, endpoint: bool = True) -> Any:
    start, stop = map(inexact, promoted(start, stop))
    fractions = np.linspace(0, 1, num, endpoint).reshape(-1, *[1] * max(start.ndim, stop.ndim))
    return as_type(start * (1 - fractions) + stop * fractions, start.dtype)


@implements("interp")
def interp(x: Any, xp: Any, fp: Any, left: Any = None, right: Any = None) -> Any:
    x, xp, fp = as_type(x, float), as_type(xp, float), promoted(fp, np.float64(0))[0]
    after = raw.Reshape(raw.UpperBound(xp[None], raw.Reshape(x, [1, -1])), formulas.shape(x))
    low, high = (np.clip(place, 0, xp.size - 1) for place in (after - 1, after))
    start, end = take(xp, low), take(xp, high)
    fraction = raw.DivNoNan(np.clip(x, start, end) - start, end - start)
    found = np.where(np.isnan(x), x, take(fp, low) * (1 - fraction) + take(fp, high) * fraction)
    found = found if left is None else np.where(x < xp[0], left, found)
    return found if right is None else np.where(x > xp[-1], right, found)


@implements("convolve")
def convolve(a: Any, v: Any, mode: str = "full") -> Any:
    long, short = sorted(map(np.atleast_1d, promoted(as_operand(a), as_operand(v))), key=lambda array: -array.size)
    taps = short.size
    widths = {"full": (taps - 1, taps - 1), "same": (taps // 2, (taps - 1) // 2), "valid": (0, 0)}[mode]
    padded = pad(long, widths)
    if long.dtype.kind == "f":
        return raw.Conv2D(padded[None, None, :, None], short[None, ::-1, None, None], [1] * 4, "VALID")[0, 0, :, 0]
    return take(padded, np.add.outer(np.arange(padded.size - taps + 1), np.arange(taps))) @ short[::-1]


@implements("correlate")
def correlate(a: Any, v: Any, mode: str = "valid") -> Any:
    a, v = as_operand(a), formulas.conj(as_operand(v))
    return convolve(a, v[::-1], mode) if a.size >= v.size else convolve(v, a[::-1], mode)[::-1]
