"""Conversions and adjustments of colors, which lie along the last axis."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from opwright.core.dtypes import Array
from opwright.kernels.constants import ONE, SIX, ZERO

_BLOCK = 2**13
"""Pixels that are worked on at once, so that temporaries stay in the cache."""

_PEAKS = np.array([[3], [2], [4]], np.float32)
"""The hues, in sixths of a turn, of cyan (where red is least), green and blue."""
_SLOPES = np.array([[1], [-1], [-1]], np.float32)
_OFFSETS = np.array([[-1], [2], [2]], np.float32)


def _on_planes(function: Callable[..., Any]) -> Callable[..., Array]:
    """Make a kernel of a function of three contiguous rows, one for each channel. NumPy is slow along an axis of 3."""

    @functools.wraps(function)
    def kernel(images: Array, *arguments: Array) -> Array:
        pixels = images.reshape(-1, 3)
        result = np.empty(pixels.shape, images.dtype)
        for start in range(0, len(pixels), _BLOCK):
            part = slice(start, start + _BLOCK)
            result[part, 0], result[part, 1], result[part, 2] = function(pixels[part].T.copy(), *arguments)
        return result.reshape(images.shape)

    return kernel


def _extremes(rgb: Array) -> tuple[Array, Array]:
    """The largest channel, and how far below it the smallest is."""
    value = np.maximum.reduce(rgb)
    return value, value - np.minimum.reduce(rgb)


def _nonzero(chroma: Array) -> Any:
    """A divisor that is one for greys."""
    return chroma + (chroma == ZERO[chroma.dtype])


def _sixths(rgb: Array, value: Array, chroma: Array) -> Array:
    """The hue, from -1 to 5."""
    red, green, blue = rgb
    is_red, is_green, double = red == value, green == value, chroma + chroma
    rise = np.where(is_red, green - blue, np.where(is_green, blue - red + double, red - green + (double + double)))
    sixths: Array = rise / _nonzero(chroma)
    return sixths


def _pure_color(sixths: Array) -> Array:
    color: Array = np.abs(sixths - _PEAKS)
    color *= _SLOPES
    color += _OFFSETS
    return color.clip(ZERO[color.dtype], ONE[color.dtype], out=color)


@_on_planes
def rgb_to_hsv(rgb: Array) -> tuple[Array, Array, Array]:
    value, chroma = _extremes(rgb)
    hue = _sixths(rgb, value, chroma) / SIX[rgb.dtype]
    zero = ZERO[rgb.dtype]
    hue += hue < zero
    return hue, np.where(value <= zero, zero, chroma / value), value


@_on_planes
def hsv_to_rgb(hsv: Array) -> Any:
    hue, saturation, value = hsv
    return (ONE[hsv.dtype] - saturation + saturation * _pure_color(SIX[hsv.dtype] * hue)) * value


@_on_planes
def adjust_hue(rgb: Array, delta: Array) -> Any:
    value, chroma = _extremes(rgb)
    sixths = _sixths(rgb, value, chroma) + 6 * (float(delta) % 1)
    sixths -= SIX[rgb.dtype] * np.floor(sixths / SIX[rgb.dtype])
    return value - chroma + chroma * _pure_color(sixths)


@_on_planes
def adjust_saturation(rgb: Array, scale: Array) -> Any:
    value, chroma = _extremes(rgb)
    zero = ZERO[rgb.dtype]
    most = np.maximum(value, zero) / _nonzero(chroma)  # the factor that saturates fully
    return value - (value - rgb) * np.minimum(most, np.maximum(scale, zero))


def adjust_contrast(images: Array, factor: Array) -> Array:
    if not images.size:
        return images
    *batch, height, width, channels = images.shape
    rows = images.reshape(*batch, height, width * channels)
    totals = np.add.reduce(rows, -2, np.float64).reshape(*batch, 1, width, channels)
    means = (np.add.reduce(totals, -2) / (height * width)).astype(images.dtype)
    means = means[..., None, :].repeat(width, -2).reshape(*batch, 1, -1)
    result: Array = rows - means
    result *= factor
    result += means
    return result.reshape(images.shape)
