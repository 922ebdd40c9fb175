"""Sums, means, extremes and other reductions."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from opwright.arrays.numpy.functions.arrangement import diagonal
from opwright.arrays.numpy.promotion import (
    as_inexact,
    as_ordered,
    as_summable,
    as_type,
    axes_of,
    axes_or_scalar,
    promote,
    strip_derivatives,
)
from opwright.arrays.numpy.table import implement_all, implements
from opwright.core.dtypes import is_inexact, kind_of, real_dtype, widened
from opwright.core.errors import OpTypeError, OpValueError, TracerError
from opwright.dispatch.conversion import as_operand
from opwright.dispatch.fast_paths import shared_indices
from opwright.rules import formulas
from opwright_ops import raw


def _reduce(op: Callable[..., Any], a: Any, axis: Any, keepdims: bool, where: Any = True, neutral: Any = None) -> Any:
    if a.shape is None:
        axes = raw.Range(0, raw.Rank(a), 1) if axis is None else axis
    else:
        axes = shared_indices(axes_or_scalar(a, axis), np.int64)
    return op(_apply_mask(a, where, neutral), axes, bool(keepdims))


def _fit_mask(where: Any, a: Any) -> Any:
    """A mask broadcasts to the array, and never the other way."""
    return where if a.shape is None else formulas.broadcast_like(as_operand(where), a)


def _apply_mask(a: Any, where: Any, neutral: Any) -> Any:
    return a if where is True else raw.SelectV2(_fit_mask(where, a), a, as_type(neutral, a.dtype))


def _count(a: Any, axis: Any, keepdims: bool, where: Any) -> Any:
    sizes = formulas.shape(a)
    if where is True and axis is None:
        return formulas.size(a)
    if where is True:
        return math.prod([sizes[each] for each in axes_of(a, axis)])
    return total(raw.BroadcastTo(where, sizes), axis, keepdims=keepdims)


def _combine_with_initial(initial: Any, combine: np.ufunc, result: Any) -> Any:
    return result if initial is None else combine(result, as_type(initial, result.dtype))


@implements("sum", "add.reduce")
def total(
    a: Any, axis: Any = None, dtype: Any = None, *, keepdims: bool = False, initial: Any = None, where: Any = True
) -> Any:
    a = as_summable(a, dtype)
    if a.dtype == bool:
        return _combine_with_initial(initial, np.add, any_true(a, axis, keepdims=keepdims, where=where))
    return _combine_with_initial(initial, np.add, _reduce(raw.Sum, a, axis, keepdims, where, 0))


@implements("prod", "multiply.reduce")
def product(
    a: Any, axis: Any = None, dtype: Any = None, *, keepdims: bool = False, initial: Any = None, where: Any = True
) -> Any:
    a = as_summable(a, dtype)
    if a.dtype == bool:
        return _combine_with_initial(initial, np.multiply, all_true(a, axis, keepdims=keepdims, where=where))
    return _combine_with_initial(initial, np.multiply, _reduce(raw.Prod, a, axis, keepdims, where, 1))


@implements("mean")
def mean(a: Any, axis: Any = None, dtype: Any = None, *, keepdims: bool = False, where: Any = True) -> Any:
    a = as_inexact(a) if dtype is None else as_type(a, dtype)
    if where is True and is_inexact(a.dtype):
        return _reduce(raw.Mean, a, axes_of(a, axis) if a.shape == () else axis, keepdims)
    count, wide = _count(a, axis, keepdims, where), widened(a.dtype)
    summed = total(a, axis, wide, keepdims=keepdims, where=where)
    return as_type(summed / (as_type(count, wide) if is_inexact(wide) else count), a.dtype)


def _centre(a: Any, axis: Any, dtype: Any, where: Any) -> Any:
    """The deviations from the mean, which are zero where an element is left out."""
    a = as_inexact(a)
    if dtype is not None and not np.can_cast(a.dtype, dtype, "same_kind"):
        raise TracerError(f"a variance of {a.dtype} cannot be traced in {np.dtype(dtype)}; leave out `dtype`")
    a = as_type(a, dtype)
    return _apply_mask(a - mean(a, axis, keepdims=True, where=where), where, 0)


def _count_freedom(a: Any, axis: Any, keepdims: bool, where: Any, ddof: Any) -> Any:
    """The degrees of freedom, in a real dtype that is wide enough to count in."""
    return as_type(np.maximum(_count(a, axis, keepdims, where) - ddof, 0), widened(real_dtype(a.dtype)))


def _choose_ddof(ddof: float, correction: float | None) -> float:
    if correction is not None and ddof != 0:
        raise OpValueError("`correction` is another name for `ddof`, so give only one of them")
    return ddof if correction is None else correction


@implements("var")
def variance(
    a: Any,
    axis: Any = None,
    dtype: Any = None,
    *,
    ddof: float = 0,
    keepdims: bool = False,
    where: Any = True,
    correction: float | None = None,
) -> Any:
    ddof = _choose_ddof(ddof, correction)
    deviations = _centre(a, axis, dtype, where)
    is_complex = deviations.dtype.kind == "c"
    squares = raw.Real(raw.Mul(deviations, raw.Conj(deviations))) if is_complex else raw.Square(deviations)
    if where is True and type(ddof) is int and not ddof:
        return as_type(_reduce(raw.Mean, squares, axis, keepdims), dtype)
    freedom = _count_freedom(squares, axis, keepdims, where, ddof)
    quotient = raw.Div(total(squares, axis, freedom.dtype, keepdims=keepdims), freedom)
    return as_type(quotient, squares.dtype if dtype is None else dtype)


@implements("std")
def deviation(
    a: Any,
    axis: Any = None,
    dtype: Any = None,
    *,
    ddof: float = 0,
    keepdims: bool = False,
    where: Any = True,
    correction: float | None = None,
) -> Any:
    """It is taken as a norm, which has a slope of zero where all the values are equal. A square root has none."""
    ddof = _choose_ddof(ddof, correction)
    deviations = _centre(a, axis, dtype, where)
    norm = formulas.real(_reduce(raw.EuclideanNorm, deviations, axis, keepdims))
    freedom = _count_freedom(deviations, axis, keepdims, where, ddof)
    return as_type(raw.Div(as_type(norm, freedom.dtype), raw.Sqrt(freedom)), norm.dtype if dtype is None else dtype)


@implements("average")
def average(a: Any, axis: Any = None, weights: Any = None, returned: bool = False, *, keepdims: bool = False) -> Any:
    a = as_operand(a)
    if weights is None:
        result = mean(a, axis, keepdims=keepdims)
        return (result, np.full_like(result, _count(a, axis, keepdims, True))) if returned else result
    axes = axes_of(a, axis)
    a, weights = promote(as_inexact(a), as_operand(weights))
    if weights.shape != a.shape:
        if axis is None:
            raise OpTypeError(f"weights of shape {weights.shape} need an `axis` of the array of shape {a.shape}")
        if weights.shape != tuple(a.shape[each] for each in axes):
            raise OpValueError(
                f"weights must have the array's shape, or that of the axes averaged, not {weights.shape}"
            )
        others = [each for each in range(a.ndim) if each not in axes]
        weights = np.expand_dims(np.transpose(weights, np.argsort(axes)), others)
    scale = total(weights, axis, keepdims=keepdims)
    scale = raw.RaiseIf(scale, raw.Equal(scale, 0), "ZeroDivisionError", "the weights of np.average sum to zero")
    result = total(a * weights, axis, keepdims=keepdims) / scale
    return (result, formulas.broadcast_like(scale, result)) if returned else result


@implements("logaddexp.reduce")
def log_sum_exp(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    axes = axis if a.shape is None and keepdims else axes_or_scalar(a, axis)
    a = as_type(a, np.logaddexp.resolve_dtypes((a.dtype, a.dtype, None))[0])
    peak = strip_derivatives(_reduce(raw.Max, a, axis, True))
    shift = raw.SelectV2(raw.IsFinite(peak), peak, 0)
    result = raw.AddV2(raw.Log(total(raw.Exp(a - shift), axis, keepdims=True)), shift)
    return result if keepdims else np.squeeze(result, axes)


def _make_extreme(op: Callable[..., Any], on_booleans: Callable[..., Any], pairwise: np.ufunc) -> Callable[..., Any]:
    def extreme(a: Any, axis: Any = None, *, keepdims: bool = False, initial: Any = None, where: Any = True) -> Any:
        a = as_ordered(a)
        is_empty = a.shape is not None and any(a.shape[each] == 0 for each in axes_or_scalar(a, axis))
        if initial is None and (is_empty or where is not True):
            raise OpValueError("a maximum or minimum that may be of no elements needs `initial`")
        found = _reduce(on_booleans if a.dtype == bool else op, a, axis, keepdims, where, initial)
        return _combine_with_initial(initial, pairwise, found)

    return extreme


def _ignore_nans(reduce: Callable[..., Any], is_moment: bool = False) -> Callable[..., Any]:
    """`reduce`, passing over NaN. A mean or variance of too few numbers is NaN."""

    @functools.wraps(reduce)
    def reduce_numbers(a: Any, axis: Any = None, dtype: Any = None, *, where: Any = True, **options: Any) -> Any:
        a = as_operand(a)
        if not is_inexact(a.dtype):
            return reduce(a, axis, dtype, where=where, **options)
        if is_moment and dtype is not None and not is_inexact(np.dtype(dtype)):
            raise OpTypeError(f"a mean of {a.dtype} that passes over NaN cannot be taken in {np.dtype(dtype)}")
        if where is not True and a.shape is not None:
            axes_or_scalar(a, axis)  # NumPy reports a wrong axis before a wrong mask.
        where = raw.Equal(a, a) if where is True else raw.LogicalAnd(raw.Equal(a, a), _fit_mask(where, a))
        result = reduce(a, axis, dtype, where=where, **options)
        if (ddof := options.get("correction", options.get("ddof"))) is None:
            return result
        return _apply_mask(result, _count(a, axis, options.get("keepdims", False), where) > ddof, np.nan)

    return reduce_numbers


def _make_extreme_ignoring_nans(extreme: Callable[..., Any], loser: float) -> Callable[..., Any]:
    def extreme_number(
        a: Any, axis: Any = None, *, keepdims: bool = False, initial: Any = None, where: Any = True
    ) -> Any:
        if kind_of(a.dtype) != "floating":
            return extreme(a, axis, keepdims=keepdims, initial=initial, where=where)
        is_number = raw.Equal(a, a)
        found = extreme(_apply_mask(a, is_number, loser), axis, keepdims=keepdims, initial=initial, where=where)
        return (
            found if initial is not None else _apply_mask(found, any_true(is_number, axis, keepdims=keepdims), np.nan)
        )

    return extreme_number


def _make_logical(op: Callable[..., Any], neutral: bool) -> Callable[..., Any]:
    def logical(a: Any, axis: Any = None, *, keepdims: bool = False, where: Any = True) -> Any:
        return _reduce(op, as_type(a, bool), axis, keepdims, where, neutral)

    return logical


def choose_axis(a: Any, axis: int | None) -> tuple[Any, int]:
    """The array and the axis to work along. Without an axis the array is flattened, and so is a scalar."""
    if axis is None or a.shape == ():
        a, axis = raw.Reshape(a, [-1]), axis or 0
    return a, axis if a.shape is None else normalize_axis_index(axis, a.ndim)


def _make_arg_extreme(op: Callable[..., Any]) -> Callable[..., Any]:
    def place(a: Any, axis: int | None = None, *, keepdims: bool = False) -> Any:
        x, along = choose_axis(as_ordered(a), axis)
        found = op(x, along)
        if kind_of(x.dtype) == "floating":  # NumPy gives the first NaN, which the op passes over
            nans = raw.IsNan(x)
            found = raw.SelectV2(raw.Any(nans, along), raw.ArgMax(nans, along), found)
        return np.expand_dims(found, axes_or_scalar(a, axis)) if keepdims else found

    return place


@implements("trace")
def trace(a: Any, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: Any = None) -> Any:
    return total(diagonal(a, offset, axis1, axis2), -1, dtype)


largest = implements("max", "amax", "maximum.reduce")(_make_extreme(raw.Max, raw.Any, np.maximum))
smallest = implements("min", "amin", "minimum.reduce")(_make_extreme(raw.Min, raw.All, np.minimum))
any_true = implements("any", "logical_or.reduce")(_make_logical(raw.Any, False))
all_true = implements("all", "logical_and.reduce")(_make_logical(raw.All, True))
implement_all(
    {
        "linalg.trace": lambda x, *, offset=0, dtype=None: trace(x, offset, -2, -1, dtype),
        "ptp": lambda a, axis=None, *, keepdims=False: (
            largest(a, axis, keepdims=keepdims) - smallest(a, axis, keepdims=keepdims)
        ),
        "count_nonzero": lambda a, axis=None, *, keepdims=False: total(as_type(a, bool), axis, keepdims=keepdims),
        "argmax": _make_arg_extreme(raw.ArgMax),
        "argmin": _make_arg_extreme(raw.ArgMin),
        "nansum": _ignore_nans(total),
        "nanprod": _ignore_nans(product),
        "nanmean": _ignore_nans(mean, is_moment=True),
        "nanvar": _ignore_nans(variance, is_moment=True),
        "nanstd": _ignore_nans(deviation, is_moment=True),
        "nanmax": _make_extreme_ignoring_nans(largest, -np.inf),
        "nanmin": _make_extreme_ignoring_nans(smallest, np.inf),
    }
)
