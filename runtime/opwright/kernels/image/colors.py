"""Conversions and adjustments of colors, which lie along the last axis."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from opwright.core.dtypes import Array

_BLOCK = 2**13
"""Pixels that are worked on at once, so that temporaries stay in the cache. Otherwise a photo takes 20% longer."""

_PEAKS = np.array([[3], [2], [4]], np.float32)
"""The hues, in sixths of a turn, of cyan (where red is least), green and blue."""


def _on_planes(function: Callable[..., Any]) -> Callable[..., Array]:
    """Make a kernel from a function of three contiguous rows, one per channel. NumPy is slow along a short axis."""

    @functools.wraps(function)
    def kernel(images: Array, *arguments: Array) -> Array:
        pixels = images.reshape(-1, 3)
        result = np.empty(pixels.shape, images.dtype)
        for start in range(0, len(pixels), _BLOCK):
            part = slice(start, start + _BLOCK)
            planes = function(pixels[part].T.copy(), *arguments)
            result[part, 0], result[part, 1], result[part, 2] = planes[0], planes[1], planes[2]
        return result.reshape(images.shape)

    return kernel


def _measure_value_and_chroma(rgb: Array) -> tuple[Array, Array]:
    """Return the largest channel, and how far below it the smallest is."""
    value = np.maximum.reduce(rgb)
    return value, value - np.minimum.reduce(rgb)


def _as_divisor(chroma: Array) -> Any:
    """Replace the zero chroma of greys by one."""
    return chroma + (chroma == 0).astype(chroma.dtype)


def _measure_hue(rgb: Array, value: Array, chroma: Array) -> Array:
    """Return the hue in sixths of a turn, from -1 to 5."""
    red, green, blue, double = rgb[0], rgb[1], rgb[2], chroma + chroma
    rise: Array = red - green + (double + double)
    np.putmask(rise, green == value, blue - red + double)
    np.putmask(rise, red == value, green - blue)
    rise /= _as_divisor(chroma)
    return rise


def _make_pure_color(sixths: Array) -> Array:
    """Return the fully saturated, brightest color of each hue."""
    color: Array = np.abs(sixths - _PEAKS)
    red, others = color[0], color[1:]
    red -= 1
    np.subtract(2, others, others)
    return color.clip(0, 1, color)


@_on_planes
def rgb_to_hsv(rgb: Array) -> tuple[Array, Array, Array]:
    value, chroma = _measure_value_and_chroma(rgb)
    hue, saturation = _measure_hue(rgb, value, chroma) / 6, chroma / value
    hue += (hue < 0).astype(rgb.dtype)
    np.putmask(saturation, value <= 0, 0)
    return hue, saturation, value


@_on_planes
def hsv_to_rgb(hsv: Array) -> Any:
    hue, saturation, value = hsv[0], hsv[1], hsv[2]
    return (1 - saturation + saturation * _make_pure_color(6 * hue)) * value


@_on_planes
def adjust_hue(rgb: Array, delta: Array) -> Any:
    value, chroma = _measure_value_and_chroma(rgb)
    sixths = _measure_hue(rgb, value, chroma) + 6 * (float(delta) % 1)
    sixths -= 6 * np.floor(sixths / 6)
    return value - chroma + chroma * _make_pure_color(sixths)


@_on_planes
def adjust_saturation(rgb: Array, scale: Array) -> Any:
    value, chroma = _measure_value_and_chroma(rgb)
    most = np.maximum(value, 0) / _as_divisor(chroma)  # the factor that saturates fully
    return value - (value - rgb) * np.minimum(most, np.maximum(scale, 0))


def adjust_contrast(images: Array, factor: Array) -> Array:
    if not images.size:
        return images
    height, width, channels = images.shape[-3:]
    rows = images.reshape(-1, height, width * channels)
    totals = np.add.reduce(np.add.reduce(rows, 1, np.float64).reshape(-1, 1, width, channels), 2)
    means = (totals / float(height * width)).astype(images.dtype).repeat(width, 1).reshape(-1, 1, width * channels)
    result: Array = rows - means
    result *= factor
    result += means
    return result.reshape(images.shape)
