"""Functions that reshape, join, split and pick elements, without arithmetic."""

from __future__ import annotations

import inspect
import itertools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from opwright.autodiff.numpy.indexing import getitem
from opwright.autodiff.numpy.promotion import as_type, promoted, rank_of
from opwright.autodiff.numpy.table import implement_all, implements
from opwright.core import shapes
from opwright.core.conversion import as_operand
from opwright.core.errors import OpValueError, TracerError
from opwright.rules import formulas
from opwright_ops import raw


def along(axis: int, array: Any, index: Any) -> Any:
    """`array` indexed on one axis."""
    return getitem(array, (*[slice(None)] * normalize_axis_index(axis, rank_of(array)), index))


def _sizes(shape: Any) -> list[Any]:
    return list(shape) if type(shape) is not int and (isinstance(shape, (tuple, list)) or np.ndim(shape)) else [shape]


def _lower(m: Any, k: int) -> Any:
    """True on and below diagonal `k`. NumPy takes a vector for every row of a square."""
    return np.tri(m.shape[-min(m.ndim, 2)], m.shape[-1], k, bool)


@implements("array", "asarray", "asanyarray")
def as_array(a: Any, dtype: Any = None) -> Any:
    """NumPy hands these over only if they are called with `like=` a traced value."""
    return stack([as_array(item, dtype) for item in a]) if isinstance(a, (list, tuple)) and a else as_type(a, dtype)


@implements("full_like")
def full_like(a: Any, fill_value: Any, dtype: Any = None, *, shape: Any = None) -> Any:
    value = as_type(fill_value, a.dtype if dtype is None else dtype)
    filled = raw.BroadcastTo(value, formulas.shape(a) if shape is None else _sizes(shape))
    return filled.copy() if isinstance(filled, np.ndarray) else filled


@implements("reshape")
def reshape(a: Any, shape: Any, order: str = "C") -> Any:
    if order == "F":
        return transpose(raw.Reshape(transpose(a), _sizes(shape)[::-1]))
    if order != "C":
        raise TracerError(f"a traced array has no layout in memory, so order={order!r} means nothing; use 'C' or 'F'")
    return raw.Reshape(a, _sizes(shape))


@implements("transpose")
def transpose(a: Any, axes: Any = None) -> Any:
    rank = rank_of(a)
    return raw.Transpose(a, tuple(range(rank))[::-1] if axes is None else normalize_axis_tuple(axes, rank))


@implements("swapaxes")
def swapaxes(a: Any, axis1: int, axis2: int) -> Any:
    order = list(range(rank_of(a)))
    first, second = normalize_axis_tuple((axis1, axis2), len(order), allow_duplicate=True)
    order[first], order[second] = second, first
    return raw.Transpose(a, order)


@implements("moveaxis")
def moveaxis(a: Any, source: Any, destination: Any) -> Any:
    # An array whose axis `i` has size `i` shows where NumPy would put each, and holds no elements.
    return transpose(a, np.moveaxis(np.empty(range(rank_of(a))), source, destination).shape)


@implements("expand_dims")
def expand_dims(a: Any, axis: Any) -> Any:
    for each in sorted(normalize_axis_tuple(axis, rank_of(a) + np.size(axis))):
        a = raw.ExpandDims(a, each)
    return a


@implements("squeeze")
def squeeze(a: Any, axis: Any = None) -> Any:
    return a if axis == () else raw.Squeeze(a, () if axis is None else normalize_axis_tuple(axis, rank_of(a)))


def _at_least(*axes_to_add: tuple[int, ...]) -> Callable[..., Any]:
    def at_least(*arys: Any) -> Any:
        arrays = [
            expand_dims(a, axes_to_add[a.ndim]) if a.ndim < len(axes_to_add) else a for a in map(as_operand, arys)
        ]
        return arrays[0] if len(arrays) == 1 else tuple(arrays)

    return at_least


atleast_1d = implements("atleast_1d")(_at_least((0,)))
atleast_2d = implements("atleast_2d")(_at_least((0, 1), (0,)))
atleast_3d = implements("atleast_3d")(_at_least((0, 1, 2), (0, 2), (2,)))


@implements("broadcast_arrays")
def broadcast_arrays(*args: Any) -> tuple[Any, ...]:
    arrays = list(map(as_operand, args))
    shape = formulas.broadcast(*map(formulas.shape, arrays))
    return tuple(raw.BroadcastTo(array, shape) for array in arrays)


@implements("meshgrid")
def meshgrid(*xi: Any, indexing: str = "xy", sparse: bool = False) -> tuple[Any, ...]:
    axes = [1, 0, *range(2, len(xi))] if indexing == "xy" and len(xi) > 1 else range(len(xi))
    shaped = (
        raw.Reshape(x, [-1 if each == axis else 1 for each in range(len(xi))]) for x, axis in zip(xi, axes, strict=True)
    )
    return tuple(shaped) if sparse else broadcast_arrays(*shaped)


@implements("concatenate")
def concatenate(arrays: Any, axis: int | None = 0, *, dtype: Any = None) -> Any:
    parts = promoted(*[as_type(array, dtype) for array in arrays])
    if axis is None:
        parts, axis = [raw.Reshape(part, [-1]) for part in parts], 0
    return parts[0] if len(parts) == 1 else raw.ConcatV2(parts, axis)


@implements("stack")
def stack(arrays: Any, axis: int = 0, *, dtype: Any = None) -> Any:
    return raw.Pack(promoted(*[as_type(array, dtype) for array in arrays]), axis)


@implements("hstack")
def hstack(tup: Any) -> Any:
    arrays = list(map(atleast_1d, tup))
    return concatenate(arrays, int(arrays[0].ndim > 1))


@implements("block")
def block(arrays: Any) -> Any:
    def depth(part: Any) -> int:
        return 1 + depth(part[0]) if isinstance(part, list) else 0

    def rank(part: Any) -> int:
        return max(map(rank, part)) if isinstance(part, list) else int(np.ndim(part))

    def joined(part: Any) -> Any:
        if isinstance(part, list):
            return concatenate(list(map(joined, part)), -depth(part))
        return expand_dims(as_operand(part), tuple(range(full_rank - np.ndim(part))))

    full_rank = max(depth(arrays), rank(arrays))
    return joined(arrays)


@implements("array_split")
def array_split(ary: Any, indices_or_sections: Any, axis: int = 0) -> list[Any]:
    cuts = indices_or_sections
    if np.ndim(cuts) == 0:
        if int(cuts) < 1:
            raise OpValueError(f"an array cannot be split into {cuts} parts")
        size, longer = divmod(ary.shape[axis], int(cuts))
        cuts = [part * size + min(part, longer) for part in range(1, int(cuts))]
    return [along(axis, ary, slice(*ends)) for ends in itertools.pairwise([0, *cuts, None])]


@implements("split")
def split(ary: Any, indices_or_sections: Any, axis: int = 0) -> list[Any]:
    if np.ndim(indices_or_sections) == 0 and ary.shape[axis] % indices_or_sections:
        raise OpValueError(f"an axis of size {ary.shape[axis]} does not split into {indices_or_sections} equal parts")
    return array_split(ary, indices_or_sections, axis)


@implements("flip")
def flip(m: Any, axis: Any = None) -> Any:
    return raw.ReverseV2(m, list(range(rank_of(m))) if axis is None else normalize_axis_tuple(axis, rank_of(m)))


@implements("tile")
def tile(A: Any, reps: Any) -> Any:
    counts = _sizes(reps)
    return raw.Tile(expand_dims(A, tuple(range(len(counts) - A.ndim))), [1] * (A.ndim - len(counts)) + counts)


@implements("take")
def take(a: Any, indices: Any, axis: int | None = None, *, mode: str = "raise") -> Any:
    if axis is None:
        a, axis = raw.Reshape(a, [-1]), 0
    indices, size = as_type(indices, np.int64), formulas.shape(a)[axis]
    if mode != "raise":
        indices = indices % size if mode == "wrap" else np.clip(indices, 0, size - 1)
    return along(axis, a, indices)


@implements("take_along_axis")
def take_along_axis(arr: Any, indices: Any, axis: int | None = -1) -> Any:
    if axis is None:
        return take(arr, indices)
    ranges = (np.arange(size) if type(size) is int else raw.Range(0, size, 1) for size in formulas.shape(arr))
    key = list(meshgrid(*ranges, indexing="ij", sparse=True))
    key[axis] = indices
    return getitem(arr, tuple(key))


def _rearranged(function: Callable[..., Any], array: Any, *args: Any, **kwargs: Any) -> Any:
    """What `function` does to `array`, found by letting it rearrange the elements' numbers."""
    if not shapes.is_known(array.shape):
        raise TracerError(f"NumPy's {function.__name__} needs an array of known shape")
    places = function(np.arange(math.prod(array.shape)).reshape(array.shape), *args, **kwargs)
    return raw.GatherV2(raw.Reshape(array, [-1]), places, 0)


def _by_rearranging(function: Callable[..., Any]) -> Callable[..., Any]:
    def rearrange(*args: Any, **kwargs: Any) -> Any:
        array = args[0] if args else kwargs.pop(next(iter(inspect.signature(function).parameters)))
        return _rearranged(function, array, *args[1:], **kwargs)

    return rearrange


for _name in ("roll", "rollaxis", "repeat", "rot90", "delete", "resize"):
    implements(_name)(_by_rearranging(getattr(np, _name)))
implements("fft.fftshift")(_by_rearranging(np.fft.fftshift))
implements("fft.ifftshift")(_by_rearranging(np.fft.ifftshift))
implements("lib.stride_tricks.sliding_window_view")(_by_rearranging(np.lib.stride_tricks.sliding_window_view))


@implements("insert")
def insert(arr: Any, obj: Any, values: Any, axis: int | None = None) -> Any:
    arr = as_operand(arr)
    values = as_type(values, arr.dtype)
    own, new = (np.arange(part.size).reshape(part.shape) for part in (arr, values))
    return take(concatenate([arr, values], None), np.insert(own, obj, new + arr.size, axis))


@implements("apply_along_axis")
def apply_along_axis(func1d: Callable[..., Any], axis: int, arr: Any, *args: Any, **kwargs: Any) -> Any:
    axis, rows = normalize_axis_index(axis, rank_of(arr)), moveaxis(as_operand(arr), axis, -1)
    results = stack([func1d(row, *args, **kwargs) for row in reshape(rows, (-1, rows.shape[-1]))])
    added = range(1 - results.ndim, 0)
    return moveaxis(reshape(results, rows.shape[:-1] + results.shape[1:]), added, range(axis, axis + len(added)))


@implements("diagonal")
def diagonal(a: Any, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Any:
    if a.ndim == 2 and (offset, axis1, axis2) == (0, 0, 1):
        return raw.MatrixDiagPart(a)
    return _rearranged(np.diagonal, a, offset, axis1, axis2)


@implements("diag")
def diag(v: Any, k: int = 0) -> Any:
    if v.ndim not in (1, 2):
        raise OpValueError(f"np.diag takes a vector or a matrix, got shape {v.shape}")
    if v.ndim == 2:
        return diagonal(v, k)
    return raw.MatrixDiagV3(v, k, -1, -1, np.zeros((), v.dtype)) if k else raw.MatrixDiag(v)


@implements("pad")
def pad(array: Any, pad_width: Any, mode: str = "constant", *, constant_values: Any = 0) -> Any:
    if mode in ("edge", "reflect", "symmetric", "wrap"):
        return _rearranged(np.pad, array, pad_width, mode)
    if mode != "constant" or np.ndim(constant_values):
        raise TracerError("np.pad can be traced with one constant value, or in mode edge, reflect, symmetric or wrap")
    return raw.PadV2(array, np.broadcast_to(pad_width, (rank_of(array), 2)), as_type(constant_values, array.dtype))


implement_all(
    {
        "shape": lambda a: a.shape,
        "ndim": lambda a: a.ndim,
        "size": lambda a, axis=None: a.size if axis is None else a.shape[axis],
        "ravel": lambda a, order="C": reshape(a, -1, order),
        "matrix_transpose": lambda x: swapaxes(x, -1, -2),
        "broadcast_to": lambda array, shape: raw.BroadcastTo(array, _sizes(shape)),
        "flipud": lambda m: flip(m, 0),
        "fliplr": lambda m: flip(m, 1),
        "unstack": lambda x, *, axis=0: tuple(raw.Unpack(x, x.shape[axis], axis)),
        "zeros_like": lambda a, dtype=None, *, shape=None: full_like(a, 0, dtype, shape=shape),
        "empty_like": lambda prototype, dtype=None, *, shape=None: full_like(prototype, 0, dtype, shape=shape),
        "ones_like": lambda a, dtype=None, *, shape=None: full_like(a, 1, dtype, shape=shape),
        "tril": lambda m, k=0: raw.SelectV2(_lower(m, k), m, np.zeros((), m.dtype)),
        "triu": lambda m, k=0: raw.SelectV2(_lower(m, k - 1), np.zeros((), m.dtype), m),
        "diagflat": lambda v, k=0: diag(reshape(v, -1), k),
        "dsplit": lambda ary, indices_or_sections: split(ary, indices_or_sections, 2),
        "vstack": lambda tup: concatenate(list(map(atleast_2d, tup))),
        "dstack": lambda tup: concatenate(list(map(atleast_3d, tup)), 2),
        "column_stack": lambda tup: concatenate(
            [a if a.ndim > 1 else reshape(a, (-1, 1)) for a in map(as_operand, tup)], 1
        ),
        "append": lambda arr, values, axis=None: concatenate([arr, values], axis),
        "hsplit": lambda ary, indices_or_sections: split(ary, indices_or_sections, int(ary.ndim > 1)),
        "vsplit": lambda ary, indices_or_sections: split(ary, indices_or_sections),
    }
)
