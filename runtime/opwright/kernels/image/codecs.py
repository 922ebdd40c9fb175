"""Decoding and encoding image files. As in TensorFlow, a decoder goes by a file's contents and not by its own name."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.core.dtypes import STRING, Array, DType
from opwright.formats.images import bmp, gif, jpeg, png, webp

_UINT8 = np.dtype(np.uint8)
_JPEG_DEFAULTS = jpeg.Options()
_SIGNATURES = {b"\xff\xd8\xff": "JPEG", png.SIGNATURE: "PNG", b"GIF8": "GIF", b"BM": "BMP"}


def _detect_format(data: bytes) -> str:
    if data.startswith(b"RIFF") and data[8:12] == b"WEBP":
        return "WebP"
    for signature, name in _SIGNATURES.items():
        if data.startswith(signature):
            return name
    found = f"they start with {data[:16]!r}" if data else "they are empty"
    raise ValueError(f"the contents are not a JPEG, PNG, GIF, BMP or WebP image: {found}")


def decode_image(
    contents: Array, channels: int, dtype: DType = _UINT8, jpeg_options: jpeg.Options = _JPEG_DEFAULTS
) -> Array:
    """The formats that can hold animations give an axis of frames in front."""
    data = contents.item()
    match _detect_format(data):
        case "JPEG":
            pixels = jpeg.decode(data, channels, jpeg_options)
        case "PNG":
            pixels = png.decode(data, channels, keep_16_bits=dtype != np.uint8)
            if dtype != np.uint8 and pixels.dtype == np.uint8:
                pixels = pixels * np.uint16(257)
        case "GIF":
            if channels not in (0, 3):
                raise ValueError(f"a GIF image can be read with 3 channels, not {channels}")
            pixels = gif.decode(data)
        case "BMP":
            pixels = bmp.decode(data, channels)
        case _:
            pixels = webp.decode(data, channels)
    if pixels.dtype == dtype:
        return pixels
    scaled: Array = pixels * (np.float32(1 / np.iinfo(pixels.dtype).max) if dtype.kind == "f" else np.uint16(256))
    return scaled


def decode_first_frame(contents: Array, channels: int, dtype: DType) -> Array:
    pixels = decode_image(contents, channels, dtype)
    return pixels[0].copy() if pixels.ndim == 4 else pixels


def decode_frames(contents: Array, channels: int) -> Array:
    pixels = decode_image(contents, channels)
    return pixels if pixels.ndim == 4 else pixels[None]


def decode_still(
    contents: Array, channels: int, dtype: DType = _UINT8, jpeg_options: jpeg.Options = _JPEG_DEFAULTS
) -> Array:
    pixels = decode_image(contents, channels, dtype, jpeg_options)
    if pixels.ndim == 4 and len(pixels) > 1:
        raise ValueError(f"the image is an animation of {len(pixels)} frames; use DecodeImage")
    return pixels.reshape(pixels.shape[-3:])


def decode_jpeg(
    contents: Array, channels: int, ratio: int, smooth_chroma: bool, recover: bool, fraction: float, dct: str
) -> Array:
    options = jpeg.Options(ratio, smooth_chroma, dct != "INTEGER_ACCURATE", 0 if recover else fraction)
    return decode_still(contents, channels, _UINT8, options)


def crop_image(pixels: Array, window: Array) -> Array:
    top, left, height, width = window.tolist()
    if min(top, left) < 0 or min(height, width) <= 0 or top + height > len(pixels) or left + width > pixels.shape[1]:
        raise ValueError(f"the window {window.tolist()} does not lie inside an image of shape {pixels.shape}")
    return pixels[top : top + height, left : left + width].copy()


def encode_jpeg(image: Array, quality: int, xmp: str = "", **options: Any) -> Array:
    return np.array(jpeg.encode(image, quality, xmp=xmp.encode(errors="surrogateescape"), **options), STRING)


def encode_png(images: Array, level: int) -> Array:
    files = np.empty(images.shape[:-3], STRING)
    for index in np.ndindex(files.shape):
        files[index] = png.encode(images[index], level)
    return files
