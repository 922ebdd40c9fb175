"""Resampling images with a filter, written in ops so that it is differentiable in the scale and the shift too."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from opwright.rules.formulas import in_dtype
from opwright_ops import raw

_ZERO, _ONE, _HALF, _NEAR = (np.array(number, np.float32) for number in (0, 1, 0.5, 1e-3))


def number_pixels(count: Any) -> Any:
    """Return 0, 1, ..., `count - 1` in float32."""
    return raw.Cast(raw.Range(np.int32(0), count, np.int32(1)), np.float32)


def _make_lanczos_filter(radius: int) -> Callable[[Any], Any]:
    def weight(x: Any) -> Any:
        angle = math.pi * raw.Maximum(x, _NEAR)
        curve = raw.SelectV2(x <= _NEAR, _ONE, radius * raw.Sin(angle) * raw.Sin(angle / radius) / (angle * angle))
        return raw.SelectV2(x > radius, _ZERO, curve)

    return weight


def _make_cubic_filter(b: float, c: float) -> Callable[[Any], Any]:
    """Return the filter of Mitchell and Netravali's family that has these parameters."""

    def weight(x: Any) -> Any:
        near = ((12 - 9 * b - 6 * c) * x + (12 * b + 6 * c - 18)) * x * x + (6 - 2 * b)
        far = (((-b - 6 * c) * x + (6 * b + 30 * c)) * x - (12 * b + 48 * c)) * x + (8 * b + 24 * c)
        return raw.SelectV2(x >= 2, _ZERO, raw.SelectV2(x >= 1, far, near) / 6)

    return weight


_FILTERS: dict[str, Callable[[Any], Any]] = {
    **{f"lanczos{radius}": _make_lanczos_filter(radius) for radius in (1, 3, 5)},
    "gaussian": lambda x: raw.SelectV2(x >= 1.5, _ZERO, raw.Exp(-2 * x * x)),
    "box": lambda x: (raw.Sign(0.5 - x) + 1) / 2,
    "triangle": lambda x: raw.Relu(1 - x),
    "keyscubic": _make_cubic_filter(0, 0.5),
    "mitchellcubic": _make_cubic_filter(1 / 3, 1 / 3),
}


def resample(images: Any, *grid: Any) -> Any:
    return _apply_weights(images, *_compute_weights(images, *grid))


def resample_arrays(images: Any, *grid: Any) -> Any:
    """Resample concrete arrays. Unlike `resample`, this keeps NaN and infinities to the pixels that they reach."""
    images = images.astype(np.float32, copy=False)
    weights = _compute_weights(images, *grid)
    is_finite = np.isfinite(images)
    if is_finite.all():
        return _apply_weights(images, *weights)
    # A product with a matrix would spread such a value over the whole image, since zero times it is NaN. So these
    # values are counted instead: all that reach a pixel, and the excess of positive infinities over negative ones.
    signs = [np.sign(matrix) for matrix in weights]
    count = _apply_weights(~is_finite, *map(np.abs, signs))
    excess = _apply_weights(np.where(np.isinf(images), np.sign(images), 0), *signs)
    result = _apply_weights(np.where(is_finite, images, 0), *weights)
    return np.where(count == 0, result, np.where(np.abs(excess) == count, excess * np.inf, np.nan))


def _compute_weights(images: Any, size: Any, scale: Any, translation: Any, kind: str, antialias: bool) -> list[Any]:
    """Return a matrix for the height and one for the width, with a row per new pixel and a column per old one."""

    def weigh_axis(old: Any, new: Any, scale: Any, shift: Any) -> Any:
        places = ((number_pixels(new) + _HALF - shift) / scale)[:, None]
        distances = raw.Abs(number_pixels(old) + _HALF - places)
        found = _FILTERS[kind](distances * raw.Minimum(scale, _ONE) if antialias else distances)
        is_inside = (places >= _ZERO) & (places <= raw.Cast(old, np.float32))
        return raw.SelectV2(is_inside, raw.DivNoNan(found, raw.Sum(found, 1, True)), _ZERO)

    pairs = (raw.Unpack(pair, 2) for pair in (size, scale, translation))
    return list(map(weigh_axis, raw.Unpack(raw.Shape(images), 4)[1:3], *pairs))


def _apply_weights(images: Any, down: Any, across: Any) -> Any:
    planes = raw.Transpose(in_dtype(images, np.float32), [0, 3, 1, 2])
    return raw.Transpose(raw.BatchMatMulV2(raw.BatchMatMulV2(down, planes), across, adj_y=True), [0, 2, 3, 1])
