"""Shapes, offsets and coordinates as `int64` arrays, for rules that must also work where a graph does not know them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from opwright.core.tracers import Tracer
from opwright.dispatch.fast_paths import are_all
from opwright.rules import formulas
from opwright_ops import raw


def as_int64(numbers: Any) -> Any:
    """Convert integers, some of which may be traced, to an `int64` array. It is traced only if it has to be."""
    if type(numbers) is np.ndarray or are_all(numbers, int):
        return np.asarray(numbers, np.int64)
    if isinstance(numbers, Tracer):
        if numbers.constant is None:
            return formulas.in_dtype(numbers, np.int64)
        numbers = numbers.constant
    elif isinstance(numbers, (tuple, list)) and any(isinstance(number, Tracer) for number in numbers):
        return raw.Pack([as_int64(number) for number in numbers])
    return np.asarray(numbers, np.int64)


def shape_of(x: Any) -> Any:
    return as_int64(formulas.shape(x))


def sizes_along(arrays: list[Any], axis: Any) -> Any:
    axis = as_int64(axis)
    if isinstance(axis, Tracer) or any(x.shape is None for x in arrays):
        axis = raw.FloorMod(raw.Reshape(axis, []), as_int64(formulas.rank(arrays[0])))
        return as_int64([raw.Gather(shape_of(x), axis) for x in arrays])
    return as_int64([formulas.shape(x)[axis.item()] for x in arrays])


def prepend(first: Any, numbers: Any) -> Any:
    """Put one more entry in front of `numbers`, for the batch axis."""
    return raw.ConcatV2([as_int64([first]), as_int64(numbers)], 0)


def list_coordinates(sizes: Any) -> Any:
    """List the coordinates of each element of an array of shape `sizes`, along a new last axis."""
    return raw.Reshape(raw.Where(raw.Fill(as_int64(sizes), True)), as_int64([*sizes, len(sizes)]))


def number_elements(sizes: Any) -> Any:
    """Make an array of shape `sizes` that counts up from zero."""
    sizes = as_int64(sizes)
    return raw.Reshape(raw.Range(as_int64(0), raw.Prod(sizes, 0), as_int64(1)), sizes)


def as_int32(numbers: Any) -> Any:
    """Convert `numbers` for an input that takes only `int32`."""
    return raw.Cast(as_int64(numbers), np.int32)


def transpose_move(grad: Any, x: Any, move: Callable[[Any], Any]) -> Any:
    """Find the cotangent of `x` under an op that only moves elements, even if no shape is known.

    `move` must apply that op to an array of element numbers, and use -1 for any element that it fills in.
    """
    return scatter_back(grad, formulas.shape(x), move)


def scatter_back(grad: Any, sizes: Any, move: Callable[[Any], Any]) -> Any:
    """Do what `transpose_move` does, given only the shape of the array."""
    sizes = as_int64(sizes)
    return raw.Reshape(raw.UnsortedSegmentSum(grad, move(number_elements(sizes)), raw.Prod(sizes, 0)), sizes)


def sizes_of(x: Any, rank: int) -> Any:
    """Return the shape of `x` as a sequence of this length, even in a graph that does not know its rank."""
    return raw.Unpack(raw.Shape(x, np.int64), rank) if x.shape is None else formulas.shape(x)


def prepend_batch_coordinates(indices: Any, batch_dims: int = 1) -> Any:
    """Put in front of each coordinate vector its own position along the first `batch_dims` axes."""
    indices = as_int64(indices)
    if not batch_dims:
        return indices
    *sizes, _ = formulas.shape(indices)
    positions = list_coordinates(sizes[:batch_dims])
    for _ in sizes[batch_dims:]:
        positions = raw.ExpandDims(positions, -2)
    return raw.ConcatV2([raw.BroadcastTo(positions, as_int64([*sizes, batch_dims])), indices], -1)
