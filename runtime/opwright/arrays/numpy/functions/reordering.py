"""Functions that shift, repeat, drop and insert elements.

They use slices and broadcasts where those will do, since the gradient of a gather is a slow scatter.
"""

from __future__ import annotations

import math
import operator
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from opwright.arrays.numpy.functions.arrangement import (
    along,
    broadcast_as_assigned,
    concatenate,
    expand_dims,
    flatten_unless,
    flip,
    list_sizes,
    moveaxis,
    reshape,
    stack,
    swapaxes,
    take,
    transpose,
)
from opwright.arrays.numpy.promotion import as_type, axes_of, known_size, rank_of
from opwright.arrays.numpy.table import implements
from opwright.core.errors import OpValueError
from opwright.rules import formulas
from opwright_ops import raw

_MOST_SLICED_WINDOW = 8
"""Up to this width, a slice for each place in a window is quicker to differentiate than one gather:
about 5 times, on 250,000 elements."""


@implements("roll")
def roll(a: Any, shift: Any, axis: Any = None) -> Any:
    if axis is None:
        return raw.Reshape(roll(reshape(a, -1), shift, 0), formulas.shape(a))
    axes = np.array(normalize_axis_tuple(axis, rank_of(a), allow_duplicate=True), np.int64)
    shifts, axes = np.broadcast_arrays(as_type(shift, np.int64), axes)
    return raw.Roll(a, shifts, axes) if axes.size else raw.Identity(a)


def _shift_spectrum(x: Any, axes: Any, direction: int) -> Any:
    axes = range(rank_of(x)) if axes is None else normalize_axis_tuple(axes, rank_of(x), allow_duplicate=True)
    return roll(x, [direction * (formulas.shape(x)[axis] // 2) for axis in axes], tuple(axes))


implements("fft.fftshift")(lambda x, axes=None: _shift_spectrum(x, axes, 1))
implements("fft.ifftshift")(lambda x, axes=None: _shift_spectrum(x, axes, -1))


@implements("rollaxis")
def rollaxis(a: Any, axis: int, start: int = 0) -> Any:
    # An array whose axis `i` has size `i` shows where NumPy would put each, and holds no elements.
    return transpose(a, np.rollaxis(np.empty(range(rank_of(a))), axis, start).shape)


@implements("rot90")
def rot90(m: Any, k: int = 1, axes: Any = (0, 1)) -> Any:
    first, second = normalize_axis_tuple(axes, rank_of(m))
    turns = operator.index(k) % 4
    flipped = flip(m, [(), second, (first, second), first][turns])
    return swapaxes(flipped, first, second) if turns % 2 else flipped


@implements("repeat")
def repeat(a: Any, repeats: Any, axis: int | None = None) -> Any:
    a, axis = flatten_unless(axis, a if rank_of(a) else reshape(a, 1))
    counts = np.asarray(repeats)
    if counts.shape not in ((), (1,)):
        return take(a, np.repeat(np.arange(known_size(a, axis, "repeat")), repeats), axis)
    count, sizes = int(counts.item()), formulas.shape(a)
    if count < 0:
        raise OpValueError(f"`repeats` must not be negative, got {count}")
    copies = raw.BroadcastTo(raw.ExpandDims(a, axis + 1), [*sizes[: axis + 1], count, *sizes[axis + 1 :]])
    return raw.Reshape(copies, [*sizes[:axis], sizes[axis] * count, *sizes[axis + 1 :]])


@implements("resize")
def resize(a: Any, new_shape: Any) -> Any:
    sizes, flat = [operator.index(size) for size in list_sizes(new_shape)], reshape(a, -1)
    if any(size < 0 for size in sizes):
        raise OpValueError(f"no size in `new_shape` can be negative, got {new_shape}")
    length, wanted = known_size(flat, 0, "resize"), math.prod(sizes)
    if not length:
        return np.zeros_like(a, shape=sizes)
    return raw.Reshape(raw.Tile(flat, [math.ceil(wanted / length)])[:wanted], sizes)


@implements("delete")
def delete(arr: Any, obj: Any, axis: int | None = None) -> Any:
    arr, axis = flatten_unless(axis, arr)
    places = np.arange(known_size(arr, axis, "delete"))
    kept = np.delete(places, obj if isinstance(obj, (slice, list)) else np.asarray(obj))
    gaps = np.flatnonzero(np.diff(kept) != 1) + 1
    if len(gaps) > 1 or not kept.size:
        return take(arr, kept, axis)
    return concatenate([along(axis, arr, slice(int(run[0]), int(run[-1]) + 1)) for run in np.split(kept, gaps)], axis)


@implements("insert")
def insert(arr: Any, obj: Any, values: Any, axis: int | None = None) -> Any:
    arr, axis = flatten_unless(axis, arr)
    values, length = as_type(values, arr.dtype), known_size(arr, axis, "insert")
    obj = obj if isinstance(obj, (slice, list)) else np.asarray(obj)
    is_new = np.insert(np.zeros(length, bool), obj, True)
    count = len(is_new) - length
    values = expand_dims(values, tuple(range(arr.ndim - values.ndim)))
    if count == 1:  # At a single place NumPy inserts as many slices as `values` has.
        values = moveaxis(values, 0, axis) if np.ndim(obj) == 0 and not isinstance(obj, slice) else values
    sizes = list(formulas.shape(arr))
    sizes[axis] = values.shape[axis] if count == 1 else count
    values = broadcast_as_assigned(values, sizes)
    if count == 1:
        place = int(is_new.argmax())
        return concatenate([along(axis, arr, slice(place)), values, along(axis, arr, slice(place, None))], axis)
    return take(concatenate([arr, values], axis), np.insert(np.arange(length), obj, length + np.arange(count)), axis)


@implements("lib.stride_tricks.sliding_window_view")
def sliding_window_view(x: Any, window_shape: Any, axis: Any = None) -> Any:
    widths = [operator.index(width) for width in list_sizes(window_shape)]
    if any(width < 0 for width in widths):
        raise OpValueError(f"no size in `window_shape` can be negative, got {window_shape}")
    axes = axes_of(x, None) if axis is None else normalize_axis_tuple(axis, rank_of(x), allow_duplicate=True)
    if len(widths) != len(axes):
        raise OpValueError(f"`window_shape` must have a size for each of the {len(axes)} axes, got {window_shape}")
    for each, width in zip(axes, widths, strict=True):
        count = known_size(x, each, "sliding_window_view") - width + 1
        if count < 1:
            raise OpValueError(f"a window of {width} does not fit in an axis of size {x.shape[each]}")
        if 0 < width <= _MOST_SLICED_WINDOW:
            x = stack([along(each, x, slice(start, start + count)) for start in range(width)], -1)
        else:
            x = moveaxis(take(x, np.add.outer(np.arange(count), np.arange(width)), each), each + 1, -1)
    return x
