"""Gradients and batching rules of the ops that pad."""

from __future__ import annotations

from typing import Any

from opwright.rules.shared import batching, index_arrays
from opwright_ops import raw


def crop_borders(padded: Any, input: Any, paddings: Any) -> Any:
    """Return the part of `padded` that came from `input`."""
    return raw.Slice(padded, index_arrays.as_int64(paddings)[:, 0], index_arrays.shape_of(input))


def batched_pad(input: Any, paddings: Any, constant_values: Any) -> Any:
    widths = index_arrays.prepend((0, 0), paddings)
    return batching.place_with_fillers(lambda x, filler: raw.PadV2(x, widths, filler), input, constant_values)
