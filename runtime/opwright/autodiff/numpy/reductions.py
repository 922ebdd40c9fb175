"""Sums, means, extremes and other reductions."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from opwright.autodiff.numpy.promotion import as_type, inexact, promoted, rank_of, summable
from opwright.autodiff.numpy.table import IMPLEMENTATIONS, implements
from opwright.core.conversion import as_operand
from opwright.core.dtypes import kind_of
from opwright.core.errors import OpValueError
from opwright.rules import formulas
from opwright_ops import raw


def axes_of(x: Any, axis: Any) -> tuple[int, ...]:
    return tuple(range(rank_of(x))) if axis is None else normalize_axis_tuple(axis, rank_of(x))


def _count(x: Any, axis: Any) -> Any:
    sizes = formulas.shape(x)
    return math.prod([sizes[each] for each in axes_of(x, axis)])


@implements(np.sum)
def total(a: Any, axis: Any = None, dtype: Any = None, *, keepdims: bool = False, where: Any = True) -> Any:
    a = summable(a, dtype)
    return raw.Sum(a if where is True else raw.SelectV2(where, a, 0), axes_of(a, axis), bool(keepdims))


@implements(np.prod)
def product(a: Any, axis: Any = None, dtype: Any = None, *, keepdims: bool = False) -> Any:
    a = summable(a, dtype)
    return raw.Prod(a, axes_of(a, axis), bool(keepdims))


@implements(np.mean)
def mean(a: Any, axis: Any = None, dtype: Any = None, *, keepdims: bool = False) -> Any:
    a = inexact(a) if dtype is None else as_type(a, dtype)
    return raw.Mean(a, axes_of(a, axis), bool(keepdims))


@implements(np.var)
def variance(a: Any, axis: Any = None, dtype: Any = None, *, ddof: float = 0, keepdims: bool = False) -> Any:
    a = inexact(a) if dtype is None else as_type(a, dtype)
    deviations = a - mean(a, axis, keepdims=True)
    squares = formulas.real(raw.Mul(deviations, formulas.conj(deviations)))
    return raw.Div(
        total(squares, axis, keepdims=keepdims), as_type(np.maximum(_count(a, axis) - ddof, 0), squares.dtype)
    )


@implements(np.std)
def deviation(a: Any, axis: Any = None, dtype: Any = None, *, ddof: float = 0, keepdims: bool = False) -> Any:
    return raw.Sqrt(variance(a, axis, dtype, ddof=ddof, keepdims=keepdims))


@implements(np.average)
def average(a: Any, axis: Any = None, weights: Any = None, *, keepdims: bool = False) -> Any:
    if weights is None:
        return mean(a, axis, keepdims=keepdims)
    a, weights = promoted(inexact(a), as_operand(weights))
    if weights.shape != a.shape:
        if axis is None or weights.shape != tuple(a.shape[each] for each in axes_of(a, axis)) or weights.ndim != 1:
            raise OpValueError("weights must have the array's shape, or be a vector as long as the one axis averaged")
        weights = raw.Reshape(weights, [-1 if each in axes_of(a, axis) else 1 for each in range(a.ndim)])
    return total(a * weights, axis, keepdims=keepdims) / total(weights, axis, keepdims=keepdims)


@implements(np.nansum)
def total_of_numbers(a: Any, axis: Any = None, dtype: Any = None, *, keepdims: bool = False) -> Any:
    return total(a, axis, dtype, keepdims=keepdims, where=raw.Equal(a, a))


@implements(np.nanmean)
def mean_of_numbers(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    a = inexact(a)
    return total_of_numbers(a, axis, keepdims=keepdims) / total(raw.Equal(a, a), axis, a.dtype, keepdims=keepdims)


def _extreme(op: Callable[..., Any], on_booleans: Callable[..., Any]) -> Callable[..., Any]:
    def extreme(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
        a = as_operand(a)
        if any(a.shape[each] == 0 for each in axes_of(a, axis)):
            raise OpValueError("an array with no elements has no maximum or minimum")
        return (on_booleans if a.dtype == bool else op)(a, axes_of(a, axis), bool(keepdims))

    return extreme


def _logical(op: Callable[..., Any]) -> Callable[..., Any]:
    return lambda a, axis=None, *, keepdims=False: op(as_type(a, bool), axes_of(a, axis), bool(keepdims))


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


largest = implements(np.max, np.amax)(_extreme(raw.Max, raw.Any))
smallest = implements(np.min, np.amin)(_extreme(raw.Min, raw.All))
IMPLEMENTATIONS.update(
    {
        np.ptp: lambda a, axis=None, *, keepdims=False: (
            largest(a, axis, keepdims=keepdims) - smallest(a, axis, keepdims=keepdims)
        ),
        np.any: _logical(raw.Any),
        np.all: _logical(raw.All),
        np.argmax: _place(raw.ArgMax),
        np.argmin: _place(raw.ArgMin),
        np.cumsum: _running(raw.Cumsum),
        np.cumprod: _running(raw.Cumprod),
    }
)
