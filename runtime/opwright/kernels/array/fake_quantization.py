"""Rounding floats to the levels that they would have if quantized, for training.

As in `quantization`, the arithmetic keeps TensorFlow's order and precision.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from opwright.core.dtypes import Array
from opwright.kernels.array.quantization import clipped, masked, round_half_up
from opwright.kernels.shared.constants import HALF, operands
from opwright.kernels.shared.indices import spreading
from opwright.kernels.shared.masks import anywhere

_FLOAT32 = np.dtype(np.float32)
_LONG_ROW = 2**12
_MOST_REMEMBERED_CHANNELS = 2**10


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
    if anywhere((low >= high) & ~is_unset):
        raise ValueError(f"min must be less than max, unless both are zero; got {low} and {high}")
    step, per_unit = (high - low) / (last - first), (last - first) / (high - low + is_unset)
    zero = round_half_up(np.minimum(np.maximum(first - low / (step + is_unset), first), last))
    low, high = (first - zero) * step, (last - zero) * step
    return _Levels(low, high, step, per_unit, np.floor(0.5 - low * per_unit), is_unset)


@functools.lru_cache(maxsize=256)
def _remembered(low: bytes, high: bytes, shape: tuple[int, ...], num_bits: int, narrow_range: bool) -> _Levels:
    start, stop = (np.frombuffer(end, np.float32).reshape(shape) for end in (low, high))
    return _Levels(*map(np.asarray, _nudged(start, stop, num_bits, narrow_range)))


def _levels(low: Any, high: Any, num_bits: int, narrow_range: bool) -> _Levels:
    """A trained model asks for the same few on every run."""
    if type(low) is not np.ndarray:
        low, high = operands(_FLOAT32, low, high)
    if low.size > _MOST_REMEMBERED_CHANNELS:
        return _nudged(low, high, num_bits, narrow_range)
    return _remembered(low.tobytes(), high.tobytes(), low.shape, num_bits, narrow_range)


def quantize(x: Array, low: Any, high: Any, num_bits: int, narrow_range: bool, divide: bool = False) -> Array:
    levels: Sequence[Any] = _levels(low, high, num_bits, narrow_range)[:-1]
    rows = x
    if levels[0].ndim and x.size > _LONG_ROW:  # NumPy is slow along a few channels, so several pixels make one row
        repeats = math.gcd(x.size // len(low), 1 << (_LONG_ROW // len(low)).bit_length())
        rows, levels = x.reshape(-1, repeats * len(low)), [np.tile(part, repeats) for part in levels]
    elif levels[0].ndim:
        channels = spreading(x.shape, -1)
        levels = [part[channels] for part in levels]
    least, most, step, per_unit, below_zero = levels
    result = clipped(rows, least, most)
    result -= least
    if divide and step:
        result /= step
    else:
        result *= per_unit
    result -= below_zero
    result += HALF[x.dtype]
    np.floor(result, result)
    result *= step
    return result if rows is x else result.reshape(x.shape)


def _limits(x: Array, low: Any, high: Any, num_bits: int, narrow_range: bool) -> tuple[Any, Any]:
    """The ends between which the gradient passes."""
    least, most, _, _, _, is_unset = _levels(low, high, num_bits, narrow_range)
    if anywhere(is_unset):
        least, most = np.where(is_unset, -np.inf, least), np.where(is_unset, np.inf, most)
    if not least.ndim:
        return least, most
    channels = spreading(x.shape, -1)
    return least[channels], most[channels]


def passed(gradients: Array, x: Array, low: Any, high: Any, num_bits: int, narrow_range: bool) -> Any:
    least, most = _limits(x, low, high, num_bits, narrow_range)
    return masked(gradients, (x >= least) & (x <= most))


def routed(
    gradients: Array, x: Array, low: Array, high: Array, num_bits: int, narrow_range: bool
) -> tuple[Any, Any, Any]:
    axes = tuple(range(x.ndim - low.ndim))
    least, most = _limits(x, low, high, num_bits, narrow_range)
    of_low = np.add.reduce(masked(gradients, x < least), axes, np.float64)
    of_high = np.add.reduce(masked(gradients, x > most), axes, np.float64)
    return masked(gradients, (x >= least) & (x <= most)), of_low.astype(x.dtype), of_high.astype(x.dtype)
