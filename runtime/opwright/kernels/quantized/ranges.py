"""Levels that stand for the floats in a range, and moving them to another range.

Levels are spread as `QuantizeV2` spreads them in the mode `MIN_FIRST`. TensorFlow converts single values in float64
and whole arrays in float32 or fixed point. Each is followed here, because the last bit can decide a level.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from opwright.core.dtypes import Array, DType
from opwright.kernels.array.quantization import round_half_away

UINT8, INT32 = np.dtype(np.uint8), np.dtype(np.int32)
_FRACTION_BITS = 16
_LARGEST_INT32_IN_FLOAT32 = 2**31 - 128


class Range(NamedTuple):
    """The floats that the lowest and the highest level of a dtype stand for."""

    dtype: DType
    low: np.float32
    high: np.float32

    @staticmethod
    def of(dtype: DType, low: Any, high: Any) -> Range:
        low, high = (np.float32(np.asarray(end).item()) for end in (low, high))
        if not (low <= high and np.isfinite(high - low)):
            raise ValueError(f"a range must be finite and must not end below its start, got {low} to {high}")
        return Range(dtype, low, high)

    @property
    def first(self) -> int:
        return int(np.iinfo(self.dtype).min)

    @property
    def intervals(self) -> int:
        return (1 << 8 * self.dtype.itemsize) - 1

    @property
    def _padded_width(self) -> float:
        """The width with one step more, so that each level has an equal share."""
        return float(self.high - self.low) * ((self.intervals + 1) / self.intervals)

    def find_level(self, value: Any) -> int:
        """Return the level of one float, even if the dtype does not reach it."""
        if self.low == self.high:
            return self.first
        scale = (self.intervals + 1) / self._padded_width
        return int(round_half_away(float(value) * scale) - round_half_away(float(self.low) * scale)) + self.first

    def find_nearest_level(self, value: Any) -> int:
        return min(max(self.find_level(value), self.first), self.first + self.intervals)

    def find_value(self, level: int) -> np.float32:
        if self.low == self.high:
            return self.low
        step = self._padded_width / (self.intervals + 1)
        start = round_half_away(self.low / np.float32(step)) * np.float32(step)
        return np.float32(float(start) + (level - self.first) * step)

    def dequantize(self, levels: Array) -> Any:
        step = np.float32(float(self.high - self.low) / self.intervals)
        start = round_half_away(self.low / step) * step if step else self.low
        return (start - np.float32(self.first) * step) + levels.astype(np.float32) * step

    def quantize(self, values: Array) -> Array:
        scale = np.float32(self.intervals / float(self.high - self.low) if self.high > self.low else 0)
        levels = round_half_away(values * scale) - (round_half_away(self.low * scale) - np.float32(self.first))
        last = min(self.first + self.intervals, _LARGEST_INT32_IN_FLOAT32)
        return np.asarray(np.clip(levels, self.first, last), self.dtype)


def convert_levels(levels: Array, source: Range, target: Range) -> Array:
    """Return the levels in `target` of the floats that `levels` stand for in `source`."""
    return target.quantize(source.dequantize(levels))


def requantize(levels: Array, low: Array, high: Array, new_low: Any, new_high: Any) -> tuple[Array, Any, Any]:
    """Convert levels from 32 bits to 8, in fixed point."""
    source, target = Range.of(INT32, low, high), Range.of(UINT8, new_low, new_high)
    if target.low > 0:
        raise ValueError(f"the requested range must start at or below zero, got {target.low}")
    width, one = float(target.high - target.low), 1 << _FRACTION_BITS
    if not width:
        return np.zeros(levels.shape, UINT8), target.low, target.high
    scale = int(255.0 * one * float(source.high - source.low) / width)
    middle = (source.low + source.high) / 2 * np.float32(255 / width) * one
    offset = int(middle) - int(round_half_away(one * (float(target.low) * 255) / width)) + one // 2
    # The product can pass 64 bits where the level is far outside the new range, so the scale is applied in two parts.
    upper, lower = divmod(min(scale, 2**62), 2**32)
    wide = levels.astype(np.int64)
    fixed = (wide * lower >> 32) + wide * upper + min(max(offset, -(2**62)), 2**62)
    return np.asarray(np.clip(fixed >> _FRACTION_BITS, 0, 255), UINT8), target.low, target.high


def find_used_range(levels: Array, low: Array, high: Array) -> tuple[Any, Any]:
    """Return the range from the least value, or zero if that is less, to the greatest."""
    source = Range.of(levels.dtype, low, high)
    if not levels.size:
        return np.float32(0), np.float32(0)
    return min(source.find_value(int(levels.min())), np.float32(0)), source.find_value(int(levels.max()))


def unify_ranges(
    arrays: Sequence[Array], lows: Sequence[Array], highs: Sequence[Array]
) -> tuple[list[Array], Any, Any]:
    """Move the arrays to the least range that holds zero and all of theirs, which for qint32 is symmetric."""
    sources = [Range.of(array.dtype, *ends) for array, *ends in zip(arrays, lows, highs, strict=True)]
    low, high = min(np.float32(0), *(each.low for each in sources)), max(each.high for each in sources)
    if sources[0].first < 0:
        low, high = min(low, -high), max(high, -low)
    target = Range.of(arrays[0].dtype, low, high)
    converted = [
        array if source == target else convert_levels(array, source, target)
        for array, source in zip(arrays, sources, strict=True)
    ]
    return converted, target.low, target.high
