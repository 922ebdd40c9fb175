"""JPEG. Both libraries wrap libjpeg-turbo, as TensorFlow does.

Only simplejpeg can choose the fast DCT that TensorFlow decodes with, and only Pillow has all the encoder's options.
"""

from __future__ import annotations

import functools
import io
import re
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from opwright.core.dtypes import Array
from opwright.formats.images.pixels import check_image_size, import_pillow
from opwright.system.optional_imports import import_optional

MAX_SCANS = 1000
"""Each scan is a pass over the whole image, and takes only a few bytes of the file. Encoders write about ten."""
_MAX_SIDE = 65500
_START_OF_SCAN, _END_OF_IMAGE, _ADOBE_MARKER = b"\xff\xda", b"\xff\xd9", b"\xff\xee"
_SEGMENT_MARKER = re.compile(rb"\xff[\xc0-\xcf\xda-\xfe]")
_METADATA_MARKER = re.compile(rb"\xff[\xe1-\xed\xef\xfe]")
# These warnings of libjpeg are about oddities that real cameras and editors write, and that lose no pixel.
_HARMLESS_WARNINGS = ("extraneous bytes", "Invalid SOS parameters")
_MISSING_LEVEL = 128
"""What libjpeg gives for the blocks that a file lacks."""


class Options(NamedTuple):
    ratio: int = 1
    smooth_chroma: bool = True
    fast_dct: bool = True
    required_fraction: float = 1.0
    """How much of a damaged image must be readable, as a fraction of its rows."""


def _split_header(data: bytes) -> tuple[list[bytes], bytes]:
    """The segments before the first scan, and the rest.

    Metadata is left out, and so are stray bytes between segments, which libjpeg can skip but simplejpeg refuses.
    """
    segments, end = [data[:2]], 2
    while marker := _SEGMENT_MARKER.search(data, end):
        start = marker.start()
        if marker[0] == _START_OF_SCAN:
            return segments, data[start:]
        end = start + 2 + int.from_bytes(data[start + 2 : start + 4])
        if not _METADATA_MARKER.match(marker[0]):
            segments.append(data[start:end])
    raise ValueError("the JPEG image is damaged: the file ends before its pixels start")


def read_shape(data: bytes) -> tuple[int, int, int]:
    """The height, the width and the number of channels that the file stores."""
    simplejpeg = import_optional("simplejpeg", "simplejpeg")
    segments, scans = _split_header(data)
    try:
        height, width, color_space, _ = simplejpeg.decode_jpeg_header(b"".join([*segments, scans[:64]]), strict=False)
    except (ValueError, KeyError) as error:
        raise ValueError(f"the JPEG image has a damaged header: {error}") from None
    return height, width, {"Gray": 1, "CMYK": 4, "YCCK": 4}.get(color_space, 3)


def decode(data: bytes, channels: int, options: Options) -> Array:
    if channels not in (0, 1, 3):
        raise ValueError(f"a JPEG image can be read with 1 or 3 channels, not {channels}")
    height, width, stored = read_shape(data)
    channels = channels or min(stored, 3)
    check_image_size(height, width, max(channels, stored))
    segments, scans = _split_header(data)
    if scans.count(_START_OF_SCAN) > MAX_SCANS:
        raise ValueError(f"the JPEG image has more scans than the limit of {MAX_SCANS:,}")
    if stored == 4 and channels == 1:
        raise ValueError("a CMYK image cannot be read as gray; use channels=3")
    decompress = functools.partial(
        import_optional("simplejpeg", "simplejpeg").decode_jpeg,
        b"".join([*segments, scans]),
        "CMYK" if stored == 4 else "RGB" if channels == 3 else "GRAY",
        fastdct=options.fast_dct,
        fastupsample=not options.smooth_chroma,
        min_height=-(-height // options.ratio),
        min_width=-(-width // options.ratio),
    )
    try:
        pixels: Array = decompress(strict=True)
    except ValueError as error:
        is_harmless = _END_OF_IMAGE in scans and any(warning in str(error) for warning in _HARMLESS_WARNINGS)
        if (salvaged := _salvage_pixels(decompress, 0 if is_harmless else options.required_fraction)) is None:
            raise ValueError(f"the JPEG image is damaged: {error}") from None
        pixels = salvaged
    if stored == 4:
        return _convert_inks(pixels, is_inverted=any(segment.startswith(_ADOBE_MARKER) for segment in segments))
    return pixels


def _salvage_pixels(decompress: Callable[..., Array], required_fraction: float) -> Array | None:
    """What libjpeg makes of a file that it warns about, or `None` if too many of the last rows are missing."""
    if required_fraction >= 1:
        return None
    try:
        pixels = decompress(strict=False)
    except ValueError:
        return None
    rows_read = len(np.trim_zeros((pixels != _MISSING_LEVEL).any((1, 2)), "b"))
    return pixels if rows_read >= required_fraction * len(pixels) else None


def _convert_inks(inks: Array, is_inverted: bool) -> Array:
    """CMYK as RGB. Files with Adobe's marker store 255 for no ink, and others 0."""
    light = (inks if is_inverted else ~inks).astype(np.uint16)
    return (light[..., :3] * light[..., 3:] // 255).astype(np.uint8)


def encode(
    pixels: Array,
    quality: int,
    progressive: bool = False,
    optimize: bool = False,
    halve_chroma: bool = True,
    density: tuple[str, int, int] = ("in", 300, 300),
    xmp: bytes = b"",
) -> bytes:
    height, width, channels = pixels.shape
    check_image_size(height, width, channels)
    if max(height, width) > _MAX_SIDE:
        raise ValueError(f"a JPEG image can be at most {_MAX_SIDE:,} pixels on a side, not {height} x {width}")
    unit, x_density, y_density = density
    options: dict[str, Any] = {"subsampling": "4:2:0" if halve_chroma else "4:4:4"} if channels == 3 else {}
    file = io.BytesIO()
    image = import_pillow().fromarray(pixels if channels == 3 else pixels[..., 0])
    image.save(file, "JPEG", quality=quality, progressive=progressive, optimize=optimize, xmp=xmp, **options)
    # Pillow has no option for centimetres, so the density is written at its fixed place in the JFIF header.
    file.seek(13)
    file.write(bytes([1 if unit == "in" else 2]) + x_density.to_bytes(2) + y_density.to_bytes(2))
    return file.getvalue()
