"""Reductions of the rows that share a segment id."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from opwright.core.dtypes import Array, DType, limits, widened
from opwright.core.shapes import check_size
from opwright.kernels.array.scattering import scatter_rows
from opwright.kernels.math.reductions import SHORT_SUM, accumulator_dtype, integer_mean
from opwright.kernels.shared.caching import cache_by_shape
from opwright.kernels.shared.indices import find_bounds, is_sorted
from opwright.kernels.shared.masks import is_finite

Reduction: TypeAlias = Callable[[Array, Array, tuple[int, ...]], Array]
"""A function of rows, a valid segment id for each, and the shape of the result, which has a row for each segment."""


def _combine_rows(ufunc: np.ufunc, start: Any, rows: Array, ids: Array, shape: tuple[int, ...]) -> Array:
    result = np.empty(shape, rows.dtype)
    result.fill(start)
    scatter_rows(result, ids, rows, ufunc)
    return result


def sum_segments(rows: Array, ids: Array, shape: tuple[int, ...]) -> Array:
    if len(ids) > SHORT_SUM and rows.dtype.char in "fF":  # So many terms would lose digits in single precision.
        return _combine_rows(np.add, 0, rows.astype(accumulator_dtype(rows.dtype)), ids, shape).astype(rows.dtype)
    return _combine_rows(np.add, 0, rows, ids, shape)


def multiply_segments(rows: Array, ids: Array, shape: tuple[int, ...]) -> Array:
    return _combine_rows(np.multiply, 1, rows, ids, shape)


def _find_extremes(ufunc: np.ufunc, empty: Any, rows: Array, ids: Array, shape: tuple[int, ...]) -> Array:
    """Take the maximum or minimum of each segment, and give `empty` to a segment without rows."""
    rows = rows.astype(widened(rows.dtype), copy=False)
    result = np.empty(shape, rows.dtype)
    result.fill(empty)
    result[ids] = rows  # Each segment starts from one of its own rows, so `empty` takes no part.
    scatter_rows(result, ids, rows, ufunc)
    return result


def maximum_or_zero(rows: Array, ids: Array, shape: tuple[int, ...]) -> Array:
    return _find_extremes(np.maximum, 0, rows, ids, shape)


def minimum_or_zero(rows: Array, ids: Array, shape: tuple[int, ...]) -> Array:
    return _find_extremes(np.minimum, 0, rows, ids, shape)


def maximum(rows: Array, ids: Array, shape: tuple[int, ...]) -> Array:
    return _find_extremes(np.maximum, limits(rows.dtype).min, rows, ids, shape)


def minimum(rows: Array, ids: Array, shape: tuple[int, ...]) -> Array:
    return _find_extremes(np.minimum, limits(rows.dtype).max, rows, ids, shape)


def count_segment_rows(ids: Array, like: Array) -> Any:
    """Count the rows of each segment, but at least one, in a shape and dtype that can divide `like`."""
    sizes = np.maximum(np.bincount(ids, minlength=len(like)), 1)
    return sizes.astype(like.dtype).reshape(-1, *[1] * (like.ndim - 1))


def average_segments(rows: Array, ids: Array, shape: tuple[int, ...]) -> Any:
    if rows.dtype.kind in "iu":
        wide = accumulator_dtype(rows.dtype)
        sizes = count_segment_rows(ids, np.broadcast_to(wide.type(0), shape))
        return integer_mean(
            rows, lambda terms: sum_segments(terms.astype(wide, copy=False), ids, shape), sizes[ids], sizes
        )
    totals = sum_segments(rows, ids, shape)
    sizes = count_segment_rows(ids, totals)
    if is_finite(totals):
        return totals / sizes
    # The sum may have overflowed where the mean does not.
    return np.where(np.isfinite(totals), totals / sizes, sum_segments(rows / sizes[ids], ids, shape))


@cache_by_shape
def check_result_shape(count: int, data: tuple[int, ...], leading: int, dtype: DType) -> tuple[int, ...]:
    shape = (count, *data[leading:])
    check_size(shape, dtype)
    return shape


def _apply_reduction(reduction: Reduction, rows: Array, ids: Array, shape: tuple[int, ...]) -> Array:
    # An empty result may have more segments than there is memory to count, so the reduction is skipped.
    return np.empty(shape, rows.dtype) if 0 in shape else reduction(rows, ids, shape)


def reduce_unsorted(reduction: Reduction, data: Array, segment_ids: Array, num_segments: Array) -> Array:
    count, ids = num_segments.item(), segment_ids.ravel()
    shape = check_result_shape(count, data.shape, segment_ids.ndim, data.dtype)
    rows = data if segment_ids.ndim == 1 else data.reshape(ids.size, *shape[1:])
    least, greatest = find_bounds(ids)
    if greatest >= count:
        raise IndexError(f"segment ids must be less than {count}, got {greatest}")
    if least < 0:
        (kept,) = (ids >= 0).nonzero()
        rows, ids = rows.take(kept, 0), ids[kept]
    return _apply_reduction(reduction, rows, ids, shape)


def reduce_sorted(reduction: Reduction, rows: Array, ids: Array, num_segments: Array | None = None) -> Array:
    if not is_sorted(ids):
        raise ValueError("segment ids must be sorted")
    first, last = (ids.item(0), ids.item(-1)) if ids.size else (0, -1)
    count = last + 1 if num_segments is None else num_segments.item()
    if first < 0:
        raise IndexError(f"segment ids must not be negative, got {first}")
    if last >= count:
        raise IndexError(f"segment ids must be less than {count}, got {last}")
    shape = check_result_shape(count, rows.shape, 1, rows.dtype)
    return _apply_reduction(reduction, rows, ids, shape)
