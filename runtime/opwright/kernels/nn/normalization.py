"""Batch normalization and local response normalization."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.core.dtypes import Array
from opwright.kernels.math.reductions import sum_over
from opwright.kernels.nn.bias import align_with_channels, sum_per_channel
from opwright.kernels.nn.pooling import reduce_along
from opwright.kernels.shared.windows import Span


def batch_norm(
    x: Array,
    scale: Array,
    offset: Array,
    mean: Array,
    variance: Array,
    epsilon: float,
    factor: float,
    data_format: str,
    is_training: bool,
) -> tuple[Array, ...]:
    """Return the result, the updated running mean and variance, and the mean and variance that were used."""
    count = x.size // (len(scale) or 1)
    used_mean = sum_per_channel(x, data_format) / count if is_training else mean
    y = x - align_with_channels(used_mean, x, data_format)
    used_variance = sum_per_channel(y * y, data_format) / count if is_training else variance
    y *= align_with_channels(scale / np.sqrt(used_variance + epsilon), x, data_format)
    y += align_with_channels(offset, x, data_format)
    if is_training:
        unbiased = used_variance * (count / max(count - 1, 1))
        mean = used_mean if factor == 1 else (1 - factor) * mean + factor * used_mean
        variance = unbiased if factor == 1 else (1 - factor) * variance + factor * unbiased
    return y, mean, variance, used_mean, used_variance


def batch_norm_grad(
    grad: Array,
    x: Array,
    scale: Array,
    mean: Array,
    variance: Array,
    epsilon: float,
    data_format: str,
    is_training: bool,
) -> tuple[Array, ...]:
    count = x.size // (len(scale) or 1)
    inverse_deviation = np.reciprocal(np.sqrt(variance + epsilon))
    centred = x - align_with_channels(mean, x, data_format)
    of_offset = sum_per_channel(grad, data_format)
    of_scale = sum_per_channel(grad * centred, data_format) * inverse_deviation
    if is_training:
        centred *= align_with_channels(of_scale * inverse_deviation / count, x, data_format)
        centred += align_with_channels(of_offset / count, x, data_format)
        grad = np.subtract(grad, centred, centred)
    of_x = np.multiply(grad, align_with_channels(scale * inverse_deviation, x, data_format), centred)
    return of_x, of_scale, of_offset, np.zeros(0, np.float32), np.zeros(0, np.float32)


def _sum_neighbours(x: Array, radius: int) -> Array:
    """For each channel, sum the channels within `radius` of it."""
    depth = x.shape[-1]
    radius = min(radius, depth)
    # With `radius` zeros after each pixel's channels, the whole array can be summed as one long row.
    spaced = np.zeros((*x.shape[:-1], depth + radius), x.dtype)
    spaced[..., :depth] = x
    span = Span(spaced.size, 2 * radius + 1, 1, 1, radius, spaced.size)
    return reduce_along(np.add, 0, spaced.ravel(), 0, span).reshape(spaced.shape)[..., :depth]


def _compute_response(x: Array, radius: int, bias: float, alpha: float) -> Array:
    response = _sum_neighbours(x * x, radius) * alpha
    response += bias
    return response


def normalize_locally(x: Array, radius: int, bias: float, alpha: float, beta: float) -> Any:
    return x / _compute_response(x, radius, bias, alpha) ** beta


def normalize_locally_grad(grad: Array, x: Array, y: Array, radius: int, bias: float, alpha: float, beta: float) -> Any:
    response = _compute_response(x, radius, bias, alpha)
    return grad / response**beta - 2 * alpha * beta * x * _sum_neighbours(grad * y / response, radius)


def half_sum_of_squares(x: Array) -> Any:
    # Halving comes first, since half of a sum that overflows may be finite.
    return sum_over(0.5 * x * x, tuple(range(x.ndim)))
