"""Rounding floats to evenly spaced levels, and back.

The arithmetic keeps TensorFlow's order and precision: the last bit decides the level of a value near a boundary.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.core.dtypes import Array, DType, limits
from opwright.kernels.math.reductions import value_range
from opwright.kernels.shared.masks import all_true


def _align_bound(bound: Array, x: Array, axis: int) -> Any:
    """Shape one end of a range to broadcast against `x`. An axis of -1 means one range for the whole array."""
    return bound.ravel()[0] if axis == -1 else bound.reshape(-1, *[1] * (x.ndim - axis - 1))


def _check_order(low: Any, high: Any) -> None:
    if not all_true(low <= high):
        raise ValueError(f"a range must not end below its start, got {np.ravel(low)} to {np.ravel(high)}")


def round_half_away(x: Any) -> Any:
    whole = np.trunc(x)
    return whole + np.trunc(2 * (x - whole))


def round_half_up(x: Any) -> Any:
    whole = np.floor(x)
    return whole + (x - whole >= 0.5).astype(x.dtype)


_ROUNDINGS: dict[str, Any] = {
    "HALF_TO_EVEN": np.rint,
    "HALF_UP": round_half_up,
    "HALF_AWAY_FROM_ZERO": round_half_away,
}


def mask_gradient(gradients: Array, x: Array, low: Array, high: Array, axis: int) -> Any:
    if axis != -1:
        low, high = _align_bound(low, x, axis), _align_bound(high, x, axis)
    return gradients * ((x >= low) & (x <= high))


def _find_scale(level: float, end: Any) -> Any:
    """Return the largest factor that keeps one end of a range within the level at that end."""
    unlimited, factor = limits(end.dtype).max, level / end
    return np.where((level * end > 0) & (factor <= unlimited), factor, unlimited)


def quantize_and_dequantize(
    x: Array,
    low: Any,
    high: Any,
    signed: bool,
    num_bits: int,
    range_given: bool,
    round_mode: str,
    narrow_range: bool,
    axis: int,
) -> Any:
    if range_given:
        low, high = _align_bound(low, x, axis), _align_bound(high, x, axis)
        _check_order(low, high)
    elif x.size:
        others = None if axis == -1 else tuple(other for other in range(x.ndim) if other != axis)
        low, high = np.fmin.reduce(x, others), np.fmax.reduce(x, others)
        if others is not None:
            low, high = _align_bound(low, x, axis), _align_bound(high, x, axis)
    else:
        return x
    last = 2 ** (num_bits - signed) - 1
    first = narrow_range - last - 1 if signed else 0
    from_low, from_high = _find_scale(float(first), low), _find_scale(float(last), high)
    low_decides = from_low < from_high
    step = np.where(low_decides, low / float(first), high / float(last))
    if range_given:
        low, high = np.where(low_decides, low, first * step), np.where(low_decides, last * step, high)
        x = x.clip(low, np.fmax(high, low))
    result = _ROUNDINGS[round_mode](x * np.minimum(from_low, from_high))
    result *= step
    return result


def quantize(
    x: Array,
    min_range: Array,
    max_range: Array,
    dtype: DType,
    mode: str,
    round_mode: str,
    narrow_range: bool,
    axis: int,
    least_width: float,
) -> tuple[Any, Any, Any]:
    low, high = _align_bound(min_range, x, axis), _align_bound(max_range, x, axis)
    _check_order(low, high)
    width = np.maximum(np.maximum(abs(low), abs(high)), 1) * least_width
    low = np.minimum(low, 0)
    high = np.maximum(np.maximum(low + width, high), 0)
    first, last = value_range(dtype)
    if mode == "SCALED":
        scale = np.minimum(_find_scale(float(first + narrow_range), low), _find_scale(float(last), high))
        low, high = (first + narrow_range) / scale, last / scale
        levels = _ROUNDINGS[round_mode](x.clip(low, high) * scale)
    else:
        scale = np.where(high == low, np.float32(0), np.float32((last - first) / np.float64(high - low)))
        if mode == "MIN_FIRST":
            near = x.clip(2 * low - high, 2 * high - low)  # This keeps the product below from overflowing.
            levels = round_half_away(near * scale) - (round_half_away(low * scale) - first)
        else:
            steps = (x.clip(low, high) - low) * scale
            levels = round_half_away(steps + first) if first else np.floor(steps + 0.5)
    if dtype.itemsize == 4:  # A float32 cannot hold the last level exactly.
        levels = levels.astype(np.float64)
    levels = np.minimum(np.fmax(levels, first), last)  # `fmax` gives NaN the first level.
    return (
        (levels.astype(dtype), low[()], high[()]) if axis == -1 else (levels.astype(dtype), low.ravel(), high.ravel())
    )


def dequantize(levels: Array, min_range: Array, max_range: Array, mode: str, narrow_range: bool, axis: int) -> Array:
    low, high = _align_bound(min_range, levels, axis), _align_bound(max_range, levels, axis)
    first, last = value_range(levels.dtype)
    result = levels.astype(np.float32)
    if mode == "SCALED":
        result *= np.maximum(low / (first + narrow_range), high / last) if first else high / last
        return result
    step = (high - low) / (last - first)
    if mode == "MIN_FIRST":
        result *= step
        result += np.where(step == 0, low, round_half_away(low / step) * step) - first * step
    else:
        result -= first
        result *= step
        result += low
    return result
