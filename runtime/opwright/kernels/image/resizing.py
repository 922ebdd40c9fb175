"""Resizing NHWC images, one axis at a time.

Positions are worked out in float32, as TensorFlow does, since their rounding decides which pixels are read.
The weights are cached because resizing a small image takes five times as long without that.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from opwright.core.dtypes import Array, DType
from opwright.core.shapes import check_size
from opwright.kernels.array.filling import allocate_zeros
from opwright.system.lazy_imports import LazyModule

_sparse = LazyModule("scipy.sparse")

_FLOAT32 = np.dtype(np.float32)

_CUBIC_STEPS = 1024
"""TensorFlow tabulates the cubic at this many fractions of a pixel."""

_BLOCK = 2**15
"""Elements interpolated at once, so that temporaries stay in the cache. Otherwise resizing a photo takes up to
3.7 times as long."""


class Axis(NamedTuple):
    """How one axis is resized."""

    old: int
    new: int
    align_corners: bool
    half_pixel_centers: bool

    @property
    def scale(self) -> np.float32:
        ends = int(self.align_corners and self.new > 1)
        return np.float32(self.old - ends) / np.float32(self.new - ends)

    @property
    def centers(self) -> Array:
        """Where each new pixel lies, counted from the old image's edge."""
        return (np.arange(self.new, dtype=np.float32) + np.float32(0.5 * self.half_pixel_centers)) * self.scale

    @property
    def positions(self) -> Array:
        """Where each new pixel lies, in units of old indices."""
        return self.centers - np.float32(0.5 * self.half_pixel_centers)

    def clip_indices(self, indices: Array) -> Array:
        clipped: Array = np.clip(indices.astype(np.intp), 0, self.old - 1)
        return clipped


Method: TypeAlias = Callable[[Axis], tuple[Array, Array]]
"""A function that gives the old pixels that each new one mixes, and their weights. Both have a column
for each new pixel."""


def nearest(axis: Axis) -> tuple[Array, Array]:
    indices = axis.clip_indices(axis.centers.astype(np.float64) + 0.5 * axis.align_corners)
    return indices[None], np.ones((1, axis.new), np.float32)


def linear(axis: Axis) -> tuple[Array, Array]:
    positions = axis.positions
    fractions = positions - np.floor(positions)
    return axis.clip_indices(np.stack([np.floor(positions), np.ceil(positions)])), np.stack([1 - fractions, fractions])


def cubic(axis: Axis) -> tuple[Array, Array]:
    positions, offsets = axis.positions, np.arange(-1, 3)[:, None]
    starts = np.floor(positions)
    distance = np.abs(np.rint((positions - starts) * _CUBIC_STEPS) / _CUBIC_STEPS - offsets)
    slope = -0.5 if axis.half_pixel_centers else -0.75
    near = ((slope + 2) * distance - (slope + 3)) * distance**2 + 1
    weights = np.where(distance <= 1, near, slope * (distance - 1) * (distance - 2) ** 2)
    indices = axis.clip_indices(starts + offsets)
    if axis.half_pixel_centers:  # pixels beyond the edge are left out, instead of repeating the edge
        weights[indices != starts + offsets] = 0
        weights /= weights.sum(0)
    return indices, weights


def area(axis: Axis) -> tuple[Array, Array]:
    if axis.scale == 0:  # every new pixel lies on the only old one
        return nearest(axis)
    edges = np.arange(axis.new + 1, dtype=np.float32) * axis.scale
    starts, stops = edges[:-1], edges[1:]
    cells = np.floor(starts) + np.arange(int((np.ceil(stops) - np.floor(starts)).max()))[:, None]
    covered = np.maximum(np.minimum(cells + 1, stops) - np.maximum(cells, starts), 0)
    return axis.clip_indices(cells), covered / covered.sum(0)


@functools.lru_cache(maxsize=64)
def _make_matrix(method: Method, axis: Axis, dtype: DType, transposed: bool) -> Any:
    """Return the weights as a sparse matrix, with a row for each new pixel unless it is transposed."""
    indices, weights = method(axis)
    row_starts = np.arange(axis.new + 1) * len(indices)
    matrix = _sparse.csr_array((weights.T.ravel(), indices.T.ravel(), row_starts), (axis.new, axis.old), dtype)
    matrix.eliminate_zeros()  # A pixel that is NaN or infinite must not spread through a weight of zero.
    return matrix.T if transposed else matrix


def _sum_weighted(lines: Array, matrix: Any) -> Array:
    """Resize the middle axis of three by a matrix of weights."""
    count, length, depth = lines.shape
    mixed: Array = matrix @ lines.swapaxes(0, 1).reshape(length, count * depth)
    return mixed.reshape(-1, count, depth).swapaxes(0, 1)


@functools.lru_cache(maxsize=64)
def _find_neighbours(axis: Axis, channels: int) -> tuple[Array, Array]:
    """Return the old pixels on both sides of each new one, and how far it lies from the first to the second."""
    indices, weights = linear(axis)
    # The fractions are repeated for each channel, so that NumPy's inner loops can run along whole rows.
    return indices, weights[1, :, None].repeat(channels, 1)


def _interpolate(lines: Array, indices: Array, fractions: Array) -> Array:
    """Resize the middle axis of three. Unlike a weighted sum, this keeps a flat area of 255 from falling to 254."""
    count, _, depth = lines.shape
    result = np.empty((count, len(fractions), depth), _FLOAT32)
    line_step, step = max(_BLOCK // result[0].size, 1), max(_BLOCK // depth, 1)
    for first, start in itertools.product(range(0, count, line_step), range(0, len(fractions), step)):
        chosen, part = slice(first, first + line_step), slice(start, start + step)
        before = lines[chosen].take(indices[0, part], 1).astype(_FLOAT32, copy=False)
        after = lines[chosen].take(indices[1, part], 1).astype(_FLOAT32, copy=False)
        mixed = np.subtract(after, before, result[chosen, part])
        mixed *= fractions[part]
        mixed += before
    return result


def _resize_axes(images: Array, size: tuple[int, int], dtype: DType, mix: Callable[[Array, int, int], Array]) -> Array:
    """Resize both axes by `mix(lines, new length, channels)`, which resizes the middle axis of three."""
    count, height, width, channels = images.shape
    if not images.size:
        return allocate_zeros((count, *size, channels), dtype)
    check_size((count, *size, channels), dtype)
    rows = np.ascontiguousarray(images).reshape(count, height, -1)
    # Whole rows are quick to mix, so columns are mixed while there are fewest rows.
    if size[0] < height:
        rows = mix(rows, size[0], 1)
    rows = mix(rows.reshape(-1, width, channels), size[1], channels)
    if size[0] >= height:
        rows = mix(rows.reshape(count, height, -1), size[0], 1)
    return np.ascontiguousarray(rows).reshape(count, *size, channels)


def resize(method: Method, images: Array, size: tuple[int, int], *grid: bool) -> Array:
    """Resize to float32. `grid` is `align_corners` and `half_pixel_centers`."""

    def mix(lines: Array, length: int, channels: int) -> Array:
        axis = Axis(lines.shape[1], length, *grid)
        if method is linear:
            return _interpolate(lines, *_find_neighbours(axis, channels))
        return _sum_weighted(lines.astype(_FLOAT32, copy=False), _make_matrix(method, axis, _FLOAT32, False))

    return images if images.shape[1:3] == size else _resize_axes(images, size, _FLOAT32, mix)


def resize_back(method: Method, grads: Array, size: tuple[int, int], *grid: bool) -> Array:
    """Apply the transpose of resizing an image of this `size`."""

    def mix(lines: Array, length: int, channels: int) -> Array:
        return _sum_weighted(lines, _make_matrix(method, Axis(length, lines.shape[1], *grid), grads.dtype, True))

    return _resize_axes(grads, size, grads.dtype, mix)


@functools.lru_cache(maxsize=64)
def _find_nearest_pixels(shape: tuple[int, ...], size: tuple[int, int], grid: tuple[bool, bool]) -> list[Array]:
    check_size((max(shape[0], 1), *size, max(shape[3], 1)), _FLOAT32)
    return [nearest(Axis(old, new, *grid))[0][0] for old, new in zip(shape[1:3], size, strict=True)]


def resize_nearest(images: Array, size: Array, align_corners: bool, half_pixel_centers: bool) -> Array:
    rows, columns = _find_nearest_pixels(images.shape, tuple(size.tolist()), (align_corners, half_pixel_centers))
    if len(rows) < images.shape[1]:
        return images.take(rows, 1).take(columns, 2)
    return images.take(columns, 2).take(rows, 1)
