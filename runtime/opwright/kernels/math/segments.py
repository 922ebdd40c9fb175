"""Reductions of the rows that share a segment id: sorted, unsorted, or picked out by index."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from opwright.core.dtypes import Array, DType, limits, widened
from opwright.core.shapes import check_size
from opwright.kernels.array.scattering import scatter_rows
from opwright.kernels.array.shapes import remembered
from opwright.kernels.math.reductions import SHORT_SUM, accumulator, extremes, integer_mean, is_finite
from opwright.kernels.shared import direct
from opwright.kernels.shared.constants import ONE, ZERO
from opwright.kernels.shared.indices import bounds, check_indices, is_sorted, spreading

Reduction: TypeAlias = Callable[[Array, Array, tuple[int, ...]], Array]
"""Takes rows, a valid id for each, and the shape of the result: a row for each segment."""

_FEW = 64
_WORTH_SCIPY = 2**17
_WORTH_A_CALL = 2048
_LONG_RUN = 8
_NARROW_ROW = 16


def _has_long_runs(rows: Array, ids: Array, count: int) -> bool:
    return len(ids) >= _LONG_RUN * count and (rows[0].size < _NARROW_ROW or count < _FEW) and is_sorted(ids)


def _method(rows: Array, ids: Array, count: int) -> Callable[..., Array] | None:
    """A way to reduce sorted rows that is quicker than scattering them, if there is one."""
    if rows.size <= SHORT_SUM:
        return None
    if _has_long_runs(rows, ids, count):
        return _by_runs
    is_wide = rows[0].size >= _NARROW_ROW and rows.flags.c_contiguous
    return _by_ranks if is_wide and is_sorted(ids) and np.bincount(ids).max() * _WORTH_A_CALL <= rows.size else None


def _by_ranks(ufunc: np.ufunc, empty: Any, rows: Array, ids: Array, shape: tuple[int, ...]) -> Array:
    """The first rows of all segments at once, then the second. With the longest first, those left are a prefix."""
    sizes = np.bincount(ids, None, shape[0])
    order = (-sizes).argsort()
    starts = (sizes.cumsum() - sizes)[order]
    filled, *longer = shape[0] - np.bincount(sizes).cumsum()[:-1]  # how many have a first row, a second, and so on
    reduced = rows.take(starts[:filled], 0)
    for rank, left in enumerate(longer, 1):
        ufunc(reduced[:left], rows.take(starts[:left] + rank, 0), out=reduced[:left])
    result = np.full(shape, empty, rows.dtype)
    result[order[:filled]] = reduced
    return result


def _by_runs(ufunc: np.ufunc, empty: Any, rows: Array, ids: Array, shape: tuple[int, ...]) -> Array:
    result = np.full(shape, empty, rows.dtype)
    starts = np.flatnonzero(np.concatenate(([True], ids[1:] != ids[:-1])))
    result[ids[starts]] = ufunc.reduceat(rows, starts, 0, rows.dtype)
    return result


def _combined(ufunc: np.ufunc, start: Any, rows: Array, ids: Array, shape: tuple[int, ...]) -> Array:
    result = np.zeros(shape, rows.dtype)
    if start:
        result.fill(start)
    scatter_rows(result, ids, rows, ufunc)
    return result


def total(rows: Array, ids: Array, shape: tuple[int, ...]) -> Array:
    if rows.size <= SHORT_SUM:
        return _combined(np.add, 0, rows, ids, shape)
    if rows.size < _NARROW_ROW * len(ids) and _has_long_runs(rows, ids, shape[0]):
        return _by_runs(np.add, 0, rows, ids, shape)
    if len(ids) > SHORT_SUM and rows.dtype.char in "fF":
        if rows.ndim == 1 and rows.dtype.kind == "f":
            return np.bincount(ids, rows, shape[0]).astype(rows.dtype)
        if np.bincount(ids).max() > SHORT_SUM:
            return total(rows.astype(accumulator(rows.dtype)), ids, shape).astype(rows.dtype)
    if rows.size < _WORTH_SCIPY or rows.ndim == 1 or rows.dtype.kind != "f":
        return _combined(np.add, 0, rows, ids, shape)
    from scipy import sparse

    membership = sparse.csc_array((np.ones(len(ids), rows.dtype), ids, np.arange(len(ids) + 1)), (shape[0], len(ids)))
    return np.reshape(membership @ rows.reshape(len(ids), -1), shape)


def product(rows: Array, ids: Array, shape: tuple[int, ...]) -> Array:
    return (_method(rows, ids, shape[0]) or _combined)(np.multiply, 1, rows, ids, shape)


def _sizes(ids: Array, like: Array) -> Any:
    """How many rows each segment has, but at least one, ready to divide `like`."""
    sizes = direct.bincount(ids, None, len(like))
    return np.maximum(sizes, ONE[sizes.dtype]).astype(like.dtype)[spreading(like.shape, 0)]


def mean(rows: Array, ids: Array, shape: tuple[int, ...]) -> Any:
    if rows.dtype.kind in "iu":
        wide = accumulator(rows.dtype)
        sizes = _sizes(ids, np.broadcast_to(wide.type(0), shape))
        return integer_mean(rows, lambda terms: total(terms.astype(wide, copy=False), ids, shape), sizes[ids], sizes)
    totals = total(rows, ids, shape)
    sizes = _sizes(ids, totals)
    if is_finite(totals):
        return totals / sizes
    # The sum may have overflowed where the mean does not.
    return np.where(np.isfinite(totals), totals / sizes, total(rows / sizes[ids], ids, shape))


def root_scaled_total(rows: Array, ids: Array, shape: tuple[int, ...]) -> Any:
    totals = total(rows, ids, shape)
    return totals / np.sqrt(_sizes(ids, totals))


def _extreme(ufunc: np.ufunc, empty: Callable[[Any], Any]) -> Reduction:
    @functools.cache
    def constants(dtype: DType) -> tuple[Any, Any, DType]:
        wide = widened(dtype)
        return np.array(extremes(dtype)[ufunc is np.minimum], wide), np.array(empty(dtype), wide), wide

    def reduction(rows: Array, ids: Array, shape: tuple[int, ...]) -> Array:
        start, filler, dtype = constants(rows.dtype)
        wide = rows.astype(dtype, copy=False)
        if method := _method(rows, ids, shape[0]):
            return method(ufunc, filler, wide, ids, shape)
        result = np.empty(shape, dtype)
        result[...] = filler
        scatter_rows(result, ids if len(ids) <= _FEW else np.bincount(ids).nonzero()[0], start)
        scatter_rows(result, ids, wide, ufunc)
        return result

    return reduction


maximum_or_zero = _extreme(np.maximum, lambda _: 0)
minimum_or_zero = _extreme(np.minimum, lambda _: 0)
maximum = _extreme(np.maximum, lambda dtype: limits(dtype).min)
minimum = _extreme(np.minimum, lambda dtype: limits(dtype).max)


@remembered
def _result_shape(count: int, data: tuple[int, ...], leading: int, dtype: DType) -> tuple[int, ...]:
    shape = (count, *data[leading:])
    check_size(shape, dtype)
    return shape


def _reduced(reduction: Reduction, rows: Array, ids: Array, shape: tuple[int, ...]) -> Array:
    # An empty result may still have too many segments to tally.
    return np.empty(shape, rows.dtype) if 0 in shape else reduction(rows, ids, shape)


def unsorted(reduction: Reduction, data: Array, segment_ids: Array, num_segments: Array) -> Array:
    count, ids = num_segments.item(), segment_ids.ravel()
    shape = _result_shape(count, data.shape, segment_ids.ndim, data.dtype)
    rows = data if segment_ids.ndim == 1 else data.reshape(ids.size, *shape[1:])
    least, greatest = bounds(ids)
    if greatest >= count:
        raise IndexError(f"segment ids must be less than {count}, got {greatest}")
    if least < 0:
        (kept,) = (ids >= ZERO[ids.dtype]).nonzero()
        rows, ids = rows.take(kept, 0), ids[kept]
    return _reduced(reduction, rows, ids, shape)


def in_order(reduction: Reduction, rows: Array, ids: Array, num_segments: Array | None = None) -> Array:
    if not is_sorted(ids):
        raise ValueError("segment ids must be sorted")
    first, last = (ids.item(0), ids.item(-1)) if ids.size else (0, -1)
    count = last + 1 if num_segments is None else num_segments.item()
    if first < 0:
        raise IndexError(f"segment ids must not be negative, got {first}")
    if last >= count:
        raise IndexError(f"segment ids must be less than {count}, got {last}")
    shape = _result_shape(count, rows.shape, 1, rows.dtype)
    return _reduced(reduction, rows, ids, shape)


def picked(reduction: Reduction, data: Array, indices: Array, ids: Array, num_segments: Array | None = None) -> Array:
    check_indices(indices, len(data))
    rows = data.take(indices, 0) if data.flags.c_contiguous else data[indices]  # `take` would copy all of it first
    return in_order(reduction, rows, ids, num_segments)


def spread(grad: Array, indices: Array, ids: Array, rows: Array, power: float) -> Array:
    """The transpose of `picked`, for a total that was divided by the segment's size to the power 0, 0.5 or 1."""
    shape = _result_shape(rows.item(), grad.shape, 1, grad.dtype)
    check_indices(indices, shape[0])
    check_indices(ids, len(grad), "segment_ids")
    if 0 in shape:
        return np.empty(shape, grad.dtype)
    if power:
        sizes = _sizes(ids, grad)
        grad = grad / (sizes if power == 1 else np.sqrt(sizes))
    return total(grad.take(ids, 0), indices, shape)
