"""Sums and products of 8-bit levels, which give 32-bit levels."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from opwright.core.dtypes import Array
from opwright.kernels.quantized.ranges import INT32, UINT8, Range, convert_levels

Quantized = tuple[Array, Any, Any]
"""Levels, and the two ends of their range."""


def multiply_levels(multiply: Callable[[Array, Array], Array], x: Quantized, y: Quantized, terms: int) -> Quantized:
    """Apply a bilinear function, each of whose results adds up `terms` products, to the distances from zero's level.

    It is given floats, because BLAS multiplies no integers, and they are wide enough for every sum to be exact.
    """
    ranges = [Range.of(UINT8, low, high) for _, low, high in (x, y)]
    x_zero, y_zero = (each.find_level(0) for each in ranges)
    largest = terms * max(abs(x_zero), abs(255 - x_zero)) * max(abs(y_zero), abs(255 - y_zero))
    dtype = np.float32 if largest <= 2**24 else np.float64
    sums = np.asarray(multiply(np.subtract(x[0], x_zero, dtype=dtype), np.subtract(y[0], y_zero, dtype=dtype)))
    if largest >= 2**31:
        sums = np.clip(sums, -(2**31), 2**31 - 1)
    x_step, y_step = ((each.high - each.low) / np.float32(255) for each in ranges)
    end = x_step * y_step * np.float32(2**31)
    return sums.astype(INT32), -end, end


def _find_sum_range(x: Range, y: Range, spare_bits: int) -> Range:
    end = max(-x.low, x.high, -y.low, y.high) * np.float32(2**spare_bits)
    return Range.of(INT32, -end, end)


def add_bias(x: Quantized, bias: Quantized) -> Quantized:
    x_range, bias_range = Range.of(UINT8, *x[1:]), Range.of(UINT8, *bias[1:])
    total = _find_sum_range(x_range, bias_range, spare_bits=17)
    shifts = convert_levels(bias[0], bias_range, total) + np.int32(total.find_nearest_level(0))
    return convert_levels(x[0], x_range, total) + shifts, total.low, total.high


def add_elements(x: Quantized, y: Quantized) -> Quantized:
    x_range, y_range = Range.of(UINT8, *x[1:]), Range.of(UINT8, *y[1:])
    total = _find_sum_range(x_range, y_range, spare_bits=14)
    # TensorFlow converts one operand exactly if it is a single value, and otherwise by a whole step for each level.
    x_is_single = x[0].size == 1
    y_is_single = y[0].size == 1 and not x_is_single
    sums = _widen_levels(x[0], x_range, total, x_is_single) + _widen_levels(y[0], y_range, total, y_is_single)
    return sums, total.low, total.high


def _widen_levels(levels: Array, source: Range, target: Range, is_single: bool) -> Any:
    if is_single:
        return np.full(levels.shape, target.find_nearest_level(source.find_value(levels.item())), INT32)
    first, second = (target.find_level(source.find_value(level)) for level in (0, 1))
    return levels * np.int32(second - first) + np.int32(first)
