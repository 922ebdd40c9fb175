"""Resizing NHWC images, one axis at a time.

Positions are worked out in float32, as TensorFlow does, since their rounding decides which pixels are read.
The plans are cached because resizing a small image takes five times as long without that.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from opwright.core.dtypes import Array, DType
from opwright.core.shapes import check_size
from opwright.kernels.shared.masks import is_finite

_FLOAT32 = np.dtype(np.float32)

_CUBIC_STEPS = 1024
"""TensorFlow tabulates the cubic at this many fractions of a pixel."""

_BLOCK = 2**16
"""Elements worked on at once, so that temporaries stay in the cache. Otherwise resizing a photo takes up to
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


def _transpose_taps(indices: Array, weights: Array, old: int) -> tuple[Array, Array]:
    """Return the transposed map, which lists the new pixels that each old one went into."""
    taps, targets = np.nonzero(weights)
    order = indices[taps, targets].argsort(kind="stable")
    taps, targets = taps[order], targets[order]
    sources = indices[taps, targets]
    places = np.arange(len(sources)) - np.searchsorted(sources, sources)
    shape = places.max() + 1, old
    new_indices, new_weights = np.zeros(shape, np.intp), np.zeros(shape, weights.dtype)
    new_indices[places, sources], new_weights[places, sources] = targets, weights[taps, targets]
    return new_indices, new_weights


class _Taps(NamedTuple):
    """The old pixels that each new one mixes along one axis, with a row for each tap."""

    indices: Array
    weights: Array
    """A third axis repeats the weights for each channel, so that NumPy's inner loops can run along whole rows."""
    is_sparse: bool
    """Whether a weight is zero."""


def _make_taps(method: Method, axis: Axis, channels: int, dtype: DType, transposed: bool) -> _Taps:
    indices, weights = _transpose_taps(*method(axis), axis.old) if transposed else method(axis)
    return _Taps(indices, weights.astype(dtype)[..., None].repeat(channels, 2), not weights.all())


_Combine: TypeAlias = Callable[[Array, Array, Array, Array | None], Array]
"""A function of lines, indices, weights and any result, which mixes pixels along the middle axis of three."""


def _weighted_sum(lines: Array, indices: Array, weights: Array, out: Array | None, finite: bool = True) -> Array:
    pixels = lines.take(indices, 1).astype(weights.dtype, copy=False)
    mixed: Array = np.einsum("ltnd,tnd->lnd", pixels if finite else np.where(weights == 0, 0, pixels), weights, out=out)
    return mixed


_weighted_sum_of_any = functools.partial(_weighted_sum, finite=False)
"""The weighted sum for pixels that may be NaN or infinite, which must not spread through a weight of zero."""


def _interpolate(lines: Array, indices: Array, weights: Array, out: Array | None) -> Array:
    """Unlike a weighted sum, this keeps a flat area exactly flat, so that 255 does not truncate to 254."""
    start = lines.take(indices[0], 1).astype(_FLOAT32, copy=False)
    mixed: Array = np.subtract(lines.take(indices[1], 1).astype(_FLOAT32, copy=False), start, out)
    mixed *= weights[1]
    mixed += start
    return mixed


def _mix(lines: Array, taps: _Taps, combine: _Combine) -> Array:
    """Resize the middle axis of three."""
    indices, weights, (count, _, depth) = taps.indices, taps.weights, lines.shape
    per_line = indices.size * depth
    if count * per_line <= _BLOCK:
        return combine(lines, indices, weights, None)
    mixed, size = indices.shape
    result = np.empty((count, size, depth), weights.dtype)
    line_step, step = max(_BLOCK // per_line, 1), max(_BLOCK // (mixed * depth), 1)
    for first, start in itertools.product(range(0, count, line_step), range(0, size, step)):
        chosen, part = slice(first, first + line_step), slice(start, start + step)
        combine(lines[chosen], indices[:, part], weights[:, part], result[chosen, part])
    return result


class _Plan(NamedTuple):
    across: _Taps
    down: _Taps
    shape: tuple[int, ...]


@functools.lru_cache(maxsize=64)
def _make_plan(
    method: Method, shape: tuple[int, ...], size: tuple[int, int], grid: tuple[bool, bool], dtype: DType, back: bool
) -> _Plan:
    """Plan the resizing of images of this shape, or with `back` its transpose."""
    count, height, width, channels = shape
    check_size((max(count, 1), *size, max(channels, 1)), dtype)
    vertical, horizontal = (
        Axis(wanted, given, *grid) if back else Axis(given, wanted, *grid)
        for given, wanted in zip((height, width), size, strict=True)
    )
    down, across = _make_taps(method, vertical, 1, dtype, back), _make_taps(method, horizontal, channels, dtype, back)
    return _Plan(across, down, (count, *size, channels))


def _apply_plan(images: Array, plan: _Plan, combine: _Combine) -> Array:
    if not images.size:
        return np.zeros(plan.shape, plan.down.weights.dtype)
    count, height, width, channels = images.shape
    rows = np.ascontiguousarray(images).reshape(count, height, -1)
    # Whole rows are quick to mix, so columns are mixed while there are fewest rows.
    if plan.shape[1] < height:
        rows = _mix(rows, plan.down, combine)
    rows = _mix(rows.reshape(-1, width, channels), plan.across, combine)
    if plan.shape[1] >= height:
        rows = _mix(rows.reshape(count, height, -1), plan.down, combine)
    return rows.reshape(plan.shape)


def _apply_weighted_sums(images: Array, plan: _Plan) -> Array:
    is_safe = not (plan.across.is_sparse or plan.down.is_sparse) or is_finite(images)
    return _apply_plan(images, plan, _weighted_sum if is_safe else _weighted_sum_of_any)


def resize(method: Method, images: Array, size: Array, align_corners: bool, half_pixel_centers: bool) -> Array:
    plan = _make_plan(method, images.shape, tuple(size.tolist()), (align_corners, half_pixel_centers), _FLOAT32, False)
    if plan.shape == images.shape:
        return images
    return _apply_plan(images, plan, _interpolate) if method is linear else _apply_weighted_sums(images, plan)


def resize_back(
    method: Method, grads: Array, size: tuple[int, int], align_corners: bool, half_pixel_centers: bool
) -> Array:
    """Apply the transpose of resizing an image of this `size`."""
    if not grads.size or 0 in size:
        shape = grads.shape[0], *size, grads.shape[3]
        check_size(shape, grads.dtype)
        return np.zeros(shape, grads.dtype)
    return _apply_weighted_sums(
        grads, _make_plan(method, grads.shape, size, (align_corners, half_pixel_centers), grads.dtype, True)
    )


@functools.lru_cache(maxsize=64)
def _find_nearest_pixels(shape: tuple[int, ...], size: tuple[int, int], grid: tuple[bool, bool]) -> list[Array]:
    check_size((max(shape[0], 1), *size, max(shape[3], 1)), _FLOAT32)
    return [nearest(Axis(old, new, *grid))[0][0] for old, new in zip(shape[1:3], size, strict=True)]


def resize_nearest(images: Array, size: Array, align_corners: bool, half_pixel_centers: bool) -> Array:
    rows, columns = _find_nearest_pixels(images.shape, tuple(size.tolist()), (align_corners, half_pixel_centers))
    if len(rows) < images.shape[1]:
        return images.take(rows, 1).take(columns, 2)
    return images.take(columns, 2).take(rows, 1)
