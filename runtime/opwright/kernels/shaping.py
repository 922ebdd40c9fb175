"""Giving an array another shape."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from opwright.core.dtypes import Array
from opwright.core.shapes import Unknown, broadcast

_QUICKER_TO_COPY = 4096


def reshaped(size: Any, wanted: Sequence[Any]) -> tuple[Any, ...]:
    """`wanted`, with its `-1` worked out for an array of `size` elements."""
    free = [axis for axis, n in enumerate(wanted) if not isinstance(n, Unknown) and n < 0]
    if len(free) > 1 or (free and wanted[free[0]] != -1):
        raise ValueError(f"a shape may hold one -1 and no other negative size, got {list(wanted)}")
    sizes = list(wanted)
    if free:
        rest = -math.prod(wanted)
        sizes[free[0]] = size // rest if isinstance(rest, Unknown) or rest else 0
    if (math.prod(sizes) == size) is False:
        raise ValueError(f"cannot give {size} elements the shape {list(wanted)}")
    return tuple(sizes)


def broadcast_to(x: Array, shape: tuple[int, ...]) -> Array:
    if math.prod(shape) > _QUICKER_TO_COPY:
        return np.broadcast_to(x, shape)
    result = np.empty(shape, x.dtype)
    result[...] = x
    return result


def broadcast_axes(first: tuple[int, ...], second: tuple[int, ...]) -> tuple[list[int], ...]:
    rank = len(broadcast(first, second))
    padded = ((1,) * (rank - len(shape)) + shape for shape in (first, second))
    return tuple([axis for axis, size in enumerate(shape) if size == 1 and first != second] for shape in padded)
