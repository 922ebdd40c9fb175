"""Shapes, offsets and coordinates as `int64` arrays, for rules that must also work where a graph does not know them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from opwright.core.tracers import Tracer
from opwright.dispatch.fast_paths import are_all
from opwright.rules import formulas
from opwright_ops import raw


def of(numbers: Any) -> Any:
    """An integer array, or a sequence of numbers and traced scalars. The result is traced only if it has to be."""
    if type(numbers) is np.ndarray or are_all(numbers, int):
        return np.asarray(numbers, np.int64)
    if isinstance(numbers, Tracer):
        if numbers.constant is None:
            return formulas.in_dtype(numbers, np.int64)
        numbers = numbers.constant
    elif isinstance(numbers, (tuple, list)) and any(isinstance(number, Tracer) for number in numbers):
        return raw.Pack([of(number) for number in numbers])
    return np.asarray(numbers, np.int64)


def shape_of(x: Any) -> Any:
    return of(formulas.shape(x))


def sizes_along(arrays: list[Any], axis: Any) -> Any:
    axis = of(axis)
    if isinstance(axis, Tracer) or any(x.shape is None for x in arrays):
        axis = raw.FloorMod(raw.Reshape(axis, []), of(formulas.rank(arrays[0])))
        return of([raw.Gather(shape_of(x), axis) for x in arrays])
    return of([formulas.shape(x)[axis.item()] for x in arrays])


def prefixed(first: Any, numbers: Any) -> Any:
    """`numbers` with one more entry in front: that of the batch axis."""
    return raw.ConcatV2([of([first]), of(numbers)], 0)


def coordinates(sizes: Any) -> Any:
    """For each element of an array of shape `sizes` its coordinates, along a new last axis."""
    return raw.Reshape(raw.Where(raw.Fill(of(sizes), True)), of([*sizes, len(sizes)]))


def numbered(sizes: Any) -> Any:
    """An array of shape `sizes` that counts up from zero."""
    sizes = of(sizes)
    return raw.Reshape(raw.Range(of(0), raw.Prod(sizes, 0), of(1)), sizes)


def narrowed(numbers: Any) -> Any:
    """`numbers` for an input that takes only `int32`."""
    return raw.Cast(of(numbers), np.int32)


def moved_back(grad: Any, x: Any, move: Callable[[Any], Any]) -> Any:
    """The cotangent of `x` under any op that only moves its elements about, even if nothing is known of the shapes.

    `move` applies that op to the elements' numbers, with -1 for any that it fills in.
    """
    return scatter_back(grad, formulas.shape(x), move)


def scatter_back(grad: Any, sizes: Any, move: Callable[[Any], Any]) -> Any:
    """`moved_back`, given only the shape of the array."""
    sizes = of(sizes)
    return raw.Reshape(raw.UnsortedSegmentSum(grad, move(numbered(sizes)), raw.Prod(sizes, 0)), sizes)


def sizes_of(x: Any, rank: int) -> Any:
    """The shape of `x` as a sequence, even in a graph that does not know its rank."""
    return raw.Unpack(raw.Shape(x, np.int64), rank) if x.shape is None else formulas.shape(x)
