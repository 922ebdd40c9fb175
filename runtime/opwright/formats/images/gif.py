"""GIF, with each frame painted over the one before, as TensorFlow does.

Pillow decompresses the frames. Its file reader is not used, because that also clears frames as a player would.
"""

from __future__ import annotations

import io
import struct
from typing import NamedTuple

import numpy as np

from opwright.core.dtypes import Array
from opwright.formats.images.pixels import check_image_size, import_pillow

_IMAGE, _EXTENSION, _TRAILER, _GRAPHIC_CONTROL = b",", b"!", b";", b"\xf9"
_OPAQUE = -1
"""The transparent index of a frame that has none. No pixel equals it."""


class _Frame(NamedTuple):
    left: int
    top: int
    width: int
    height: int
    palette: Array
    transparent_index: int
    is_interlaced: bool
    code_size: int
    blocks: bytes


def decode(data: bytes) -> Array:
    """The result is `[frames, height, width, 3]`, as large as the largest frame. What no frame paints is black."""
    frames = _read_frames(io.BytesIO(data))
    if not frames:
        raise ValueError("the GIF image has no frames")
    shape = len(frames), max(frame.height for frame in frames), max(frame.width for frame in frames), 3
    check_image_size(*shape)
    pictures = np.zeros(shape, np.uint8)
    for number, frame in enumerate(frames):
        if number:
            pictures[number] = pictures[number - 1]
        area = pictures[number, frame.top : frame.top + frame.height, frame.left : frame.left + frame.width]
        indices = _decompress_frame(frame)[: area.shape[0], : area.shape[1]]
        is_painted = indices != frame.transparent_index
        if indices.max(where=is_painted, initial=0) >= len(frame.palette):
            raise ValueError("the GIF image is damaged: a pixel's colour is not in the palette")
        np.copyto(area, frame.palette.take(indices, 0, mode="clip"), where=is_painted[..., None])
    return pictures


def _decompress_frame(frame: _Frame) -> Array:
    size, options = (frame.width, frame.height), (frame.code_size, frame.is_interlaced, -1)
    try:
        return np.asarray(import_pillow().frombytes("P", size, frame.blocks, "gif", *options))
    except ValueError as error:
        raise ValueError(f"the GIF image is damaged: {error}") from None


def _read_frames(file: io.BytesIO) -> list[_Frame]:
    shared_palette = _read_palette(file, flags=_read_exactly(file, 13)[10])
    frames, transparent_index = [], _OPAQUE
    while (kind := _read_exactly(file, 1)) != _TRAILER:
        if kind == _EXTENSION:
            label, blocks = _read_exactly(file, 1), _read_blocks(file)
            if label == _GRAPHIC_CONTROL and len(blocks) > 4:
                transparent_index = blocks[4] if blocks[1] & 1 else _OPAQUE
        elif kind == _IMAGE:
            left, top, width, height, flags = struct.unpack("<4HB", _read_exactly(file, 9))
            palette = _read_palette(file, flags) if flags & 0x80 else shared_palette
            pixels = bool(flags & 0x40), _read_exactly(file, 1)[0], _read_blocks(file)
            frames.append(_Frame(left, top, width, height, palette, transparent_index, *pixels))
            transparent_index = _OPAQUE
        else:
            raise ValueError(f"the GIF image is damaged: byte {file.tell() - 1} starts no known block")
    return frames


def _read_palette(file: io.BytesIO, flags: int) -> Array:
    count = 2 << (flags & 7) if flags & 0x80 else 0
    return np.frombuffer(_read_exactly(file, 3 * count), np.uint8).reshape(count, 3)


def _read_blocks(file: io.BytesIO) -> bytes:
    """A run of blocks that each start with their length, up to and with the empty one that ends it."""
    parts = []
    while (length := _read_exactly(file, 1)) != b"\0":
        parts += [length, _read_exactly(file, length[0])]
    return b"".join([*parts, length])


def _read_exactly(file: io.BytesIO, count: int) -> bytes:
    if len(data := file.read(count)) < count:
        raise ValueError("the GIF image is damaged: the file ends early")
    return data
