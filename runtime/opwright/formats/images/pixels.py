"""What the image formats share: the limit on size, and changing the number of channels."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from opwright.core.dtypes import Array
from opwright.system.optional_imports import import_optional

MAX_VALUES = 2**29
"""The most channel values in one image, over all its frames. A file of a hundred bytes can claim billions."""


def check_image_size(*sizes: int) -> None:
    """Refuse an image by the sizes in its header, before any of it is decompressed."""
    described = " x ".join(map(str, sizes))
    if min(sizes) <= 0:
        raise ValueError(f"an image cannot have the size {described}")
    if math.prod(sizes) > MAX_VALUES:
        raise ValueError(f"an image of {described} values is larger than the limit of {MAX_VALUES:,}")


def import_pillow(module: str = "Image") -> Any:
    return import_optional(f"PIL.{module}", "pillow")


def convert_channels(pixels: Array, channels: int) -> Array:
    """Repeat gray as red, green and blue, and add or drop alpha, to give this many channels. Zero keeps them."""
    present = pixels.shape[-1]
    if channels in (0, present):
        return pixels
    colors, present_colors = (3 if count >= 3 else 1 for count in (channels, present))
    converted = np.empty((*pixels.shape[:-1], channels), pixels.dtype)
    converted[..., :colors] = pixels[..., :present_colors]
    if channels > colors:
        converted[..., -1] = pixels[..., -1] if present > present_colors else np.iinfo(pixels.dtype).max
    return converted
