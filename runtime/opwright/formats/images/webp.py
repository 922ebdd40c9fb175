"""WebP, still or animated."""

from __future__ import annotations

import io

import numpy as np

from opwright.core.dtypes import Array
from opwright.formats.images.pixels import check_image_size, import_pillow


def decode(data: bytes, channels: int) -> Array:
    """The result is `[frames, height, width, channels]`. An animation has alpha unless 3 channels are asked for."""
    if channels == 1:
        raise ValueError("a WebP image can be read with 3 or 4 channels, not 1")
    if data[12:16] == b"VP8X":  # Opening the file allocates the canvas, whose size this header gives.
        check_image_size(int.from_bytes(data[27:30], "little") + 1, int.from_bytes(data[24:27], "little") + 1, 3)
    try:
        image = import_pillow("WebPImagePlugin").WebPImageFile(io.BytesIO(data))
        channels = channels or (4 if image.is_animated else len(image.mode))
        shape = image.n_frames, image.height, image.width, channels
        check_image_size(*shape)
        frames = np.empty(shape, np.uint8)
        for number in range(len(frames)):
            image.seek(number)
            frames[number] = image.convert("RGBA"[:channels])
    except (OSError, EOFError, SyntaxError) as error:
        raise ValueError(f"the WebP image is damaged: {error}") from None
    return frames
