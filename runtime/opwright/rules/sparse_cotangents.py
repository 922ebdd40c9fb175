"""Cotangents that are zero outside a few slices.

Reading a row of an array has a cotangent as large as the array, so n reads would cost n times its size. A rule may
return only the slices instead. The backward pass collects them, and adds them all into one array.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from opwright.core import shapes
from opwright.core.dtypes import DType
from opwright.core.errors import OpTypeError, OpValueError
from opwright.dispatch.conversion import as_operand
from opwright.dispatch.fast_paths import are_all
from opwright.kernels.array.slicing import Index, embed_in_zeros
from opwright.rules.shared import index_arrays
from opwright_ops import raw

# Below this size, or for a larger share of the array, filling in the zeros is quicker than keeping coordinates.
_SMALLEST_ARRAY = 4096
_LARGEST_SHARE = 1 / 32


class SparseCotangent:
    """What a gradient rule may return in place of an array that is zero outside a few slices.

    Args:
        values: The slices, stacked along a first axis. Each has the array's axes that are not in `axes`.
        coordinates: An integer matrix with a row for each slice: its position along `axes`. Repeated ones add up.
        shape: The shape of the whole array, which must be known.
        axes: The axes that `coordinates` refers to, in increasing order. By default they are the leading ones.
    """

    __slots__ = ("axes", "coordinates", "shape", "values")

    def __init__(self, values: Any, coordinates: Any, shape: Any, axes: Sequence[int] | None = None) -> None:
        values, coordinates = as_operand(values), as_operand(coordinates)
        if coordinates.dtype.kind not in "iu":
            raise OpTypeError(f"the coordinates of a SparseCotangent must be integers, got {coordinates.dtype}")
        if not (shapes.is_known(shape) and shapes.is_known(coordinates.shape) and len(coordinates.shape) == 2):
            raise OpValueError(
                "a SparseCotangent needs a known shape, and a matrix of coordinates whose shape is known; "
                f"got the shapes {shape} and {coordinates.shape}"
            )
        count, depth = coordinates.shape
        self.values, self.coordinates, self.shape = values, index_arrays.as_int64(coordinates), tuple(shape)
        self.axes = tuple(range(depth) if axes is None else axes)
        if len(self.axes) != depth or self.axes != tuple(axis for axis in range(len(shape)) if axis in self.axes):
            raise OpValueError(f"`axes` must be {depth} increasing axes of the shape {self.shape}, got {self.axes}")
        expected = (count, *(size for axis, size in enumerate(shape) if axis not in self.axes))
        if not shapes.compatible(values.shape, expected):
            raise OpValueError(f"the values of this SparseCotangent must have shape {expected}, got {values.shape}")

    @property
    def dtype(self) -> DType:
        dtype: DType = self.values.dtype
        return dtype

    def to_dense(self) -> Any:
        """The whole array."""
        return _scatter([self])


class SliceCotangent:
    """The cotangent for a read of `array[index]`, where the `values` are plain and so can be added in place.

    A stencil reads several large slices of one array. Padding each with zeros would take most of its backward pass.
    """

    __slots__ = ("dtype", "index", "shape", "values")

    def __init__(self, values: Any, index: Index, shape: tuple[int, ...]) -> None:
        self.values, self.index, self.shape, self.dtype = values, index, shape, values.dtype

    def to_dense(self) -> Any:
        return embed_in_zeros(np.array(self.shape, np.int64), self.index, self.values)


PARTIAL_COTANGENTS = (SparseCotangent, SliceCotangent)


def _scatter(parts: list[SparseCotangent]) -> Any:
    """The sum of cotangents that have the same shape and axes."""
    shape, axes = parts[0].shape, parts[0].axes
    values, coordinates = parts[0].values, parts[0].coordinates
    if len(parts) > 1:
        values = raw.ConcatV2([part.values for part in parts], 0)
        coordinates = raw.ConcatV2([part.coordinates for part in parts], 0)
    return scatter_slices(values, coordinates, shape, axes)


def scatter_slices(values: Any, coordinates: Any, shape: tuple[int, ...], axes: Sequence[int]) -> Any:
    """The array for these fields of a `SparseCotangent`, except that the slices may be stacked along several axes."""
    order = _order_with_first(axes, len(shape))
    total = raw.ScatterNd(coordinates, values, index_arrays.as_int64([shape[axis] for axis in order]))
    return total if order == sorted(order) else raw.Transpose(total, np.argsort(order))


def _order_with_first(axes: Sequence[int], rank: int) -> list[int]:
    return [*axes, *(axis for axis in range(rank) if axis not in axes)]


def densify(cotangent: Any) -> Any:
    return cotangent.to_dense() if type(cotangent) in PARTIAL_COTANGENTS else cotangent


class SparseSum:
    """The sparse cotangents of one value that have not been added up yet."""

    def __init__(self) -> None:
        self.parts: list[SparseCotangent] = []
        self._size = 0

    def add(self, part: SparseCotangent) -> bool:
        """Returns whether the parts now take as much memory as their sum would."""
        self.parts.append(part)
        slice_size = math.prod(size for axis, size in enumerate(part.shape) if axis not in part.axes)
        self._size += part.coordinates.shape[0] * slice_size
        return bool(self._size >= math.prod(part.shape))

    def to_dense_terms(self) -> list[Any]:
        """One array for each way in which the value was indexed."""
        groups: dict[tuple[int, ...], list[SparseCotangent]] = {}
        for part in self.parts:
            groups.setdefault(part.axes, []).append(part)
        return list(map(_scatter, groups.values()))


def is_small_part(part: Any, sizes: Any) -> bool:
    """Whether a sparse cotangent pays for a read of `part` from an array of shape `sizes`, which may be traced."""
    if type(sizes) is not tuple or not are_all(sizes, int) or (size := math.prod(sizes)) < _SMALLEST_ARRAY:
        return False
    return bool(shapes.is_known(part.shape) and 0 < math.prod(part.shape) <= size * _LARGEST_SHARE)


def place_block(grad: Any, shape: tuple[int, ...], ranges: Sequence[range], offsets: Any = None) -> SparseCotangent:
    """The cotangent for a read of one range along each axis. The vector `offsets`, which may be traced, moves them."""
    axes = [axis for axis, part in enumerate(ranges) if part != range(shape[axis])]
    lengths = list(map(len, ranges))
    grid = np.empty([*(lengths[axis] for axis in axes), len(axes)], np.int64)
    for place, axis in enumerate(axes):
        positions = np.arange(ranges[axis].start, ranges[axis].stop, ranges[axis].step)
        grid[..., place] = positions.reshape(-1, *[1] * (len(axes) - place - 1))
    rows = grid.reshape(-1, len(axes))
    order = _order_with_first(axes, len(shape))
    if len(rows) > 1 and order != sorted(order):
        grad = raw.Transpose(raw.Reshape(grad, index_arrays.as_int64(lengths)), index_arrays.as_int64(order))
    values = raw.Reshape(grad, index_arrays.as_int64([len(rows), *(lengths[axis] for axis in order[len(axes) :])]))
    coordinates = rows if offsets is None else raw.AddV2(rows, raw.GatherV2(offsets, axes, 0))
    return SparseCotangent(values, coordinates, shape, axes)


def place_slice(grad: Any, shape: tuple[int, ...], index: Index) -> SparseCotangent:
    """The cotangent for a read by an index of integers, slices and new axes, which has an ellipsis."""
    entries = [entry for entry in index if entry is not None]
    ellipsis = entries.index(...)
    entries[ellipsis : ellipsis + 1] = [slice(None)] * (len(shape) - len(entries) + 1)
    selected = (range(size)[entry] for size, entry in zip(shape, entries, strict=True))
    return place_block(grad, shape, [part if isinstance(part, range) else range(part, part + 1) for part in selected])


def place_picks(grad: Any, shape: tuple[int, ...], vectors: Any, axis: int = 0) -> SparseCotangent:
    """The cotangent for a read by coordinate vectors, whose own axes took the place of those from `axis` on."""
    *counts, depth = vectors.shape
    count, end = math.prod(counts), axis + depth
    if axis and count > 1:
        order = _order_with_first(range(axis, axis + len(counts)), len(grad.shape))
        grad = raw.Transpose(grad, index_arrays.as_int64(order))
    values = raw.Reshape(grad, index_arrays.as_int64([count, *shape[:axis], *shape[end:]]))
    return SparseCotangent(values, raw.Reshape(vectors, index_arrays.as_int64([count, depth])), shape, range(axis, end))
