"""Sums, means, extremes and other reductions."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from opwright.autodiff.numpy.promotion import as_type, concrete, inexact, promoted, rank_of, summable
from opwright.autodiff.numpy.table import implement_all, implements
from opwright.core.conversion import as_operand
from opwright.core.dtypes import kind_of
from opwright.core.errors import OpValueError
from opwright.core.fast_paths import shared_indices
from opwright.rules import formulas
from opwright_ops import raw


def axes_of(x: Any, axis: Any) -> tuple[int, ...]:
    if type(axis) is int:
        return (normalize_axis_index(axis, rank_of(x)),)
    return tuple(range(rank_of(x))) if axis is None else normalize_axis_tuple(axis, rank_of(x))


def _reduced(op: Callable[..., Any], a: Any, axis: Any, keepdims: bool) -> Any:
    if a.shape is None:
        return op(a, raw.Range(0, raw.Rank(a), 1) if axis is None else axis, bool(keepdims))
    return op(a, shared_indices(axes_of(a, axis), np.int64), bool(keepdims))


def _masked(a: Any, where: Any, neutral: Any) -> Any:
    return a if where is True else raw.SelectV2(where, a, as_type(neutral, a.dtype))


def _count(a: Any, axis: Any, keepdims: bool, where: Any) -> Any:
    sizes = formulas.shape(a)
    if where is True:
        return math.prod([sizes[each] for each in axes_of(a, axis)])
    return total(raw.BroadcastTo(where, sizes), axis, keepdims=keepdims)


def _starting_from(initial: Any, combine: np.ufunc, result: Any) -> Any:
    return result if initial is None else combine(result, as_type(initial, result.dtype))


@implements("sum", "add.reduce")
def total(
    a: Any, axis: Any = None, dtype: Any = None, *, keepdims: bool = False, initial: Any = None, where: Any = True
) -> Any:
    a = summable(a, dtype)
    return _starting_from(initial, np.add, _reduced(raw.Sum, _masked(a, where, 0), axis, keepdims))


@implements("prod", "multiply.reduce")
def product(
    a: Any, axis: Any = None, dtype: Any = None, *, keepdims: bool = False, initial: Any = None, where: Any = True
) -> Any:
    a = summable(a, dtype)
    return _starting_from(initial, np.multiply, _reduced(raw.Prod, _masked(a, where, 1), axis, keepdims))


@implements("mean")
def mean(a: Any, axis: Any = None, dtype: Any = None, *, keepdims: bool = False, where: Any = True) -> Any:
    a = inexact(a) if dtype is None else as_type(a, dtype)
    if where is True:
        return _reduced(raw.Mean, a, axis, keepdims)
    return total(a, axis, keepdims=keepdims, where=where) / as_type(_count(a, axis, keepdims, where), a.dtype)


@implements("var")
def variance(
    a: Any, axis: Any = None, dtype: Any = None, *, ddof: float = 0, keepdims: bool = False, where: Any = True
) -> Any:
    a = inexact(a) if dtype is None else as_type(a, dtype)
    deviations = _masked(a - mean(a, axis, keepdims=True, where=where), where, 0)
    is_complex = a.dtype.kind == "c"
    squares = raw.Real(raw.Mul(deviations, raw.Conj(deviations))) if is_complex else raw.Square(deviations)
    if where is True and type(ddof) is int and not ddof and kind_of(squares.dtype) == "floating":
        return _reduced(raw.Mean, squares, axis, keepdims)
    freedom = np.maximum(_count(a, axis, keepdims, where) - ddof, 0)
    return raw.Div(total(squares, axis, keepdims=keepdims), as_type(freedom, squares.dtype))


@implements("std")
def deviation(
    a: Any, axis: Any = None, dtype: Any = None, *, ddof: float = 0, keepdims: bool = False, where: Any = True
) -> Any:
    return raw.Sqrt(variance(a, axis, dtype, ddof=ddof, keepdims=keepdims, where=where))


@implements("average")
def average(a: Any, axis: Any = None, weights: Any = None, *, keepdims: bool = False) -> Any:
    if weights is None:
        return mean(a, axis, keepdims=keepdims)
    a, weights = promoted(inexact(a), as_operand(weights))
    if weights.shape != a.shape:
        if axis is None or weights.shape != tuple(a.shape[each] for each in axes_of(a, axis)) or weights.ndim != 1:
            raise OpValueError("weights must have the array's shape, or be a vector as long as the one axis averaged")
        weights = raw.Reshape(weights, [-1 if each in axes_of(a, axis) else 1 for each in range(a.ndim)])
    return total(a * weights, axis, keepdims=keepdims) / total(weights, axis, keepdims=keepdims)


@implements("logaddexp.reduce")
def log_sum_exp(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    a = inexact(a)
    peak = concrete(_reduced(raw.Max, a, axis, True))
    shift = raw.SelectV2(raw.IsFinite(peak), peak, 0)
    result = raw.AddV2(raw.Log(total(raw.Exp(a - shift), axis, keepdims=True)), shift)
    return result if keepdims else np.squeeze(result, axes_of(a, axis))


def _extreme(op: Callable[..., Any], on_booleans: Callable[..., Any], pairwise: np.ufunc) -> Callable[..., Any]:
    def extreme(a: Any, axis: Any = None, *, keepdims: bool = False, initial: Any = None, where: Any = True) -> Any:
        a = as_operand(a)
        is_empty = 0 in (a.shape or ()) and any(a.shape[each] == 0 for each in axes_of(a, axis))
        if initial is None and (is_empty or where is not True):
            raise OpValueError("a maximum or minimum that may be of no elements needs `initial`")
        found = _reduced(on_booleans if a.dtype == bool else op, _masked(a, where, initial), axis, keepdims)
        return _starting_from(initial, pairwise, found)

    return extreme


def _of_numbers(reduce: Callable[..., Any]) -> Callable[..., Any]:
    """`reduce`, passing over NaN."""

    @functools.wraps(reduce)
    def reduce_numbers(a: Any, *args: Any, where: Any = True, **kwargs: Any) -> Any:
        return reduce(a, *args, where=raw.LogicalAnd(raw.Equal(a, a), where), **kwargs)

    return reduce_numbers


def _extreme_number(extreme: Callable[..., Any], loser: float) -> Callable[..., Any]:
    def extreme_number(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
        if kind_of(a.dtype) != "floating":
            return extreme(a, axis, keepdims=keepdims)
        is_number = raw.Equal(a, a)
        found = extreme(_masked(a, is_number, loser), axis, keepdims=keepdims)
        return _masked(found, np.any(is_number, axis, keepdims=keepdims), np.nan)

    return extreme_number


def _logical(op: Callable[..., Any]) -> Callable[..., Any]:
    return lambda a, axis=None, *, keepdims=False: _reduced(op, as_type(a, bool), axis, keepdims)


def _place(op: Callable[..., Any]) -> Callable[..., Any]:
    def place(a: Any, axis: int | None = None, *, keepdims: bool = False) -> Any:
        x, along = (raw.Reshape(a, [-1]), 0) if axis is None else (as_operand(a), axis)
        found = op(x, along)
        if kind_of(x.dtype) == "floating":  # NumPy gives the first NaN, which the op passes over
            nans = raw.IsNan(x)
            found = raw.SelectV2(raw.Any(nans, along), raw.ArgMax(nans, along), found)
        return np.expand_dims(found, axes_of(a, axis)) if keepdims else found

    return place


def _running(op: Callable[..., Any]) -> Callable[..., Any]:
    def running(a: Any, axis: int | None = None, dtype: Any = None) -> Any:
        a = summable(a, dtype)
        return op(raw.Reshape(a, [-1]), 0) if axis is None else op(a, axis)

    return running


largest = implements("max", "amax", "maximum.reduce")(_extreme(raw.Max, raw.Any, np.maximum))
smallest = implements("min", "amin", "minimum.reduce")(_extreme(raw.Min, raw.All, np.minimum))
implements("any", "logical_or.reduce")(_logical(raw.Any))
implements("all", "logical_and.reduce")(_logical(raw.All))
implements("cumsum", "add.accumulate")(_running(raw.Cumsum))
implements("cumprod", "multiply.accumulate")(_running(raw.Cumprod))
implement_all(
    {
        "ptp": lambda a, axis=None, *, keepdims=False: (
            largest(a, axis, keepdims=keepdims) - smallest(a, axis, keepdims=keepdims)
        ),
        "count_nonzero": lambda a, axis=None, *, keepdims=False: total(as_type(a, bool), axis, keepdims=keepdims),
        "argmax": _place(raw.ArgMax),
        "argmin": _place(raw.ArgMin),
        "nansum": _of_numbers(total),
        "nanprod": _of_numbers(product),
        "nanmean": _of_numbers(mean),
        "nanvar": _of_numbers(variance),
        "nanstd": _of_numbers(deviation),
        "nanmax": _extreme_number(largest, -np.inf),
        "nanmin": _extreme_number(smallest, np.inf),
    }
)
