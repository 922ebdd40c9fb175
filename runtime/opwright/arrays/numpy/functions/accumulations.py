"""Running results, such as `cumsum`, and reductions by segment."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from opwright.arrays.numpy.functions.arrangement import along, atleast_1d, concatenate, moveaxis, take
from opwright.arrays.numpy.functions.reductions import choose_axis
from opwright.arrays.numpy.promotion import as_known, as_summable, as_type, known_size, rank_of
from opwright.arrays.numpy.table import implement_all, implements
from opwright.core.errors import OpIndexError, OpTypeError, OpValueError
from opwright_ops import raw


def _accumulate(op: Callable[..., Any], a: Any, axis: int | None = None, dtype: Any = None) -> Any:
    a = as_summable(a, dtype)
    if a.dtype == bool:
        return as_type(_accumulate(op, a, axis), bool)
    return op(*choose_axis(a, axis))


def _accumulate_by_ufunc(op: Callable[..., Any], array: Any, axis: int = 0, dtype: Any = None) -> Any:
    return _accumulate(op, array, axis if array.shape is None else _check_axis(array, axis), dtype)


def _accumulate_with_initial(
    accumulate: Callable[..., Any],
    neutral: int,
    x: Any,
    *,
    axis: int | None = None,
    dtype: Any = None,
    include_initial: bool = False,
) -> Any:
    x = atleast_1d(x)
    if axis is None and x.ndim > 1:
        raise OpValueError(f"an array of shape {x.shape} needs an `axis` to accumulate along")
    result = accumulate(x, axis or 0, dtype)
    widths = [(int(each == normalize_axis_index(axis or 0, x.ndim)), 0) for each in range(x.ndim)]
    return np.pad(result, widths, constant_values=neutral) if include_initial else result


def _accumulate_numbers(accumulate: Any, neutral: int, a: Any, axis: int | None = None, dtype: Any = None) -> Any:
    return accumulate(np.where(np.isnan(a), np.array(neutral, a.dtype), a), axis, dtype)


def _check_axis(array: Any, axis: int) -> int:
    if array.shape == ():
        raise OpTypeError("a scalar cannot be accumulated")
    return normalize_axis_index(axis, rank_of(array))


def _accumulate_by_doubling(ufunc: np.ufunc, array: Any, axis: int = 0) -> Any:
    """Each pass doubles the number of elements that a result covers, so the number of ops is logarithmic."""
    axis = _check_axis(array, axis)
    for exponent in range(max(known_size(array, axis, "accumulate") - 1, 0).bit_length()):
        reach = 2**exponent
        combined = ufunc(along(axis, array, slice(-reach)), along(axis, array, slice(reach, None)))
        array = concatenate([along(axis, array, slice(reach)), combined], axis)
    return array


@implements("logaddexp.accumulate")
def accumulate_log_sum_exp(array: Any, axis: int = 0) -> Any:
    array = as_type(array, np.logaddexp.resolve_dtypes((array.dtype, array.dtype, None))[0])
    return raw.CumulativeLogsumexp(array, _check_axis(array, axis))


@implements("add.reduceat")
def add_segments(array: Any, indices: Any, axis: int = 0, dtype: Any = None) -> Any:
    rows, starts = moveaxis(as_summable(array, dtype), _check_axis(array, axis), 0), as_known(indices, "add.reduceat")
    starts, length = np.asarray(starts, np.intp), known_size(rows, 0, "add.reduceat")
    if ((starts < 0) | (starts >= length)).any():
        raise OpIndexError(f"the indices of np.add.reduceat must lie in an axis of size {length}, got {indices}")
    sizes = np.maximum(np.diff(starts, append=length), 1)  # An index that does not increase picks a single row.
    segments = np.repeat(np.arange(len(starts)), sizes)
    members = np.arange(len(segments)) + (starts - (np.cumsum(sizes) - sizes))[segments]
    return moveaxis(raw.UnsortedSegmentSum(take(rows, members, 0), segments, len(starts)), 0, axis)


@implements("apply_over_axes")
def apply_over_axes(func: Callable[..., Any], a: Any, axes: Any) -> Any:
    for axis in np.atleast_1d(axes).tolist():
        result = func(a, axis + a.ndim * (axis < 0))
        if result.ndim not in (a.ndim, a.ndim - 1):
            raise OpValueError(f"the function may drop only its axis, but made shape {result.shape} of {a.shape}")
        a = result if result.ndim == a.ndim else np.expand_dims(result, axis)
    return a


implement_all(
    {
        "cumsum": functools.partial(_accumulate, raw.Cumsum),
        "cumprod": functools.partial(_accumulate, raw.Cumprod),
        "add.accumulate": functools.partial(_accumulate_by_ufunc, raw.Cumsum),
        "multiply.accumulate": functools.partial(_accumulate_by_ufunc, raw.Cumprod),
        "cumulative_sum": functools.partial(_accumulate_with_initial, np.cumsum, 0),
        "cumulative_prod": functools.partial(_accumulate_with_initial, np.cumprod, 1),
        "nancumsum": functools.partial(_accumulate_numbers, np.cumsum, 0),
        "nancumprod": functools.partial(_accumulate_numbers, np.cumprod, 1),
        "maximum.accumulate": functools.partial(_accumulate_by_doubling, np.maximum),
        "minimum.accumulate": functools.partial(_accumulate_by_doubling, np.minimum),
    }
)
