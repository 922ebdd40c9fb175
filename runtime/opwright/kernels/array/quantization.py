"""Rounding floats to evenly spaced levels, and back.

The arithmetic keeps TensorFlow's order and precision: the last bit decides the level of a value near a boundary.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.core.dtypes import Array, DType, limits
from opwright.kernels.math.reductions import extremes
from opwright.kernels.shared import direct
from opwright.kernels.shared.constants import HALF, operands
from opwright.kernels.shared.masks import everywhere, has_nan

_ZERO, _ONE = np.float32(0), np.float32(1)


def _along(bound: Array, x: Array, axis: int) -> Any:
    """One end of a range, shaped to broadcast against `x`. An axis of -1 means one range for all of it."""
    return bound.ravel()[0] if axis == -1 else bound.reshape(-1, *[1] * (x.ndim - axis - 1))


def _where(condition: Any, chosen: Any, other: Any) -> Any:
    """For the ends of ranges, which are most often scalars. NumPy's functions would first make arrays of those."""
    if condition.ndim:
        return direct.where(condition, chosen, other)
    return chosen if condition else other


def _at_most(x: Any, limit: Any) -> Any:
    return _where(x > limit, limit, x)


def _at_least(x: Any, limit: Any) -> Any:
    return _where(x < limit, limit, x)


def _check_order(low: Any, high: Any) -> None:
    if not everywhere(low <= high):
        raise ValueError(f"a range must not end below its start, got {np.ravel(low)} to {np.ravel(high)}")


def clipped(x: Array, low: Any, high: Any) -> Array:
    """A new array, even for no axes, so that later steps can work in place."""
    return np.asarray(direct.clip(x, low, high))


def masked(x: Any, mask: Any) -> Any:
    """`x * mask`, which NumPy is slower to compute if it has to convert the mask itself."""
    return x * mask.astype(x.dtype)


def _round_half_away(x: Any) -> Any:
    whole = np.trunc(x)
    fraction = x - whole
    fraction += fraction
    whole += np.trunc(fraction)
    return whole


def round_half_up(x: Any) -> Any:
    whole = np.floor(x)
    return whole + (x - whole >= HALF[x.dtype]).astype(x.dtype)


_ROUNDINGS: dict[str, Any] = {
    "HALF_TO_EVEN": np.rint,
    "HALF_UP": round_half_up,
    "HALF_AWAY_FROM_ZERO": _round_half_away,
}


def within_range(gradients: Array, x: Array, low: Array, high: Array, axis: int) -> Any:
    if axis != -1:
        low, high = _along(low, x, axis), _along(high, x, axis)
    return masked(gradients, (x >= low) & (x <= high))


def _scale(level: float, end: Any) -> Any:
    """The largest factor that keeps one end of a range within the level at that end."""
    unlimited, factor = limits(end.dtype).max, level / end
    return _where((level * end > 0) & (factor <= unlimited), factor, unlimited)


def round_trip(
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
        low, high = _along(low, x, axis), _along(high, x, axis)
        _check_order(low, high)
    elif x.size:
        others = None if axis == -1 else tuple(other for other in range(x.ndim) if other != axis)
        low, high = np.fmin.reduce(x, others), np.fmax.reduce(x, others)
        if others is not None:
            low, high = _along(low, x, axis), _along(high, x, axis)
    else:
        return x
    last = 2 ** (num_bits - signed) - 1
    first = narrow_range - last - 1 if signed else 0
    from_low, from_high = _scale(float(first), low), _scale(float(last), high)
    low_decides = from_low < from_high
    step = _where(low_decides, low / float(first), high / float(last))
    if range_given:
        low, high = _where(low_decides, low, first * step), _where(low_decides, last * step, high)
        x = direct.clip(x, low, _at_least(high, low))
    result = _ROUNDINGS[round_mode](x * _at_most(from_low, from_high))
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
    low, high = _along(min_range, x, axis), _along(max_range, x, axis)
    _check_order(low, high)
    width = _at_least(_at_least(abs(low), abs(high)), _ONE) * least_width
    low = _at_most(low, _ZERO)
    high = _at_least(_at_least(low + width, high), _ZERO)
    first, last = extremes(dtype)
    if mode == "SCALED":
        scale = _at_most(_scale(float(first + narrow_range), low), _scale(float(last), high))
        low, high = (first + narrow_range) / scale, last / scale
        levels = _ROUNDINGS[round_mode](clipped(x, low, high) * scale)
    else:
        scale = _where(high == low, _ZERO, np.float32((last - first) / np.float64(high - low)))
        if mode == "MIN_FIRST":
            near = clipped(x, 2 * low - high, 2 * high - low)  # so that nothing overflows
            levels = _round_half_away(near * scale) - (_round_half_away(low * scale) - first)
        else:
            levels = clipped(x, low, high)
            levels -= low
            levels *= scale
            levels += first or HALF[x.dtype]
            levels = _round_half_away(levels) if first else np.floor(levels, out=levels)
    if dtype.itemsize == 4:  # float32 cannot hold the last level
        levels = levels.astype(np.float64)
    levels = clipped(levels, *operands(levels.dtype, first, last))
    if has_nan(levels):
        levels[np.isnan(levels)] = first
    return (levels.astype(dtype), low, high) if axis == -1 else (levels.astype(dtype), low.ravel(), high.ravel())


def dequantize(levels: Array, min_range: Array, max_range: Array, mode: str, narrow_range: bool, axis: int) -> Array:
    low, high = _along(min_range, levels, axis), _along(max_range, levels, axis)
    first, last = extremes(levels.dtype)
    result = levels.astype(np.float32)
    if mode == "SCALED":
        result *= np.maximum(low / (first + narrow_range), high / last) if first else high / last
        return result
    step = (high - low) / (last - first)
    if mode == "MIN_FIRST":
        result *= step
        result += _where(step == 0, low, _round_half_away(low / step) * step) - first * step
    else:
        result -= first
        result *= step
        result += low
    return result
