"""Warping images, written in ops so that it is differentiable in the transform too."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright_ops import raw

_NEIGHBOURS = np.array([0, 1], np.float32).reshape(2, 1, 1, 1)


def _folded(place: Any, size: Any, mode: str) -> Any:
    """Where in an axis of this size a place beyond its ends is read."""
    if mode == "CONSTANT":
        return place
    last = size - 1
    if mode == "WRAP":  # TensorFlow counts turns by the distance from the first pixel to the last
        turns = raw.Floor(raw.Abs(place) / raw.Maximum(last, 1))
        place = raw.SelectV2(place < 0, place + size * (turns + 1), place - size * raw.SelectV2(place > last, turns, 0))
    elif mode == "REFLECT":
        before = raw.FloorMod(-place, 2 * size)
        before = raw.SelectV2(before > size, 2 * size - before, before - 1)
        after = raw.FloorMod(place, 2 * size)
        after = raw.SelectV2(after >= size, 2 * size - after - 1, after)
        place = raw.SelectV2(place < 0, before, raw.SelectV2(place > last, after, place))
    return raw.Minimum(raw.Maximum(place, 0), last)


def warp(images: Any, transforms: Any, output_shape: Any, fill: Any, interpolation: str, mode: str) -> Any:
    count, height, width, _ = raw.Unpack(raw.Shape(images), 4)
    y, x = (raw.Cast(raw.Range(0, size, 1), np.float32) for size in raw.Unpack(output_shape, 2))
    y = raw.ExpandDims(y, 1)
    a, b, c, d, e, f, g, h = raw.Unpack(raw.Reshape(transforms, [-1, 8, 1, 1]), 8, 1)
    depth = g * x + h * y + 1
    rows, columns = raw.Cast(height, np.float32), raw.Cast(width, np.float32)
    row = _folded(raw.DivNoNan(d * x + e * y + f, depth), rows, mode)
    column = _folded(raw.DivNoNan(a * x + b * y + c, depth), columns, mode)
    pixels = raw.Reshape(images, [count * height * width, raw.Shape(images)[3]])
    starts = raw.Reshape(raw.Range(0, count, 1) * height * width, [-1, 1, 1])
    fill = raw.Cast(fill, images.dtype)

    def read(row: Any, column: Any) -> Any:
        is_inside = (row >= 0) & (row < rows) & (column >= 0) & (column < columns) & raw.NotEqual(depth, 0)
        down, across = (raw.Cast(raw.SelectV2(is_inside, place, 0), np.int32) for place in (row, column))
        found = raw.GatherV2(pixels, starts + down * width + across, 0)
        return raw.SelectV2(raw.ExpandDims(is_inside, -1), found, fill)

    if interpolation == "NEAREST":
        return read(*(raw.Sign(place) * raw.Floor(raw.Abs(place) + 0.5) for place in (row, column)))
    wide = images.dtype if images.dtype == np.float64 else np.float32
    top, left = raw.Floor(row), raw.Floor(column)

    def mixed(pair: Any, share: Any) -> Any:
        first, second = raw.Unpack(raw.Cast(pair, wide), 2)
        share = raw.Cast(raw.ExpandDims(share, 3), wide)
        return (1 - share) * first + share * second

    corners = read(top + _NEIGHBOURS, left + _NEIGHBOURS[:, None])
    return raw.Cast(mixed(mixed(corners, column - left), row - top), images.dtype)
