"""Gradients and batching rules of the ops that pad."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.rules.shared import batching, index_arrays
from opwright_ops import raw


def _widths_before(paddings: Any) -> Any:
    paddings = index_arrays.as_int64(paddings)
    return paddings[:, 0] if isinstance(paddings, np.ndarray) else raw.GatherV2(paddings, 0, 1)


def crop_borders(padded: Any, input: Any, paddings: Any) -> Any:
    """Return the part of `padded` that came from `input`."""
    return raw.Slice(padded, _widths_before(paddings), index_arrays.shape_of(input))


def batched_pad(input: Any, paddings: Any, constant_values: Any) -> Any:
    widths = index_arrays.prepend((0, 0), paddings)
    return batching.place_with_fillers(lambda x, filler: raw.PadV2(x, widths, filler), input, constant_values)
