"""Rounding floats to evenly spaced levels, and back.

The arithmetic keeps TensorFlow's order and precision: the last bit decides the level of a value near a boundary.
"""

from __future__ import annotations

import functools
import math
from typing import Any, NamedTuple

import numpy as np

from opwright.core.dtypes import Array, DType
from opwright.kernels.amending import amended
from opwright.kernels.constants import HALF
from opwright.kernels.reductions import extremes

_LONG_ROW = 2**12


def _along(bound: Array, x: Array, axis: int) -> Any:
    """One end of a range, shaped to broadcast against `x`. An axis of -1 means one range for all of it."""
    return bound.reshape(())[()] if axis == -1 else bound.reshape(-1, *[1] * (x.ndim - axis - 1))


def _check_order(low: Any, high: Any) -> None:
    if np.count_nonzero(np.logical_not(low <= high)):
        raise ValueError(f"a range must not end below its start, got {np.ravel(low)} to {np.ravel(high)}")


def _clipped(x: Array, low: Any, high: Any) -> Array:
    """A new array, even for no axes, so that later steps can work in place."""
    result: Array = x.clip(low, high, out=np.empty(x.shape, x.dtype))
    return result


def _round_half_away(x: Any) -> Any:
    whole = np.trunc(x)
    fraction = x - whole
    fraction += fraction
    whole += np.trunc(fraction)
    return whole


def _round_half_up(x: Any) -> Any:
    whole = np.floor(x)
    return whole + (x - whole >= 0.5)


_ROUNDINGS: dict[str, Any] = {
    "HALF_TO_EVEN": np.rint,
    "HALF_UP": _round_half_up,
    "HALF_AWAY_FROM_ZERO": _round_half_away,
}


class _Levels(NamedTuple):
    """A range that has been moved so that zero is one of its levels."""

    low: Any
    high: Any
    step: Any
    per_unit: Any
    below_zero: Any
    is_unset: Any
    """Whether both ends were zero, as they are before training has seen any data."""


def _nudged(low: Any, high: Any, num_bits: int, narrow_range: bool) -> _Levels:
    first, last = np.float32(narrow_range), np.float32(2**num_bits - 1)
    is_unset = (low == 0) & (high == 0)
    if np.count_nonzero((low >= high) & ~is_unset):
        raise ValueError(f"min must be less than max, unless both are zero; got {low} and {high}")
    step, per_unit = (high - low) / (last - first), (last - first) / (high - low + is_unset)
    zero = _round_half_up(np.minimum(np.maximum(first - low / (step + is_unset), first), last))
    low, high = (first - zero) * step, (last - zero) * step
    return _Levels(low, high, step, per_unit, np.floor(0.5 - low * per_unit), is_unset)


@functools.lru_cache(maxsize=256)
def _nudged_scalars(low: float, high: float, num_bits: int, narrow_range: bool) -> _Levels:
    return _Levels(*map(np.asarray, _nudged(np.float32(low), np.float32(high), num_bits, narrow_range)))


def _levels(low: Any, high: Any, num_bits: int, narrow_range: bool) -> _Levels:
    if getattr(low, "ndim", 0):
        return _nudged(low, high, num_bits, narrow_range)
    return _nudged_scalars(float(low), float(high), num_bits, narrow_range)


def fake_quantize(x: Array, low: Any, high: Any, num_bits: int, narrow_range: bool, divide: bool = False) -> Array:
    levels = _levels(low, high, num_bits, narrow_range)
    rows = x
    if x.size > _LONG_ROW and np.ndim(low):  # NumPy is slow along a few channels, so several pixels make one row
        repeats = math.gcd(x.size // len(low), 1 << (_LONG_ROW // len(low)).bit_length())
        rows, levels = x.reshape(-1, repeats * len(low)), _Levels(*(np.tile(part, repeats) for part in levels))
    result = _clipped(rows, levels.low, levels.high)
    result -= levels.low
    if divide and levels.step:
        result /= levels.step
    else:
        result *= levels.per_unit
    result -= levels.below_zero
    result += HALF[x.dtype]
    np.floor(result, out=result)
    result *= levels.step
    return result.reshape(x.shape)


def _limits(low: Any, high: Any, num_bits: int, narrow_range: bool) -> tuple[Any, Any]:
    """The ends between which the gradient passes."""
    levels = _levels(low, high, num_bits, narrow_range)
    if not np.count_nonzero(levels.is_unset):
        return levels.low, levels.high
    return np.where(levels.is_unset, -np.inf, levels.low), np.where(levels.is_unset, np.inf, levels.high)


def passed(gradients: Array, x: Array, low: Any, high: Any, num_bits: int, narrow_range: bool) -> Any:
    low, high = _limits(low, high, num_bits, narrow_range)
    return gradients * ((x >= low) & (x <= high))


def fake_gradients(
    gradients: Array, x: Array, low: Array, high: Array, num_bits: int, narrow_range: bool
) -> tuple[Any, Any, Any]:
    axes = tuple(range(x.ndim - low.ndim))
    least, most = _limits(low, high, num_bits, narrow_range)
    of_low, of_high = (np.add.reduce(gradients * beyond, axes, np.float64) for beyond in (x < least, x > most))
    return gradients * ((x >= least) & (x <= most)), of_low.astype(x.dtype), of_high.astype(x.dtype)


def within_range(gradients: Array, x: Array, low: Array, high: Array, axis: int) -> Any:
    return gradients * ((x >= _along(low, x, axis)) & (x <= _along(high, x, axis)))


def _scales(first: int, last: int, low: Any, high: Any) -> tuple[Any, Any]:
    """For each end of a range, the largest factor that keeps it within the levels."""
    unlimited = np.finfo(low.dtype).max
    from_low, from_high = (
        np.where(level * end > 0, np.minimum(level / end, unlimited), unlimited)[()]
        for level, end in ((float(first), low), (float(last), high))
    )
    return from_low, from_high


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
        others = tuple(other for other in range(x.ndim) if other != axis)
        low, high = (_along(extreme.reduce(x, others), x, axis) for extreme in (np.fmin, np.fmax))
    else:
        return x
    last = 2 ** (num_bits - signed) - 1
    first = narrow_range - last - 1 if signed else 0
    from_low, from_high = _scales(first, last, low, high)
    low_decides = from_low < from_high
    step = np.where(low_decides, low / float(first), high / float(last))[()]
    if range_given:
        low, high = np.where(low_decides, low, first * step), np.where(low_decides, last * step, high)
        x = x.clip(low, np.maximum(low, high))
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
    low, high = _along(min_range, x, axis), _along(max_range, x, axis)
    _check_order(low, high)
    width = np.maximum(np.maximum(abs(low), abs(high)), 1) * least_width
    low = np.minimum(low, 0)
    high = np.maximum(np.maximum(high, low + width), 0)
    first, last = extremes(dtype)
    if mode == "SCALED":
        scale = np.minimum(*_scales(first + narrow_range, last, low, high))
        low, high = (first + narrow_range) / scale, last / scale
        levels = _ROUNDINGS[round_mode](_clipped(x, low, high) * scale)
    else:
        scale = np.where(high == low, 0, (last - first) / (high - low).astype(np.float64)).astype(np.float32)
        if mode == "MIN_FIRST":
            near = _clipped(x, 2 * low - high, 2 * high - low)  # so that nothing overflows
            levels = _round_half_away(near * scale) - (_round_half_away(low * scale) - first)
        else:
            levels = _clipped(x, low, high)
            levels -= low
            levels *= scale
            levels += first or 0.5
            levels = _round_half_away(levels) if first else np.floor(levels, out=levels)
    if dtype.itemsize == 4:  # float32 cannot hold the last level
        levels = levels.astype(np.float64)
    shape = () if axis == -1 else (-1,)
    levels = amended(levels.clip(float(first), float(last)), np.isnan(levels), lambda: first)
    return levels.astype(dtype), low.reshape(shape), high.reshape(shape)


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
        result += np.where(step == 0, low, _round_half_away(low / step) * step) - first * step
    else:
        result -= first
        result *= step
        result += low
    return result
