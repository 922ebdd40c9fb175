"""Segment reductions of rows that are first picked out by index."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.core.dtypes import Array
from opwright.kernels.math.segments import (
    average_segments,
    check_result_shape,
    count_segment_rows,
    reduce_sorted,
    sum_segments,
)
from opwright.kernels.shared.indices import check_indices


def _take_rows(data: Array, indices: Array) -> Array:
    check_indices(indices, len(data))
    return data[indices]


def sum_rows(data: Array, indices: Array, ids: Array, num_segments: Array | None = None) -> Array:
    return reduce_sorted(sum_segments, _take_rows(data, indices), ids, num_segments)


def average_rows(data: Array, indices: Array, ids: Array, num_segments: Array | None = None) -> Array:
    return reduce_sorted(average_segments, _take_rows(data, indices), ids, num_segments)


def sum_rows_over_root(data: Array, indices: Array, ids: Array, num_segments: Array | None = None) -> Array:
    return reduce_sorted(_sum_over_root_of_size, _take_rows(data, indices), ids, num_segments)


def _sum_over_root_of_size(rows: Array, ids: Array, shape: tuple[int, ...]) -> Any:
    totals = sum_segments(rows, ids, shape)
    return totals / np.sqrt(count_segment_rows(ids, totals))


def spread_to_rows(grad: Array, indices: Array, ids: Array, rows: Array, power: float) -> Array:
    """Transpose a sparse segment sum that was divided by each segment's size to the `power` 0, 0.5 or 1."""
    shape = check_result_shape(rows.item(), grad.shape, 1, grad.dtype)
    check_indices(indices, shape[0])
    check_indices(ids, len(grad), "segment_ids")
    if 0 in shape:
        return np.empty(shape, grad.dtype)
    if power:
        sizes = count_segment_rows(ids, grad)
        grad = grad / (sizes if power == 1 else np.sqrt(sizes))
    return sum_segments(grad.take(ids, 0), indices, shape)
