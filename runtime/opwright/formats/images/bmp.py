"""Uncompressed BMP, whose pixels are an array already."""

from __future__ import annotations

import struct

import numpy as np

from opwright.core.dtypes import Array
from opwright.formats.images.pixels import check_image_size, convert_channels

_HEADER = struct.Struct("<10xI4xii2xHI")
_UNCOMPRESSED = (0, 3)


def decode(data: bytes, channels: int) -> Array:
    """As in TensorFlow, 8-bit pixels are read as levels of gray, whatever the palette says."""
    if len(data) < _HEADER.size:
        raise ValueError("the BMP image is damaged: the file ends early")
    start, width, signed_height, bits, compression = _HEADER.unpack_from(data)
    if bits not in (8, 24, 32) or compression not in _UNCOMPRESSED:
        raise ValueError("only an uncompressed BMP image with 8, 24 or 32 bits for each pixel can be read")
    height, stored = abs(signed_height), bits // 8
    if channels == 1 and stored > 1:
        raise ValueError("a BMP image in colour cannot be read as gray; use channels=3")
    check_image_size(height, width, max(channels, stored))
    row_size = (width * stored + 3) // 4 * 4
    if start + (height - 1) * row_size + width * stored > len(data):
        raise ValueError("the BMP image is damaged: the file ends early")
    rows: Array = np.ndarray((height, width, stored), np.uint8, data, start, (row_size, stored, 1))
    # A positive height means that the bottom row comes first. Blue comes before red.
    pixels = (rows[::-1] if signed_height > 0 else rows).take([2, 1, 0, 3][:stored] if stored > 1 else [0], 2)
    return convert_channels(pixels, channels)
