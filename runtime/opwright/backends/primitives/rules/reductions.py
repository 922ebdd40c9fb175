"""The ops that reduce or accumulate along axes."""

from __future__ import annotations

import functools
import math
from typing import Any

import numpy as np

from opwright.backends.primitives import build
from opwright.backends.primitives.compositions import append_axes, fill, flip, get_axis, get_integers, slice_axis
from opwright.backends.primitives.program import IrreducibleError, Value
from opwright.backends.primitives.reduction import reduces
from opwright.kernels.shared.axes import replace_axis
from opwright_ops import raw


def _get_axes(axis: Value, rank: int) -> list[int]:
    return sorted({each % rank for each in get_integers(axis)}) if rank else []


def _reduce(function: np.ufunc, result: Any, input: Value, axis: Value, keep_dims: bool) -> Value:
    return build.reshape(build.reduce(function, input, _get_axes(axis, input.ndim)), result.shape)


for _op, _function in {
    raw.Sum: np.add,
    raw.Prod: np.multiply,
    raw.Max: np.maximum,
    raw.Min: np.minimum,
    raw.All: np.logical_and,
    raw.Any: np.logical_or,
}.items():
    reduces(_op)(functools.partial(_reduce, _function))


@reduces(raw.Mean)
def _mean(result: Any, input: Value, axis: Value, keep_dims: bool) -> Value:
    if input.dtype.kind in "iu":
        raise IrreducibleError("a mean of integers needs more than 64 bits")
    count = math.prod(input.shape[each] for each in _get_axes(axis, input.ndim))
    return build.ufunc(np.divide, _reduce(np.add, result, input, axis, keep_dims), count)


@reduces(raw.EuclideanNorm)
def _norm(result: Any, input: Value, axis: Value, keep_dims: bool) -> Value:
    """The elements are scaled by the largest, so that their squares neither overflow nor vanish."""
    if input.dtype.kind in "iu":
        raise IrreducibleError("a norm of integers is computed in float64")
    axes = _get_axes(axis, input.ndim)
    kept = [1 if each in axes else size for each, size in enumerate(input.shape)]
    magnitudes = build.ufunc(np.absolute, input)
    largest = build.reshape(build.reduce(np.maximum, magnitudes, axes), kept)
    # The bounds keep the reciprocal normal, since a compiler may multiply by it and flush subnormal numbers to zero.
    tiny = np.finfo(largest.dtype).tiny
    scale = build.ufunc(np.minimum, build.ufunc(np.maximum, largest, tiny), 1 / tiny)
    squares = build.reduce(np.add, build.ufunc(np.square, build.ufunc(np.divide, magnitudes, scale)), axes)
    norm = build.ufunc(np.multiply, scale, build.ufunc(np.sqrt, build.reshape(squares, kept)))
    return build.reshape(norm, result.shape)


def _find_extreme(function: np.ufunc, result: Any, input: Value, dimension: Value, output_type: Any) -> Value:
    """The first place that holds the extreme. A NaN counts as the opposite infinity."""
    axis = get_axis(dimension, input.ndim)
    size = input.shape[axis]
    if input.dtype.kind in "bc" or not 0 < size <= np.iinfo(result.dtype).max:
        raise IrreducibleError("the elements have no order, or there are too few or too many")
    kept = replace_axis(input.shape, axis, 1)
    if input.dtype.kind == "f":
        input = build.select(build.ufunc(np.isnan, input), build.identity(function, input.dtype), input)
    is_extreme = build.ufunc(np.equal, input, build.reshape(build.reduce(function, input, [axis]), kept))
    places = append_axes(build.iota(size), input.ndim - axis)
    return build.reduce(np.minimum, build.select(is_extreme, places, size), [axis])


reduces(raw.ArgMax)(functools.partial(_find_extreme, np.maximum))
reduces(raw.ArgMin)(functools.partial(_find_extreme, np.minimum))


def _accumulate(function: np.ufunc, result: Any, x: Value, axis: Value, exclusive: bool, reverse: bool) -> Value:
    along = get_axis(axis, x.ndim)
    x = flip(x, along) if reverse else x
    if exclusive and x.size:
        first = fill(replace_axis(x.shape, along, 1), function.identity, x.dtype)
        x = build.concatenate([first, slice_axis(x, along, 0, x.shape[along] - 1)], along)
    totals = build.accumulate(function, x, along)
    return flip(totals, along) if reverse else totals


reduces(raw.Cumsum)(functools.partial(_accumulate, np.add))
reduces(raw.Cumprod)(functools.partial(_accumulate, np.multiply))
