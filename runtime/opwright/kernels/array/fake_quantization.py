"""Rounding floats to the levels that they would have if quantized, for training.

As in `quantization`, the arithmetic keeps TensorFlow's order and precision.
"""

from __future__ import annotations

import functools
from typing import Any, NamedTuple

import numpy as np

from opwright.core.dtypes import Array
from opwright.kernels.array.quantization import round_half_up
from opwright.kernels.shared.masks import any_true


class _Levels(NamedTuple):
    """The levels of a range that has been nudged, which is to say moved so that zero is one of them."""

    low: Any
    high: Any
    step: Any
    per_unit: Any
    """The inverse of `step`."""
    below_zero: Any
    """How many levels are negative."""
    is_unset: Any
    """Whether both ends were zero, as they are before training has seen any data."""


def _compute_levels(low: Any, high: Any, num_bits: int, narrow_range: bool) -> _Levels:
    first, last = np.float32(narrow_range), np.float32(2**num_bits - 1)
    is_unset = (low == 0) & (high == 0)
    if any_true((low >= high) & ~is_unset):
        raise ValueError(f"min must be less than max, unless both are zero; got {low} and {high}")
    step, per_unit = (high - low) / (last - first), (last - first) / (high - low + is_unset)
    zero = round_half_up(np.minimum(np.maximum(first - low / (step + is_unset), first), last))
    low, high = (first - zero) * step, (last - zero) * step
    return _Levels(low, high, step, per_unit, np.floor(0.5 - low * per_unit), is_unset)


@functools.lru_cache(maxsize=64)
def _look_up_levels(low: bytes, high: bytes, shape: tuple[int, ...], num_bits: int, narrow_range: bool) -> _Levels:
    start, stop = (np.frombuffer(end, np.float32).reshape(shape) for end in (low, high))
    return _Levels(*map(np.asarray, _compute_levels(start, stop, num_bits, narrow_range)))


def _nudge_range(low: Any, high: Any, num_bits: int, narrow_range: bool) -> _Levels:
    """Find the levels of a range. A model repeats its ranges, and a small call takes three times as long uncached."""
    low, high = np.asarray(low, np.float32), np.asarray(high, np.float32)
    return _look_up_levels(low.tobytes(), high.tobytes(), low.shape, num_bits, narrow_range)


def quantize(x: Array, low: Any, high: Any, num_bits: int, narrow_range: bool, divide: bool = False) -> Any:
    """Round `x` to the levels. TensorFlow divides by the step in one op and multiplies by its inverse in others."""
    levels = _nudge_range(low, high, num_bits, narrow_range)
    offsets = x.clip(levels.low, levels.high) - levels.low
    steps = offsets / levels.step if divide and levels.step else offsets * levels.per_unit
    return np.floor(steps - levels.below_zero + 0.5) * levels.step


def _find_gradient_limits(low: Any, high: Any, num_bits: int, narrow_range: bool) -> tuple[Any, Any]:
    """Return the two ends between which the gradient passes. An unset range lets all of it pass."""
    levels = _nudge_range(low, high, num_bits, narrow_range)
    if not any_true(levels.is_unset):
        return levels.low, levels.high
    return np.where(levels.is_unset, -np.inf, levels.low), np.where(levels.is_unset, np.inf, levels.high)


def mask_gradient(gradients: Array, x: Array, low: Any, high: Any, num_bits: int, narrow_range: bool) -> Any:
    least, most = _find_gradient_limits(low, high, num_bits, narrow_range)
    return gradients * ((x >= least) & (x <= most))


def route_gradient(
    gradients: Array, x: Array, low: Array, high: Array, num_bits: int, narrow_range: bool
) -> tuple[Any, Any, Any]:
    """Send each element of `gradients` to `x`, `low` or `high`, as `x` lies inside, below or above the range."""
    axes = tuple(range(x.ndim - low.ndim))
    least, most = _find_gradient_limits(low, high, num_bits, narrow_range)
    of_low = np.add.reduce(gradients * (x < least), axes, np.float64)
    of_high = np.add.reduce(gradients * (x > most), axes, np.float64)
    return gradients * ((x >= least) & (x <= most)), of_low.astype(x.dtype), of_high.astype(x.dtype)
