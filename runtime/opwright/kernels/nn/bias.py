"""Arithmetic between an array and a vector that has one element per channel."""

from __future__ import annotations

import functools
from typing import Any

from opwright.core.dtypes import Array
from opwright.kernels.math.reductions import sum_over
from opwright.kernels.shared.indices import spreading

_LARGE = 2**14
_LONG_RUN = 256


def along_channels(vector: Array, x: Array, data_format: str) -> Any:
    """`vector`, shaped to broadcast along the channel axis of `x`."""
    if data_format[1] == "C":
        return vector[spreading(x.shape, 1)]
    if x.size < _LARGE or len(vector) >= _LONG_RUN or x.size < 8 * x.shape[-2] * len(vector):
        return vector[spreading(x.shape, -1)]
    # Repeated for a whole row, it lets NumPy's innermost loop run over more than a few channels.
    return vector[None].repeat(x.shape[-2], 0)


@functools.cache
def other_axes(rank: int, data_format: str) -> tuple[int, ...]:
    return (0, *range(2, rank)) if data_format[1] == "C" else tuple(range(rank - 1))


def channel_sums(x: Array, data_format: str) -> Any:
    return sum_over(x, other_axes(x.ndim, data_format))
