"""The layers of a network, on quantized levels."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from opwright.core.dtypes import Array
from opwright.kernels.nn import convolution, pooling
from opwright.kernels.quantized.arithmetic import Quantized, multiply_levels
from opwright.kernels.quantized.ranges import Range


def infer_convolved_shape(input_shape: Any, filter_shape: Any, strides: Any, padding: str, dilations: Any) -> Any:
    return convolution.infer_output_shape(input_shape, filter_shape, strides, padding, "NHWC", dilations, ())


def convolve_levels(images: Quantized, filter: Quantized, strides: Any, padding: str, dilations: Any) -> Quantized:
    def convolve(x: Array, weights: Array) -> Array:
        return convolution.convolve(x, weights, strides, padding, "NHWC", dilations, ())

    return multiply_levels(convolve, images, filter, terms=math.prod(filter[0].shape[:3]))


def rectify_levels(levels: Array, low: Array, high: Array, ceiling: float | None = None) -> Quantized:
    span = Range.of(levels.dtype, low, high)
    top = span.first + span.intervals if ceiling is None else span.find_nearest_level(ceiling)
    return np.clip(levels, span.find_nearest_level(0), top), span.low, span.high


def infer_pooled_shape(shape: Any, ksize: Any, strides: Any, padding: str) -> Any:
    return pooling.infer_pooled_shape(shape, ksize, strides, padding, "NHWC")


def pool_maxima(levels: Array, ksize: Any, strides: Any, padding: str) -> Array:
    return pooling.max_pool(levels, ksize, strides, padding, "NHWC")


def pool_means(levels: Array, ksize: Any, strides: Any, padding: str) -> Array:
    """Means are rounded down. The margin keeps a whole mean whole, if float64 puts it just below."""
    return (pooling.average_pool(levels.astype(np.float64), ksize, strides, padding, "NHWC") + 1e-10).astype(np.uint8)
