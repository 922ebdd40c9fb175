"""Padding an array with a constant, or with its own mirror image."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.core.dtypes import Array, DType
from opwright.core.shapes import Unknown, check_size, known_true
from opwright.kernels.array.filling import fill, zeros
from opwright.kernels.shared.caching import cache_by_shape


def padded_shape(shape: Any, paddings: Any, mode: str | None = None) -> tuple[Any, ...]:
    """Return the padded shape. In a mirroring `mode`, a border can be no wider than what it mirrors."""
    result = []
    for axis in range(len(shape if isinstance(paddings, Unknown) else paddings)):
        size, before, after = shape[axis], paddings[axis][0], paddings[axis][1]
        for width in (before, after):
            if known_true(width < 0):
                raise ValueError(f"paddings must not be negative, got {width} for axis {axis}")
            if mode and known_true(width > 0) and known_true(width > size - (mode == "REFLECT")):
                raise ValueError(f"an axis of size {size} is too short for a {mode} border of {width}")
        result.append(before + size + after)
    return tuple(result)


def unpadded_shape(shape: Any, paddings: Any, mode: str) -> tuple[Any, ...]:
    inner = tuple(shape[axis] - before - after for axis, (before, after) in enumerate(paddings))
    if any(known_true(size < 0) for size in inner):
        raise ValueError(f"paddings {paddings} are wider than an array of shape {shape}")
    padded_shape(inner, paddings, mode)
    return inner


@cache_by_shape
def _find_inner_shape(shape: tuple[int, ...], widths: tuple[int, ...], mode: str) -> tuple[int, ...]:
    return unpadded_shape(shape, tuple(zip(widths[::2], widths[1::2], strict=True)), mode)


@cache_by_shape
def _lay_out_borders(
    shape: tuple[int, ...], dtype: DType, widths: tuple[int, ...], mode: str | None
) -> tuple[tuple[int, ...], tuple[Any, ...], list[tuple[Any, Any]]]:
    """Return the padded shape, the index of the input within it, and the indices of each border and its source.

    A border spans the whole of the axes before its own, and only the interior of those after it. So no borders
    overlap, and each one mirrors only the interior and earlier borders.
    """
    outer = padded_shape(shape, list(zip(widths[::2], widths[1::2], strict=True)), mode)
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
    shape, interior, borders = _lay_out_borders(x.shape, x.dtype, widths, None)
    if not borders:
        return x
    result = zeros(shape, x.dtype) if value is None else fill(shape, value)
    result[interior] = x
    return result


def mirror_pad(x: Array, paddings: Array, mode: str) -> Array:
    widths = tuple(paddings.ravel().tolist())
    shape, interior, borders = _lay_out_borders(x.shape, x.dtype, widths, mode)
    result = np.empty(shape, x.dtype)
    result[interior] = x
    for border, image in borders:
        result[border] = result[image]
    return result


def fold_borders(x: Array, paddings: Array, mode: str) -> Array:
    """Add each border to the elements that it mirrors, and remove it. This is the transpose of `mirror_pad`."""
    widths = tuple(paddings.ravel().tolist())
    _, interior, borders = _lay_out_borders(_find_inner_shape(x.shape, widths, mode), x.dtype, widths, mode)
    result = x.copy()
    for border, image in reversed(borders):
        mirrored = result[image]
        mirrored += result[border]
    return np.asarray(result[interior])
