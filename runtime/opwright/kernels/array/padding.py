"""Borders around an array: of a constant, or of its own mirror image."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from opwright.core.dtypes import Array, DType
from opwright.core.shapes import Unknown, check_size
from opwright.kernels.array.filling import fill, zeros
from opwright.kernels.array.shapes import remembered
from opwright.kernels.shared.indices import moved

_QUICKER_TO_FILL_ALL = 2**14


def padded(shape: Any, paddings: Any, mode: str | None = None) -> tuple[Any, ...]:
    """The shape with its borders, which in a mirroring `mode` can be no wider than what they mirror."""
    result = []
    for axis in range(len(shape if isinstance(paddings, Unknown) else paddings)):
        size, before, after = shape[axis], paddings[axis][0], paddings[axis][1]
        for width in (before, after):
            if (width < 0) is True:
                raise ValueError(f"paddings must not be negative, got {width} for axis {axis}")
            if mode and (width > 0) is True and (width > size - (mode == "REFLECT")) is True:
                raise ValueError(f"an axis of size {size} is too short for a {mode} border of {width}")
        result.append(before + size + after)
    return tuple(result)


def unpadded(shape: Any, paddings: Any, mode: str) -> tuple[Any, ...]:
    inner = tuple(shape[axis] - before - after for axis, (before, after) in enumerate(paddings))
    if any((size < 0) is True for size in inner):
        raise ValueError(f"paddings {paddings} are wider than an array of shape {shape}")
    padded(inner, paddings, mode)
    return inner


@remembered
def _inner(shape: tuple[int, ...], widths: tuple[int, ...], mode: str) -> tuple[int, ...]:
    return unpadded(shape, tuple(zip(widths[::2], widths[1::2], strict=True)), mode)


@remembered
def _layout(
    shape: tuple[int, ...], dtype: DType, widths: tuple[int, ...], mode: str | None
) -> tuple[tuple[int, ...], tuple[Any, ...], list[tuple[Any, Any]]]:
    """The padded shape, the index of the original within it, and that of each border and of what it mirrors.

    A border spans all of the axes before its own and the interior of those after it, so none overlap, and each
    mirrors only the interior and earlier borders.
    """
    outer = padded(shape, list(zip(widths[::2], widths[1::2], strict=True)), mode)
    check_size(outer, dtype)
    interior = tuple(slice(before, before + size) for before, size in zip(widths[::2], shape, strict=True))
    skipped = mode == "REFLECT"
    borders = []
    for axis, part in enumerate(interior):
        before, after, end = part.start, outer[axis] - part.stop, part.stop - skipped
        sides = [(slice(before), slice(2 * before + skipped - 1, before + skipped - 1, -1))] * bool(before)
        sides += [(slice(part.stop, None), slice(end - 1, end - after - 1 if end > after else None, -1))] * bool(after)
        whole, rest = (slice(None),) * axis, interior[axis + 1 :]
        borders += [((*whole, border, *rest), (*whole, image, *rest)) for border, image in sides]
    return outer, (*interior, ...), borders


def pad(x: Array, paddings: Array | tuple[int, ...], value: Array | None = None) -> Array:
    widths = paddings if isinstance(paddings, tuple) else tuple(paddings.ravel().tolist())
    shape, interior, borders = _layout(x.shape, x.dtype, widths, None)
    if not borders:
        return x
    if x.size <= _QUICKER_TO_FILL_ALL:
        result = zeros(shape, x.dtype) if value is None else fill(shape, value)
    else:
        result = np.empty(shape, x.dtype)
        for border, _ in borders:
            result[border] = zeros((), x.dtype) if value is None else value
    result[interior] = x
    return result


def mirror_pad(x: Array, paddings: Array, mode: str) -> Array:
    widths = tuple(paddings.ravel().tolist())
    return moved(_mirror_pad, x, math.prod(_layout(x.shape, x.dtype, widths, mode)[0]), widths, mode)


def _mirror_pad(x: Array, widths: tuple[int, ...], mode: str) -> Array:
    shape, interior, borders = _layout(x.shape, x.dtype, widths, mode)
    result = np.empty(shape, x.dtype)
    result[interior] = x
    for border, image in borders:
        result[border] = result[image]
    return result


def fold_borders(x: Array, paddings: Array, mode: str) -> Array:
    """The transpose of `mirror_pad`."""
    widths = tuple(paddings.ravel().tolist())
    _, interior, borders = _layout(_inner(x.shape, widths, mode), x.dtype, widths, mode)
    result = x.copy()
    for border, image in reversed(borders):
        mirrored = result[image]
        mirrored += result[border]
    return np.asarray(result[interior])
