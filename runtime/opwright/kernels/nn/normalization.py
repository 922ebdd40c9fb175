"""Batch normalization and local response normalization."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.core.dtypes import Array
from opwright.kernels.math.reductions import sum_over
from opwright.kernels.nn.bias import align_with_channels, sum_per_channel
from opwright.kernels.nn.pooling import reduce_along
from opwright.kernels.shared.windows import Span


class Channels:
    """Arithmetic between arrays and vectors that have one element for each channel.

    Batch normalization is written with this and with operators. Given the rules' `TracedChannels` instead, the same
    code is its decomposition.
    """

    def __init__(self, data_format: str) -> None:
        self.data_format = data_format

    def count(self, x: Any, vector: Any) -> Any:
        """Count the elements of each channel."""
        return np.float32(x.size // (len(vector) or 1))

    def sum(self, x: Any) -> Any:
        return sum_per_channel(x, self.data_format)

    def combine(self, ufunc: np.ufunc, x: Any, vector: Any, may_overwrite: bool = False) -> Any:
        """Combine each channel with its element of `vector`. Without overwriting, a batch takes a quarter longer."""
        return ufunc(x, align_with_channels(vector, x, self.data_format), x if may_overwrite else None)


def batch_norm(
    x: Any,
    scale: Any,
    offset: Any,
    mean: Any,
    variance: Any,
    epsilon: float,
    factor: float,
    channels: Channels,
    is_training: bool,
) -> tuple[Any, ...]:
    """Return the result, the updated running mean and variance, and the mean and variance that were used."""
    count = channels.count(x, scale)
    used_mean = channels.sum(x) / count if is_training else mean
    y = channels.combine(np.subtract, x, used_mean)
    used_variance = channels.sum(y * y) / count if is_training else variance
    y = channels.combine(np.multiply, y, scale / np.sqrt(used_variance + epsilon), may_overwrite=True)
    y = channels.combine(np.add, y, offset, may_overwrite=True)
    if is_training:
        unbiased = used_variance * (count / np.maximum(count - 1, 1))
        mean = used_mean if factor == 1 else (1 - factor) * mean + factor * used_mean
        variance = unbiased if factor == 1 else (1 - factor) * variance + factor * unbiased
    return y, mean, variance, used_mean, used_variance


def batch_norm_grad(
    grad: Any, x: Any, scale: Any, mean: Any, variance: Any, epsilon: float, channels: Channels, is_training: bool
) -> tuple[Any, ...]:
    count, deviation = channels.count(x, scale), np.sqrt(variance + epsilon)
    centred = channels.combine(np.subtract, x, mean)
    of_scale, of_offset = channels.sum(grad * centred) / deviation, channels.sum(grad)
    if is_training:
        through_variance = channels.combine(np.multiply, centred, of_scale / deviation / count, may_overwrite=True)
        grad = grad - channels.combine(np.add, through_variance, of_offset / count, may_overwrite=True)
    of_x = channels.combine(np.multiply, grad, scale / deviation, may_overwrite=is_training)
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
