"""Resampling images with a filter, written in ops so that it is differentiable in the scale and the shift too."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from opwright_ops import raw


def _lanczos(radius: int) -> Callable[[Any], Any]:
    def weight(x: Any) -> Any:
        angle = math.pi * raw.Maximum(x, 1e-3)
        curve = raw.SelectV2(x <= 1e-3, 1, radius * raw.Sin(angle) * raw.Sin(angle / radius) / (angle * angle))
        return raw.SelectV2(x > radius, 0, curve)

    return weight


def _cubic(b: float, c: float) -> Callable[[Any], Any]:
    """One of Mitchell and Netravali's family."""

    def weight(x: Any) -> Any:
        near = ((12 - 9 * b - 6 * c) * x + (12 * b + 6 * c - 18)) * x * x + (6 - 2 * b)
        far = (((-b - 6 * c) * x + (6 * b + 30 * c)) * x - (12 * b + 48 * c)) * x + (8 * b + 24 * c)
        return raw.SelectV2(x >= 2, 0, raw.SelectV2(x >= 1, far, near) / 6)

    return weight


_FILTERS: dict[str, Callable[[Any], Any]] = {
    **{f"lanczos{radius}": _lanczos(radius) for radius in (1, 3, 5)},
    "gaussian": lambda x: raw.SelectV2(x >= 1.5, 0, raw.Exp(-2 * x * x)),
    "box": lambda x: (raw.Sign(0.5 - x) + 1) / 2,
    "triangle": lambda x: raw.Relu(1 - x),
    "keyscubic": _cubic(0, 0.5),
    "mitchellcubic": _cubic(1 / 3, 1 / 3),
}


def resample(images: Any, size: Any, scale: Any, translation: Any, kind: str, antialias: bool) -> Any:
    """Each axis is a product with a matrix of weights, by new pixel and old."""

    def weights(old: Any, new: Any, scale: Any, shift: Any) -> Any:
        sources, targets = (raw.Cast(raw.Range(0, count, 1), np.float32) + 0.5 for count in (old, new))
        places = raw.ExpandDims(targets - shift, 1) / scale
        distances = raw.Abs(sources - places)
        found = _FILTERS[kind](distances * raw.Minimum(scale, 1) if antialias else distances)
        is_inside = (places >= 0) & (places <= raw.Cast(old, np.float32))
        return raw.SelectV2(is_inside, raw.DivNoNan(found, raw.Sum(found, 1, True)), 0)

    down, across = map(
        weights, raw.Unpack(raw.Shape(images), 4)[1:3], *(raw.Unpack(pair, 2) for pair in (size, scale, translation))
    )
    planes = raw.Transpose(raw.Cast(images, np.float32), [0, 3, 1, 2])
    return raw.Transpose(raw.BatchMatMulV2(raw.BatchMatMulV2(down, planes), across, adj_y=True), [0, 2, 3, 1])
