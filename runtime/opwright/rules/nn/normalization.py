"""Rules of batch normalization and local response normalization."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.kernels.nn.normalization import Channels
from opwright.rules import formulas
from opwright_ops import raw


class TracedChannels(Channels):
    """The same arithmetic in ops, for tracers whose sizes and rank may be unknown."""

    def count(self, x: Any, vector: Any) -> Any:
        return raw.Cast(raw.FloorDiv(formulas.size(x), raw.Maximum(formulas.size(vector), 1)), np.float32)

    def sum(self, x: Any) -> Any:
        return raw.BiasAddGrad(x, "NCHW" if self.data_format[1] == "C" else "NHWC")

    def combine(self, ufunc: np.ufunc, x: Any, vector: Any, may_overwrite: bool = False) -> Any:
        if self.data_format[1] != "C":
            return ufunc(x, vector)
        if x.shape is None:
            return ufunc(x, raw.BiasAdd(raw.ZerosLike(x), vector, "NCHW"))
        return ufunc(x, raw.Reshape(vector, [formulas.size(vector), *[1] * (len(x.shape) - 2)]))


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
        channels = TracedChannels(data_format)
        count = channels.count(x, scale)
        of_mean = factor * grad.batch_mean + grad.reserve_space_1
        of_variance = factor * grad.batch_variance * count / raw.Maximum(count - 1, 1) + grad.reserve_space_2
        centred = channels.combine(np.subtract, raw.Cast(x, np.float32), reserve_space_1)
        through_variance = channels.combine(np.multiply, centred, 2 * of_variance / count)
        through_statistics = channels.combine(np.add, through_variance, of_mean / count)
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
