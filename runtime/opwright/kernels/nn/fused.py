"""A convolution whose bias and rectifier are applied in place, to each slab as it is made."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.core.dtypes import Array
from opwright.kernels.nn.bias import along_channels
from opwright.kernels.nn.convolution import convolve


def layer(x: Array, filter: Array, bias: Array, slope: Array, activation: str, *settings: Any) -> Array:
    # With these slopes, the greater of a value and its multiple is the right one on both sides of zero.
    is_gentle = activation == "LeakyRelu" and bool(((slope <= 1) & (slope != 0)).all())

    def finish(y: Array) -> None:
        y += along_channels(bias, y, "NHWC")
        if is_gentle:
            np.maximum(y, y * along_channels(slope, y, "NHWC"), out=y)
        elif activation == "LeakyRelu":
            negative = y.clip(-np.inf, 0)
            negative *= along_channels(slope, y, "NHWC")
            y.clip(0, np.inf, y)
            y += negative
        elif activation != "Linear":
            y.clip(0, 6 if activation == "Relu6" else np.inf, y)

    return convolve(x, filter, *settings, finish=finish)
