"""Counting values into bins."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from opwright.core.dtypes import Array
from opwright.core.shapes import check_size
from opwright.kernels.math.segments import total
from opwright.kernels.shared import direct
from opwright.kernels.shared.constants import operands
from opwright.kernels.shared.indices import bounds, spreading
from opwright.kernels.shared.masks import has_nan

_COUNTS = np.dtype(np.intp)


def bincount(values: Array, size: int, weights: Array, binary: bool = False) -> Any:
    """A row of bins for each row of a matrix, and otherwise one for all the values."""
    if values.ndim < 2:
        return counted(values, None, (size,), weights, binary)
    return counted(values, np.arange(len(values))[spreading(values.shape, 0)], (len(values), size), weights, binary)


def counted(values: Array, rows: Array | None, shape: tuple[int, ...], weights: Array, binary: bool) -> Any:
    """Bins of this shape. `rows` says in which of its rows each value counts, if it has rows."""
    check_size(shape, weights.dtype)
    size, (least, greatest) = shape[-1], bounds(values)
    if least < 0:
        raise IndexError(f"values must not be negative, got {least}")
    bins = (values if rows is None else rows * np.array(size) + values).ravel()
    kept = values.ravel() < np.array(size, values.dtype) if greatest >= size else slice(None)
    if weights.size and not binary:
        return total(weights.ravel()[kept], bins[kept], (math.prod(shape),)).reshape(shape)
    counts = direct.bincount(bins[kept], None, math.prod(shape)).reshape(shape)
    return counts.astype(bool) if binary else counts


def histogram(values: Array, value_range: Array, nbins: int) -> Any:
    low, high = value_range.tolist()
    if not -math.inf < low < high < math.inf:
        raise ValueError(f"the range must be finite and rise, got {low} to {high}")
    check_size((nbins,), _COUNTS)
    if values.dtype.kind == "i" and max(-low, high) > 2**53:  # as floats, close neighbours would be one number
        values = np.maximum(values, low).astype(np.uint64) - np.uint64(low % 2**64)
        low, high = 0, high - low
    places = values.ravel().astype(np.float64)
    places -= np.array(float(low))
    places /= np.array(high / nbins - low / nbins)
    if has_nan(places):
        raise ValueError("NaN belongs in no bin")
    direct.clip(places, *operands(places.dtype, 0, nbins - 1), places)
    return direct.bincount(places.astype(_COUNTS), None, nbins)
