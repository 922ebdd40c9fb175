"""Counting values into bins."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from opwright.core.dtypes import Array
from opwright.core.shapes import check_size
from opwright.kernels.math.segments import sum_segments
from opwright.kernels.shared.indices import find_bounds
from opwright.kernels.shared.masks import any_true


def bincount(values: Array, size: int, weights: Array, binary: bool = False) -> Any:
    """Count each row of a matrix into its own row of bins, and a vector or scalar into a single row."""
    if values.ndim < 2:
        return count_into_bins(values, None, (size,), weights, binary)
    return count_into_bins(values, np.arange(len(values))[:, None], (len(values), size), weights, binary)


def count_into_bins(values: Array, rows: Array | None, shape: tuple[int, ...], weights: Array, binary: bool) -> Any:
    """Count `values` into bins of this shape. If that is a matrix, `rows` gives the row that each value counts in."""
    check_size(shape, weights.dtype)
    size, (least, greatest) = shape[-1], find_bounds(values)
    if least < 0:
        raise IndexError(f"values must not be negative, got {least}")
    bins = (values if rows is None else rows * size + values).ravel()
    kept = values.ravel() < size if greatest >= size else slice(None)
    if weights.size and not binary:
        return sum_segments(weights.ravel()[kept], bins[kept], (math.prod(shape),)).reshape(shape)
    counts = np.bincount(bins[kept], minlength=math.prod(shape)).reshape(shape)
    return counts.astype(bool) if binary else counts


def histogram(values: Array, value_range: Array, nbins: int) -> Any:
    low, high = value_range.tolist()
    if not -math.inf < low < high < math.inf:
        raise ValueError(f"the range must be finite and rise, got {low} to {high}")
    check_size((nbins,), np.dtype(np.intp))
    if values.dtype.kind == "i" and max(-low, high) > 2**53:  # As floats, neighbours would round to one number.
        values = np.maximum(values, low).astype(np.uint64) - np.uint64(low % 2**64)
        low, high = 0, high - low
    bins = (values.ravel().astype(np.float64) - float(low)) / (high / nbins - low / nbins)
    if any_true(np.isnan(bins)):
        raise ValueError("NaN belongs in no bin")
    return np.bincount(bins.clip(0, nbins - 1).astype(np.intp), minlength=nbins)
