"""The second derivative of greyscale dilation."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from opwright.core.errors import TracerError
from opwright.rules import formulas
from opwright.rules.shared.index_arrays import sizes_of
from opwright_ops import raw


def dilation_tangent(x: Any, filter: Any, of_x: Any, of_filter: Any, strides: Any, rates: Any, padding: Any) -> Any:
    """Return the tangent of `Dilation2D`, given those of its inputs: their sum at the tap that won each window."""
    if filter.shape is None or None in filter.shape[:2]:
        raise TracerError("this derivative of Dilation2D needs the filter's height and width to be known")
    height, width, channels = formulas.shape(filter)

    def add_by_tap(images: Any, weights: Any) -> Any:
        patches = raw.ExtractImagePatches(images, (1, height, width, 1), strides, rates, padding)
        taps = raw.Reshape(patches, [*sizes_of(patches, 4)[:3], height * width, channels])
        return taps + raw.Reshape(weights, [height * width, channels])

    inside = raw.Cast(add_by_tap(raw.OnesLike(x), raw.ZerosLike(filter)), np.bool_)
    winners = raw.ArgMax(raw.SelectV2(inside, add_by_tap(x, filter), -math.inf), 3)
    wins = raw.Equal(raw.ExpandDims(winners, 3), np.arange(height * width)[:, None])
    return raw.Sum(raw.SelectV2(raw.LogicalAnd(wins, inside), add_by_tap(of_x, of_filter), 0), 3)
