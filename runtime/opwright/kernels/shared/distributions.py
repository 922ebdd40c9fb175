"""Turning random words into draws from a distribution. Uniform and normal draws use the bits as TensorFlow does."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from opwright.core.dtypes import Array, DType, limits, widened
from opwright.core.shapes import check_size
from opwright.kernels.shared.complex_numbers import make_complex
from opwright.kernels.shared.masks import is_finite

Source: TypeAlias = Callable[[int], Array]
"""A function that returns the given number of random uint32 words."""

_FLOAT64 = np.dtype(np.float64)
_LONGEST_SORTED = 1024
"""Up to this many slices are shuffled by sorting random keys. Changing it would change what a seed gives."""


def _count_draws(shape: tuple[int, ...], dtype: DType) -> int:
    check_size(shape, dtype)
    return math.prod(shape)


def _draw_fractions(source: Source, count: int, dtype: DType) -> Any:
    """Draw numbers in [0, 1) that `dtype` holds exactly, so that narrowing cannot round one up to 1."""
    if dtype.itemsize == 8:
        pairs = source(2 * count).view("<u8")
        bits = pairs << 32 | pairs >> 32
    else:
        bits = source(count)
    mantissa_bits = limits(dtype).nmant
    fractions = (bits & 2**mantissa_bits - 1).astype(widened(dtype))
    fractions *= 2.0**-mantissa_bits
    return fractions


def draw_uniform(source: Source, shape: tuple[int, ...], dtype: DType) -> Any:
    return _draw_fractions(source, _count_draws(shape, dtype), dtype).reshape(shape)


def draw_integers(source: Source, shape: tuple[int, ...], minval: Array, maxval: Array) -> Any:
    dtype, low, high = minval.dtype, minval.item(), maxval.item()
    count = _count_draws(shape, dtype)
    if not count:
        return np.empty(shape, dtype)
    if low >= high:
        raise ValueError(f"`minval` must be less than `maxval`, got {low} and {high}")
    bits = source(count * dtype.itemsize // 4).view(f"<u{dtype.itemsize}")
    span = np.array(high - low, bits.dtype)
    bits = bits % span
    return (bits.view(dtype) + minval).reshape(shape)


def _box_muller(source: Source, count: int, dtype: DType) -> Any:
    values = _draw_fractions(source, count + count % 2, widened(dtype))
    even, odd = values[::2], values[1::2]
    radii = np.sqrt(-2 * np.log(np.maximum(even, 1e-7)))
    angles = 2 * math.pi * odd
    np.multiply(np.sin(angles), radii, even)
    np.multiply(np.cos(angles), radii, odd)
    return values[:count]


def draw_normal(source: Source, shape: tuple[int, ...], dtype: DType) -> Any:
    return _box_muller(source, _count_draws(shape, dtype), dtype).reshape(shape)


def draw_truncated_normal(source: Source, shape: tuple[int, ...], dtype: DType) -> Any:
    """Draw by rejection. `source` must give new words at each call, or a retry would fail as well."""
    count = _count_draws(shape, dtype)
    while True:  # 4.6% are rejected, so this many spares nearly always suffice
        draws = _box_muller(source, count + count // 16 + 16, dtype)
        draws = draws[np.abs(draws) < 2]
        if len(draws) >= count:
            return draws[:count].reshape(shape)


def draw_categorical(source: Source, logits: Array, samples: int) -> Any:
    rows, classes = logits.shape
    draws = draw_uniform(source, (rows, samples), _FLOAT64)
    wide = logits.astype(_FLOAT64)
    largest = np.maximum.reduce(wide, 1)[:, None]
    wide -= largest
    if not is_finite(largest):
        if not (largest > -np.inf).all():
            raise ValueError("each row of logits needs a class above minus infinity, and no NaN")
        wide[np.isnan(wide)] = 0  # the infinite classes share the draws
    cumulative = np.add.accumulate(np.exp(wide), 1)
    draws *= cumulative[:, -1:]
    # Complex numbers sort by real part first, so with the row as that part one search serves all rows.
    row = np.arange(rows)[:, None]
    return make_complex(row, cumulative).ravel().searchsorted(make_complex(row, draws), "right") - row * classes


def shuffle(source: Source, x: Array) -> Array:
    if not x.ndim:
        return x
    if len(x) <= _LONGEST_SORTED:
        return x.take(source(2 * len(x)).view("<u8").argsort(), 0)
    return x.take(np.random.default_rng(source(4)).permutation(len(x)), 0)
