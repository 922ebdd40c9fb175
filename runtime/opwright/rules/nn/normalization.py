"""Rules of batch normalization and local response normalization."""

from __future__ import annotations

from typing import Any, Literal

import numpy as np

from opwright.rules import formulas
from opwright_ops import raw


class _Channels:
    """Converts between an array and vectors that have one element for each of its channels."""

    def __init__(self, x: Any, data_format: str) -> None:
        self._x = x
        self._layout: Literal["NHWC", "NCHW"] = "NCHW" if data_format[1] == "C" else "NHWC"

    def sum(self, x: Any) -> Any:
        return raw.BiasAddGrad(x, self._layout)

    def spread(self, vector: Any) -> Any:
        if self._layout == "NHWC":
            return vector
        if self._x.shape is not None:
            return raw.Reshape(vector, [formulas.size(vector), *[1] * (len(self._x.shape) - 2)])
        return raw.BiasAdd(raw.ZerosLike(raw.Cast(self._x, np.float32)), vector, self._layout)

    def count(self, vector: Any) -> Any:
        """Count the elements of each channel."""
        return raw.Cast(raw.FloorDiv(formulas.size(self._x), raw.Maximum(formulas.size(vector), 1)), np.float32)


def batch_norm(
    x: Any,
    scale: Any,
    offset: Any,
    mean: Any,
    variance: Any,
    epsilon: float,
    factor: float,
    data_format: str,
    is_training: bool,
) -> tuple[Any, ...]:
    """Return the result, the updated running mean and variance, and the mean and variance that were used."""
    channels = _Channels(x, data_format)
    count = channels.count(scale)
    used_mean = channels.sum(x) / count if is_training else mean
    centred = x - channels.spread(used_mean)
    used_variance = channels.sum(centred * centred) / count if is_training else variance
    y = centred * channels.spread(scale / raw.Sqrt(used_variance + epsilon)) + channels.spread(offset)
    if is_training:
        unbiased = used_variance * (count / raw.Maximum(count - 1, 1))
        mean = used_mean if factor == 1 else (1 - factor) * mean + factor * used_mean
        variance = unbiased if factor == 1 else (1 - factor) * variance + factor * unbiased
    return y, mean, variance, used_mean, used_variance


def batch_norm_grad(
    grad: Any, x: Any, scale: Any, mean: Any, variance: Any, epsilon: float, data_format: str, is_training: bool
) -> tuple[Any, ...]:
    channels = _Channels(x, data_format)
    grad, inverse_deviation = raw.Cast(grad, np.float32), raw.Rsqrt(variance + epsilon)
    normalized = (raw.Cast(x, np.float32) - channels.spread(mean)) * channels.spread(inverse_deviation)
    of_scale, of_offset = channels.sum(grad * normalized), channels.sum(grad)
    if is_training:
        grad = grad - (channels.spread(of_offset) + normalized * channels.spread(of_scale)) / channels.count(scale)
    of_x = raw.Cast(grad * channels.spread(scale * inverse_deviation), x.dtype)
    return of_x, of_scale, of_offset, np.zeros(0, np.float32), np.zeros(0, np.float32)


def batch_norm_gradient(
    grad: Any,
    x: Any,
    scale: Any,
    mean: Any,
    variance: Any,
    reserve_space_1: Any,
    reserve_space_2: Any,
    epsilon: float,
    exponential_avg_factor: float,
    data_format: Any,
    is_training: bool,
    needs: set[str],
) -> dict[str, Any]:
    factor = exponential_avg_factor
    of_x, of_scale, of_offset, _, _ = raw.FusedBatchNormGradV3(
        grad.y, x, scale, reserve_space_1, reserve_space_2, scale, epsilon, data_format, is_training
    )
    cotangents = {"x": of_x, "scale": of_scale, "offset": of_offset}
    if not is_training:
        through_mean = of_offset * scale * raw.Rsqrt(variance + epsilon)
        through_variance = 0.5 * of_scale * scale / (variance + epsilon)
        cotangents["mean"] = grad.batch_mean + grad.reserve_space_1 - through_mean
        cotangents["variance"] = grad.batch_variance + grad.reserve_space_2 - through_variance
    elif any(
        formulas.used(grad, name) for name in ("batch_mean", "batch_variance", "reserve_space_1", "reserve_space_2")
    ):
        channels = _Channels(x, data_format)
        count = channels.count(scale)
        of_mean = factor * grad.batch_mean + grad.reserve_space_1
        of_variance = factor * grad.batch_variance * count / raw.Maximum(count - 1, 1) + grad.reserve_space_2
        centred = raw.Cast(x, np.float32) - channels.spread(reserve_space_1)
        through_statistics = channels.spread(of_mean / count) + centred * channels.spread(2 * of_variance / count)
        cotangents["x"] = of_x + raw.Cast(through_statistics, x.dtype)
    if is_training:
        for name, running in (("mean", mean), ("variance", variance)):
            if name in needs:
                cotangents[name] = (
                    raw.ZerosLike(running) if factor == 1 else (1 - factor) * getattr(grad, f"batch_{name}")
                )
    return cotangents


def sum_neighbours(x: Any, radius: int) -> Any:
    """For each channel of a batch of images, sum the channels within `radius` of it."""
    depth = x.shape and x.shape[-1]
    ones = np.ones((1, 1, 2 * min(radius, radius if depth is None else depth) + 1, 1, 1), x.dtype)
    return raw.Squeeze(raw.Conv3D(raw.ExpandDims(x, 4), ones, (1, 1, 1, 1, 1), "SAME"), [4])
