"""Arithmetic between an array and a vector that has one element per channel."""

from __future__ import annotations

from typing import Any

from opwright.core.dtypes import Array
from opwright.kernels.math.reductions import sum_over


def align_with_channels(vector: Array, x: Array, data_format: str) -> Any:
    """Reshape `vector` so that it broadcasts along the channel axis of `x`."""
    return vector.reshape(len(vector), *[1] * (x.ndim - 2)) if data_format[1] == "C" else vector


def other_axes(rank: int, data_format: str) -> tuple[int, ...]:
    """Return every axis but that of the channels."""
    return (0, *range(2, rank)) if data_format[1] == "C" else tuple(range(rank - 1))


def sum_per_channel(x: Array, data_format: str) -> Any:
    return sum_over(x, other_axes(x.ndim, data_format))
