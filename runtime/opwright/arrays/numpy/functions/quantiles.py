"""Medians and quantiles."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from opwright.arrays.numpy.functions.arrangement import merge_axes_in_front, take, take_along_axis
from opwright.arrays.numpy.functions.sequences import sort
from opwright.arrays.numpy.promotion import as_inexact, as_type, axes_of, known_size, strip_derivatives
from opwright.arrays.numpy.table import implement_all, implements
from opwright.core.dtypes import is_inexact
from opwright.core.errors import OpIndexError, OpTypeError, TracerError
from opwright.dispatch.conversion import as_operand
from opwright.rules import formulas
from opwright_ops import raw

_ROUNDINGS: dict[str, Any] = {"lower": np.floor, "higher": np.ceil, "nearest": np.rint}


def _from_sorted(pick: Callable[[Any], Any], a: Any, axis: Any, keepdims: bool, skips_nan: bool = False) -> Any:
    """What `pick` finds along the first axis, where the elements of `axis` stand sorted; NaN if one of those is."""
    axes = axes_of(a, axis)
    ordered = sort(merge_axes_in_front(a, axes), 0)
    found = pick(ordered)
    if is_inexact(a.dtype) and ordered.shape[0] != 0 and not skips_nan:
        found = raw.SelectV2(raw.IsNan(ordered[-1]), np.nan, found)
    return np.expand_dims(found, [each - a.ndim for each in axes]) if keepdims else found


@implements("median")
def median(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    def middle(ordered: Any) -> Any:
        size = formulas.shape(ordered)[0]
        return np.mean(ordered[(size - 1) // 2 : size // 2 + 1], 0)

    return _from_sorted(middle, a, axis, keepdims)


@implements("nanmedian")
def nanmedian(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    def middle(ordered: Any) -> Any:
        count = np.count_nonzero(~np.isnan(ordered), 0)
        return np.mean(take_along_axis(ordered, np.stack([(count - 1) // 2, count // 2]), 0), 0)

    return np.nanmean(a, axis, keepdims=keepdims) if a.size == 0 else _from_sorted(middle, a, axis, keepdims, True)


def _find_quantiles(
    skips_nan: bool, scale: int, a: Any, q: Any, axis: Any = None, *, method: str = "linear", keepdims: bool = False
) -> Any:
    q = q if scale == 1 else q / scale if type(q) in (int, float) else np.divide(q, scale)
    a, fractions = as_operand(a), as_operand(q)
    if a.dtype.kind == "c":
        raise OpTypeError("complex numbers have no quantiles")
    if method not in (*_ROUNDINGS, "linear", "midpoint"):
        raise TracerError(f"quantiles can be traced as linear, lower, higher, nearest or midpoint, got {method!r}")
    is_outside = ~((fractions >= 0) & (fractions <= 1))
    message = f"quantiles must lie between 0 and {scale}"
    fractions = raw.RaiseIf(fractions, is_outside, "ValueError", message)
    if skips_nan and a.size == 0:
        return raw.RaiseIf(np.nanmean(a, axis, keepdims=keepdims), is_outside, "ValueError", message)

    def interpolate(ordered: Any) -> Any:
        last = known_size(ordered, 0, "quantile") - 1
        if last < 0:
            raise OpIndexError("an empty array has no quantiles")
        if skips_nan:
            last = np.maximum(np.count_nonzero(~np.isnan(ordered), 0) - 1, 0)
        places = np.reshape(fractions, fractions.shape + (1,) * (ordered.ndim - 1)) * last

        def read(rows: Any) -> Any:
            rows = as_type(rows, np.intp)
            if not skips_nan:
                return take(ordered, np.reshape(rows, fractions.shape), 0)
            return np.reshape(take_along_axis(ordered, np.reshape(rows, (-1, *ordered.shape[1:])), 0), rows.shape)

        if method in _ROUNDINGS or (places.dtype.kind in "iu" and method == "linear"):
            return read(_ROUNDINGS.get(method, np.floor)(places))
        below = np.floor(strip_derivatives(places))
        low, high = read(below), read(np.minimum(below + 1, last))
        half = as_inexact(fractions).dtype.type(0.5)
        weight = as_inexact(places - below) if method == "linear" else (places > below) * half
        weight = as_type(weight, low.dtype) if type(q) in (int, float) and is_inexact(low.dtype) else weight
        # Starting from the nearer end keeps the result monotonic, and decides what an infinity gives.
        gap = high - low
        return np.where(weight < 0.5, low + gap * weight, high - gap * (1 - weight))

    return _from_sorted(interpolate, a, axis, keepdims, skips_nan)


implement_all(
    {
        "quantile": functools.partial(_find_quantiles, False, 1),
        "percentile": functools.partial(_find_quantiles, False, 100),
        "nanquantile": functools.partial(_find_quantiles, True, 1),
        "nanpercentile": functools.partial(_find_quantiles, True, 100),
    }
)
