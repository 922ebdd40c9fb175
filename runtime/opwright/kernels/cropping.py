"""Sampling a regular grid of points inside each of several boxes, and the gradients of that."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from opwright.core.dtypes import Array
from opwright.core.lazy import LazyModule
from opwright.core.shapes import check_size
from opwright.kernels.constants import ZERO
from opwright.kernels.indices import check_indices
from opwright.kernels.reductions import is_finite

_sparse = LazyModule("scipy.sparse")

_BLOCK = 2**15
"""Elements of the crops that are worked on at once, so that temporaries stay in the cache."""


class _Line(NamedTuple):
    """The samples of each box along one axis."""

    pixels: Array
    """The pixel before and the one after each sample, along a leading axis; or only the nearest."""
    fractions: Array
    inside: Array


def _line(starts: Array, stops: Array, count: int, extent: int, method: str) -> _Line:
    last, zero = np.array(extent - 1, starts.dtype), ZERO[starts.dtype]
    if count > 1:
        positions = starts * last + np.arange(count, dtype=np.float32) * ((stops - starts) * last / (count - 1))
    else:
        positions = (starts + stops) * (0.5 * last)
    inside = (positions >= zero) & (positions <= last)
    positions = np.where(inside, positions, zero)
    before = np.floor(positions)
    fractions = positions - before
    pixels = [before + (fractions >= 0.5)] if method == "nearest" else [before, np.ceil(positions)]
    return _Line(np.array(pixels, np.intp), fractions, inside)


class _Grid(NamedTuple):
    """The samples of some of the boxes. Each array broadcasts against their crops."""

    boxes: slice
    corners: Array
    """The pixels around each sample, numbered through the whole batch; the leading axes are vertical and horizontal."""
    down: Array
    across: Array
    outside: Array


def _grids(
    boxes: Array, box_ind: Array, image_shape: Sequence[int], size: Sequence[int], method: str, block: int = _BLOCK
) -> Iterator[_Grid]:
    count, height, width, channels = image_shape
    if not is_finite(boxes):
        raise ValueError("the boxes must not hold NaN or infinity")
    check_indices(box_ind, count, "box_ind")
    rows = _line(boxes[:, 0:1], boxes[:, 2:3], size[0], height, method)
    columns = _line(boxes[:, 1:2], boxes[:, 3:4], size[1], width, method)
    row_starts = (box_ind.astype(np.intp)[:, None] * height + rows.pixels) * width
    step = max(block // max(size[0] * size[1] * channels, 1), 1)
    for start in range(0, len(boxes), step):
        part = slice(start, start + step)
        yield _Grid(
            part,
            row_starts[:, None, part, :, None] + columns.pixels[:, part, None, :],
            rows.fractions[part, :, None, None],
            columns.fractions[part, None, :, None].repeat(channels, 3),
            ~(rows.inside[part, :, None] & columns.inside[part, None, :]),
        )


def _pixels(image: Array) -> Array:
    count, height, width, channels = image.shape
    return np.ascontiguousarray(image).reshape(count * height * width, channels)


def _between(ends: Array, fractions: Array) -> Array:
    result: Array = ends[1] - ends[0]
    result *= fractions
    result += ends[0]
    return result


def crop(image: Array, boxes: Array, box_ind: Array, size: tuple[int, int], method: str, fill: float) -> Array:
    shape = len(boxes), *size, image.shape[3]
    check_size(shape, np.dtype(np.float32))
    crops, pixels = np.empty(shape, np.float32), _pixels(image)
    for grid in _grids(boxes, box_ind, image.shape, size, method):
        corners = pixels.take(grid.corners, 0).astype(np.float32, copy=False)
        values = corners[0, 0]
        if method != "nearest":
            values = _between(_between(corners.swapaxes(0, 1), grid.across), grid.down)
        values[grid.outside] = fill
        crops[grid.boxes] = values
    return crops


def image_gradient(grads: Array, boxes: Array, box_ind: Array, image_shape: tuple[int, ...], method: str) -> Array:
    check_size(image_shape, grads.dtype)
    *pixels, channels = image_shape
    whole = next(_grids(boxes, box_ind, (*pixels, 1), grads.shape[1:3], method, block=sys.maxsize), None)
    if whole is None:
        return np.zeros(image_shape, grads.dtype)
    inside = np.flatnonzero(~whole.outside)
    weights: Array = np.ones((), grads.dtype)
    if method != "nearest":
        weights = np.array([1 - whole.down, whole.down])[:, None] * np.array([1 - whole.across, whole.across])
        weights = weights[..., 0]
    taps, samples = len(whole.corners) ** 2, whole.outside.size
    weights, corners = (x.reshape(taps, samples).T[inside].ravel() for x in np.broadcast_arrays(weights, whole.corners))
    column_ends = np.concatenate([[0], np.cumsum(~whole.outside) * taps])
    spread = _sparse.csc_array((weights, corners, column_ends), (math.prod(pixels), samples))
    image: Array = spread @ grads.reshape(samples, channels)
    return image.reshape(image_shape)


def box_gradient(grads: Array, image: Array, boxes: Array, box_ind: Array) -> Array:
    result, pixels = np.empty(boxes.shape, np.float32), _pixels(image)
    for grid in _grids(boxes, box_ind, image.shape, grads.shape[1:3], "bilinear"):
        corners = pixels.take(grid.corners, 0).astype(np.float32, copy=False)
        slopes = _between(corners[1] - corners[0], grid.across), _between(corners[:, 1] - corners[:, 0], grid.down)
        for axis, slope in enumerate(slopes):
            pulls = np.where(grid.outside, 0, np.vecdot(slope, grads[grid.boxes])).sum(2 - axis)
            count = pulls.shape[1]
            along = np.arange(count) / (count - 1) if count > 1 else np.full(count, 0.5)
            result[grid.boxes, axis::2] = pulls @ np.array([1 - along, along]).T * (image.shape[1 + axis] - 1)
    return result
