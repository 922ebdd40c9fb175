"""Sampling a regular grid of points inside each of several boxes, and the gradients of that."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from opwright.core.dtypes import Array
from opwright.core.shapes import check_size
from opwright.kernels.shared.indices import check_indices
from opwright.kernels.shared.masks import any_true, is_finite
from opwright.system.lazy_imports import LazyModule

_sparse = LazyModule("scipy.sparse")

_FLOAT32 = np.dtype(np.float32)
_BLOCK = 2**15
"""Elements of the crops that are worked on at once, so that temporaries stay in the cache. Otherwise cropping a hundred
regions from a feature map takes 2.6 times as long."""


def _locate_samples(starts: Array, stops: Array, count: int, extent: int, method: str) -> tuple[Array, Array, Array]:
    """Locate the samples along one axis, with a row for each box.

    Return the pixels that each one reads, along a new first axis; its fraction of the way from the first of them to
    the second; and whether it lies outside the image.
    """
    if count == 1:
        starts = stops = (starts + stops) * 0.5
    last = np.float32(extent - 1)
    places = starts * last + np.arange(count, dtype=_FLOAT32) * ((stops - starts) * last / max(count - 1, 1))
    outside = ~((places >= 0) & (places <= last))
    np.putmask(places, outside, 0)
    before = np.floor(places)
    fractions = places - before
    pixels = np.array([before + (fractions >= 0.5)] if method == "nearest" else [before, np.ceil(places)], np.intp)
    return pixels, fractions, outside


class _Grid(NamedTuple):
    """The samples of some of the boxes. Each array broadcasts against their crops."""

    boxes: slice
    corners: Array
    """The pixels around each sample, numbered through the whole batch; the leading axes are horizontal and vertical."""
    down: Array
    across: Array
    outside: Array


def _iterate_grids(
    boxes: Array, box_ind: Array, image_shape: Sequence[int], size: tuple[int, ...], method: str, block: int = _BLOCK
) -> Iterator[_Grid]:
    count, height, width, channels = image_shape
    if not is_finite(boxes):
        raise ValueError("the boxes must not hold NaN or infinity")
    check_indices(box_ind, count, "box_ind")
    if not len(boxes):  # the size may then be too large to lay out
        return
    top, left, bottom, right = boxes.T[..., None]
    rows, down, rows_outside = _locate_samples(top, bottom, size[0], height, method)
    columns, across, columns_outside = _locate_samples(left, right, size[1], width, method)
    row_starts = (rows + box_ind[:, None].astype(np.intp) * height) * width
    step = max(block // max(size[0] * size[1] * channels, 1), 1)
    for start in range(0, len(boxes), step):
        part = slice(start, start + step)
        yield _Grid(
            part,
            row_starts[:, part, :, None] + columns[:, None, part, None],
            down[part, :, None, None],
            across[part, None, :, None].repeat(channels, 3),
            rows_outside[part, :, None] | columns_outside[part, None, :],
        )


def _list_pixels(image: Array) -> Array:
    count, height, width, channels = image.shape
    return np.ascontiguousarray(image).reshape(count * height * width, channels)


def _interpolate(ends: Array, fractions: Array) -> Array:
    """Interpolate linearly from `ends[0]` to `ends[1]`, overwriting the latter."""
    start = ends[0]
    result: Array = ends[1]
    result -= start
    result *= fractions
    result += start
    return result


def crop(image: Array, boxes: Array, box_ind: Array, size: tuple[int, int], method: str, fill: float) -> Array:
    shape = len(boxes), *size, image.shape[3]
    check_size(shape, _FLOAT32)
    crops, pixels = np.empty(shape, _FLOAT32), _list_pixels(image)
    for grid in _iterate_grids(boxes, box_ind, image.shape, size, method):
        corners, values = pixels.take(grid.corners, 0).astype(_FLOAT32, copy=False), crops[grid.boxes]
        values[...] = (
            corners[0, 0] if method == "nearest" else _interpolate(_interpolate(corners, grid.across), grid.down)
        )
        if any_true(grid.outside):
            values[grid.outside] = fill
        del corners  # Holding two blocks at once would make the allocator release pages and fault them in again.
    return crops


def backprop_image(grads: Array, boxes: Array, box_ind: Array, image_shape: tuple[int, ...], method: str) -> Array:
    check_size(image_shape, grads.dtype)
    *pixels, channels = image_shape
    whole = next(_iterate_grids(boxes, box_ind, (*pixels, 1), grads.shape[1:3], method, block=sys.maxsize), None)
    if whole is None:
        return np.zeros(image_shape, grads.dtype)
    taps, samples, (inside,) = len(whole.corners) ** 2, whole.outside.size, (~whole.outside).ravel().nonzero()
    if method == "nearest":
        weights = np.ones(samples, grads.dtype)
    else:
        weights = np.array([1 - whole.across, whole.across])[:, None] * np.array([1 - whole.down, whole.down])
    weights, corners = (x.reshape(taps, samples).T.take(inside, 0).ravel() for x in (weights, whole.corners))
    column_ends = np.zeros(samples + 1, np.intp)
    np.add.accumulate(~whole.outside.ravel() * taps, out=column_ends[1:])
    spread = _sparse.csc_array((weights, corners, column_ends), (math.prod(pixels), samples))
    image: Array = spread @ grads.reshape(samples, channels)
    return image.reshape(image_shape)


def _weigh_box_edges(count: int, extent: int) -> Array:
    """Return how far each of `count` samples moves when the start of its box moves, and when the end does."""
    along = np.arange(count) / (count - 1) if count > 1 else np.full(count, 0.5)
    leverage: Array = np.stack([1 - along, along], 1) * (extent - 1)
    return leverage


def backprop_boxes(grads: Array, image: Array, boxes: Array, box_ind: Array) -> Array:
    result, pixels = np.empty(boxes.shape, _FLOAT32), _list_pixels(image)
    for grid in _iterate_grids(boxes, box_ind, image.shape, grads.shape[1:3], "bilinear"):
        corners = pixels.take(grid.corners, 0).astype(_FLOAT32, copy=False)
        slopes = (
            _interpolate(corners[:, 1] - corners[:, 0], grid.across),
            _interpolate(corners[1] - corners[0], grid.down),
        )
        for axis, slope in enumerate(slopes):
            pulls = np.vecdot(slope, grads[grid.boxes])
            np.putmask(pulls, grid.outside, 0)
            leverage = _weigh_box_edges(grads.shape[1 + axis], image.shape[1 + axis])
            result[grid.boxes, axis::2] = np.add.reduce(pulls, 2 - axis).dot(leverage)
    return result
