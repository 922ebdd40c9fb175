"""PNG, with the conversions between colour types that libpng makes for TensorFlow.

Pillow undoes the row filters and the interlacing. Its file reader is not used, because that drops the low byte of
16-bit colour, skips the checksums of the pixels, and accepts a stream that ends early.
"""

from __future__ import annotations

import struct
import zlib

import numpy as np

from opwright.core.dtypes import Array
from opwright.formats.images.pixels import check_image_size, convert_channels, import_pillow

SIGNATURE = b"\x89PNG\r\n\x1a\n"
_HEADER = struct.Struct(">IIBBBBB")
_GRAY, _RGB, _PALETTE, _GRAY_ALPHA, _RGBA = 0, 2, 3, 4, 6
_CHANNELS = {_GRAY: 1, _RGB: 3, _PALETTE: 1, _GRAY_ALPHA: 2, _RGBA: 4}
_DEPTHS = {_GRAY: (1, 2, 4, 8, 16), _RGB: (8, 16), _PALETTE: (1, 2, 4, 8), _GRAY_ALPHA: (8, 16), _RGBA: (8, 16)}
_MODES = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}
# Each of Adam7's passes has a first row, a first column, and a step along each.
_INTERLACED_PASSES = ((0, 0, 8, 8), (0, 4, 8, 8), (4, 0, 8, 4), (0, 2, 4, 4), (2, 0, 4, 2), (0, 1, 2, 2), (1, 0, 2, 1))
_GRAY_WEIGHTS = np.array([9797, 19234, 3737], np.uint32)
"""0.299, 0.587 and 0.114, in units of 2**-15."""
_SRGB_GAMMA = 0.45455


def decode(data: bytes, channels: int, keep_16_bits: bool) -> Array:
    """The pixels are uint16 if the file's are and `keep_16_bits` is set, and otherwise uint8."""
    chunks = _read_chunks(data)
    if len(chunks.get(b"IHDR", b"")) != _HEADER.size:
        raise ValueError("the PNG image is damaged: it has no header")
    width, height, depth, color_type, compression, filtering, interlacing = _HEADER.unpack(chunks[b"IHDR"])
    if depth not in _DEPTHS.get(color_type, ()) or compression or filtering or interlacing > 1:
        raise ValueError("the PNG image is damaged: its header names no valid pixel format")
    stored, transparency = _CHANNELS[color_type], chunks.get(b"tRNS", b"")
    channels = channels or (3 + bool(transparency) if color_type == _PALETTE else stored)
    check_image_size(height, width, max(channels, stored))
    pixels = _read_samples(chunks.get(b"IDAT", b""), (height, width, stored), depth, bool(interlacing))
    if color_type == _PALETTE:
        pixels = _read_palette(chunks.get(b"PLTE", b""), transparency).take(pixels[..., 0], 0)
    else:
        pixels = _expand_samples(pixels, depth, transparency if channels == 4 and stored % 2 else b"")
    if channels == 1 and pixels.shape[2] >= 3:
        gamma = _SRGB_GAMMA if b"sRGB" in chunks else int.from_bytes(chunks.get(b"gAMA", b"")[:4]) / 100_000
        pixels = _convert_to_gray(pixels[..., :3], gamma or 1)
    pixels = convert_channels(pixels, channels)
    return (pixels >> 8).astype(np.uint8) if depth == 16 and not keep_16_bits else pixels


def _read_chunks(data: bytes) -> dict[bytes, bytes]:
    """The contents of the chunks of each type, joined."""
    chunks: dict[bytes, list[memoryview]] = {}
    view, start = memoryview(data), len(SIGNATURE)
    while b"IEND" not in chunks:
        end = start + 8 + int.from_bytes(view[start : start + 4])
        if end + 4 > len(data):
            raise ValueError("the PNG image is damaged: the file ends early")
        kind = data[start + 4 : start + 8]
        if zlib.crc32(view[start + 4 : end]) == int.from_bytes(view[end : end + 4]):
            chunks.setdefault(kind, []).append(view[start + 8 : end])
        elif kind[:1].isupper():  # A lowercase initial marks a chunk that a reader can do without.
            raise ValueError(f"the PNG image is damaged: its chunk {kind!r} has a wrong checksum")
        start = end + 4
    return {kind: b"".join(parts) for kind, parts in chunks.items()}


def _read_samples(compressed: bytes, shape: tuple[int, int, int], depth: int, is_interlaced: bool) -> Array:
    height, width, channels = shape
    size = sum(
        len(range(top, height, down)) * (1 + (columns * channels * depth + 7) // 8)
        for top, left, down, across in (_INTERLACED_PASSES if is_interlaced else [(0, 0, 1, 1)])
        if (columns := len(range(left, width, across)))
    )
    try:
        rows = zlib.decompressobj().decompress(compressed, size)
    except zlib.error as error:
        raise ValueError(f"the PNG image is damaged: {error}") from None
    if len(rows) < size:
        raise ValueError("the PNG image is damaged: it has too few pixels for its size")
    stream = zlib.compress(rows, 0)  # Pillow reads only zlib streams, and level 0 just copies.

    def unfilter(mode: str, layout: str) -> Array:
        try:
            image = import_pillow().frombytes(mode, (width, height), stream, "zip", layout, int(is_interlaced))
        except ValueError:
            raise ValueError("the PNG image is damaged: a row has an unknown filter") from None
        return np.array(image).reshape(height, width, -1)

    if depth < 8:
        return unfilter("P", f"P;{depth}")
    if (mode := _MODES.get(channels * depth // 8)) is not None:
        return unfilter(mode, mode).view(f">u{depth // 8}").astype(f"u{depth // 8}", copy=False)
    # Pillow holds at most four bytes for a pixel, so the high and the low bytes are read in turn.
    high, low = (unfilter(_MODES[channels], f"{_MODES[channels]};16{order}") for order in "BL")
    samples: Array = high.astype(np.uint16) << 8 | low
    return samples


def _read_palette(colors: bytes, alphas: bytes) -> Array:
    if not colors or len(colors) % 3 or len(colors) > 3 * 256:
        raise ValueError("the PNG image is damaged: it has no valid palette")
    palette = np.zeros((256, 4 if alphas else 3), np.uint8)
    palette[: len(colors) // 3, :3] = np.frombuffer(colors, np.uint8).reshape(-1, 3)
    if alphas:
        palette[:, 3] = np.frombuffer(alphas[:256].ljust(256, b"\xff"), np.uint8)
    return palette


def _expand_samples(samples: Array, depth: int, transparent_color: bytes) -> Array:
    """Scale samples of under 8 bits to bytes, and add an alpha channel if one colour is transparent."""
    pixels = samples * np.uint8(255 // (2**depth - 1)) if depth < 8 else samples
    if len(transparent_color) != 2 * samples.shape[2]:
        return pixels
    is_opaque = (samples != np.frombuffer(transparent_color, ">u2")).any(2, keepdims=True)
    return np.concatenate([pixels, is_opaque.astype(pixels.dtype) * np.iinfo(pixels.dtype).max], 2)


def _convert_to_gray(colors: Array, gamma: float) -> Array:
    """If the file states a gamma, the colours are mixed as amounts of light. The rounding is libpng's."""
    half = np.uint32(2**14)
    if abs(gamma - 1) < 0.05:
        gray = (colors @ _GRAY_WEIGHTS + half * (colors.dtype == np.uint16)) >> 15
    else:
        white = np.iinfo(colors.dtype).max
        to_light, from_light = (
            np.floor(white * np.linspace(0, 1, white + 1) ** power + 0.5).astype(colors.dtype)
            for power in (1 / gamma, gamma)
        )
        mixed = from_light[(to_light[colors] @ _GRAY_WEIGHTS + half) >> 15]
        gray = np.where((colors == colors[..., :1]).all(2), colors[..., 0], mixed)
    result: Array = gray.astype(colors.dtype)[..., None]
    return result


def encode(pixels: Array, level: int) -> bytes:
    """Pillow cannot write 16-bit colour, so the file is put together here, with each row less the one above."""
    height, width, channels = pixels.shape
    check_image_size(height, width, channels)
    samples = np.ascontiguousarray(pixels, pixels.dtype.newbyteorder(">")).reshape(height, -1).view(np.uint8)
    rows = np.empty((height, 1 + samples.shape[1]), np.uint8)
    rows[:, 0], rows[:, 1:] = 2, samples  # 2 is the number of the filter "Up".
    rows[1:, 1:] -= samples[:-1]
    color_type = (_GRAY, _GRAY_ALPHA, _RGB, _RGBA)[channels - 1]
    header = _HEADER.pack(width, height, 8 * pixels.itemsize, color_type, 0, 0, 0)
    chunks = (b"IHDR" + header, b"IDAT" + zlib.compress(rows.data, level), b"IEND")
    return SIGNATURE + b"".join((len(each) - 4).to_bytes(4) + each + zlib.crc32(each).to_bytes(4) for each in chunks)
