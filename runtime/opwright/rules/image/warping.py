"""Warping images, written in ops so that it is differentiable in the transform too."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.rules.formulas import in_dtype, shape
from opwright.rules.image.resampling import number_pixels
from opwright_ops import raw

_ZERO, _ONE = np.array(0, np.float32), np.array(1, np.float32)
_NEIGHBOURS = np.array([0, 1], np.float32).reshape(2, 1, 1, 1, 1)
_TERMS = np.array([[3, 0], [4, 1], [5, 2]])
"""Where a transform holds the factor of x, the factor of y and the shift: for the row, and for the column."""


def _fold_into_image(place: Any, size: Any, mode: str) -> Any:
    """Map places beyond the ends of an axis to where `mode` reads them."""
    if mode == "CONSTANT":
        return place
    last = size - _ONE
    if mode == "WRAP":  # TensorFlow counts turns by the distance from the first pixel to the last
        turns = raw.Floor(raw.Abs(place) / raw.Maximum(last, _ONE))
        after = place - size * raw.SelectV2(place > last, turns, _ZERO)
        place = raw.SelectV2(place < _ZERO, place + size * (turns + _ONE), after)
    elif mode == "REFLECT":
        period = size + size
        before, after = raw.FloorMod(-place, period), raw.FloorMod(place, period)
        before = raw.SelectV2(before > size, period - before, before - _ONE)
        after = raw.SelectV2(after >= size, period - after - _ONE, after)
        place = raw.SelectV2(place < _ZERO, before, raw.SelectV2(place > last, after, place))
    return raw.Minimum(raw.Maximum(place, _ZERO), last)


def warp(images: Any, transforms: Any, output_shape: Any, fill: Any, interpolation: str, mode: str) -> Any:
    """Warp the images. Row and column coordinates are worked on together, stacked along an axis of size two."""
    sizes = shape(images)
    count, height, width = sizes[0], sizes[1], sizes[2]
    y, x = map(number_pixels, raw.Unpack(output_shape, 2))
    y = y[:, None]
    numbers = raw.Transpose(transforms, (1, 0))[..., None, None]
    by_x, by_y, shift = raw.Unpack(raw.GatherV2(numbers, _TERMS, 0), 3)
    depth = numbers[6] * x + numbers[7] * y + _ONE
    size = raw.Cast(raw.Shape(images)[1:3, None, None, None], np.float32)
    place = _fold_into_image(raw.DivNoNan(by_x * x + by_y * y + shift, depth), size, mode)
    pixels = raw.Reshape(images, (count * height * width, sizes[3]))
    starts = raw.Range(0, count, 1)[:, None, None] * height

    def read(places: Any) -> Any:
        """Read every pair of a row and a column, of those that `places` lists along its first axis."""
        fits = (places >= _ZERO) & (places < size) & raw.NotEqual(depth, _ZERO)
        indices = raw.Cast(raw.SelectV2(fits, places, _ZERO), np.int64)
        found = raw.GatherV2(pixels, (starts + indices[:, 0]) * width + indices[:, None, 1], 0)
        return raw.SelectV2((fits[:, 0] & fits[:, None, 1])[..., None], found, in_dtype(fill, images.dtype))

    if interpolation == "NEAREST":
        return read((raw.Sign(place) * raw.Floor(raw.Abs(place) + 0.5))[None])[0, 0]
    wide, corner = images.dtype if images.dtype == np.float64 else np.float32, raw.Floor(place)
    mixed, shares = in_dtype(read(corner + _NEIGHBOURS), wide), in_dtype(place - corner, wide)[..., None]
    for share in shares[1], shares[0]:
        first, second = raw.Unpack(mixed, 2)
        mixed = (_ONE - share) * first + share * second
    return in_dtype(mixed, images.dtype)
