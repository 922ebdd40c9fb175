"""A convolution whose bias and rectifier are applied in place, to each slab as it is made."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.core.dtypes import Array
from opwright.kernels.nn.convolution import convolve, infer_output_shape


def infer_layer_shape(input_shape: Any, filter_shape: Any, strides: Any, padding: str, *settings: Any) -> Any:
    return infer_output_shape(input_shape, filter_shape, strides, padding, "NHWC", *settings)


def apply_layer(x: Array, filter: Array, bias: Array, slope: Array, activation: str, *settings: Any) -> Array:
    def finish(y: Array) -> None:
        y += bias
        if activation == "LeakyRelu":
            negative = y.clip(-np.inf, 0)
            negative *= slope
            y.clip(0, np.inf, y)
            y += negative
        elif activation != "Linear":
            y.clip(0, 6 if activation == "Relu6" else np.inf, y)

    return convolve(x, filter, *settings, finish=finish)
