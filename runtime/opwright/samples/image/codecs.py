"""Sample calls of the ops in `opdefs/image/codecs.yaml`."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.samples.shared.tabulation import in_turn
from opwright_ops import raw


def _draw_png(random: np.random.Generator, _: Any) -> Any:
    return raw.EncodePng(random.integers(256, size=(3, 4, 3), dtype=np.uint8))


def _draw_jpeg(random: np.random.Generator, _: Any) -> Any:
    return raw.EncodeJpeg(random.integers(256, size=(9, 12, 3), dtype=np.uint8))


_JPEG_OPTIONS = {
    "contents": (_draw_jpeg, _draw_jpeg, _draw_jpeg, _draw_png),
    "channels": (0, 1, 3, 4),
    "ratio": (8, 4, 2, 1),
    "fancy_upscaling": (True, False),
    "try_recover_truncated": (False, True),
    "dct_method": ("", "INTEGER_FAST", "INTEGER_ACCURATE"),
}

still = in_turn(contents=(_draw_jpeg, _draw_png), channels=(0, 1, 3, 4))
any_image = in_turn(contents=(_draw_jpeg, _draw_png), channels=(0, 1, 3, 4), expand_animations=(True, False))
color = in_turn(contents=_draw_png, channels=(0, 3, 4))
animation = in_turn(contents=_draw_png)
jpeg = in_turn(**_JPEG_OPTIONS)
cropped_jpeg = in_turn(**_JPEG_OPTIONS, crop_window=[1, 0, 1, 2])
jpeg_header = in_turn(contents=_draw_jpeg)
