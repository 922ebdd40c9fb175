"""Functions that reshape, join, split and pick elements, without arithmetic."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from opwright.arrays.numpy.indexing import getitem
from opwright.arrays.numpy.promotion import (
    as_type,
    axes_of,
    axes_or_scalar,
    known_size,
    look_up_option,
    operand,
    promote,
    rank_of,
)
from opwright.arrays.numpy.table import implement_all, implements
from opwright.core import trees
from opwright.core.errors import OpIndexError, OpTypeError, OpValueError, TracerError
from opwright.dispatch.conversion import as_operand, is_literal
from opwright.rules import formulas
from opwright_ops import raw

_INDEX_MODES: dict[str | None, Callable[[Any, Any], Any] | None] = {
    None: None,
    "raise": None,
    "wrap": lambda indices, size: indices % np.maximum(size, 1),
    "clip": lambda indices, size: np.clip(indices, 0, size - 1),
}


def along(axis: int, array: Any, index: Any) -> Any:
    """`array` indexed on one axis."""
    return getitem(array, (*[slice(None)] * normalize_axis_index(axis, rank_of(array)), index))


def flatten_unless(axis: int | None, a: Any) -> tuple[Any, int]:
    """An array and an axis counted from the front, where `None` means the only axis of the flattened array."""
    a = as_operand(a)
    return (raw.Reshape(a, [-1]), 0) if axis is None else (a, normalize_axis_index(axis, rank_of(a)))


def merge_axes_in_front(a: Any, axes: tuple[int, ...]) -> Any:
    """`a` with one first axis in place of these."""
    moved = moveaxis(a, axes, range(len(axes)))
    sizes = formulas.shape(moved)
    return raw.Reshape(moved, [math.prod(sizes[: len(axes)]), *sizes[len(axes) :]])


def list_sizes(shape: Any) -> list[Any]:
    return list(shape) if type(shape) is not int and (isinstance(shape, (tuple, list)) or np.ndim(shape)) else [shape]


def _count_along(a: Any, axis: Any) -> int | None:
    sizes = [a.shape[each] for each in axes_of(a, axis)]
    return None if None in sizes else math.prod(sizes)


def _lower(m: Any, k: int) -> Any:
    """True on and below diagonal `k`. NumPy takes a vector for every row of a square."""
    if not rank_of(m):
        raise OpTypeError("a scalar has no triangles")
    return np.tri(m.shape[-min(m.ndim, 2)], m.shape[-1], k, bool)


@implements("array", "asarray", "asanyarray")
def as_array(
    a: Any,
    dtype: Any = None,
    order: Any = None,
    *,
    copy: Any = None,
    subok: bool = False,
    ndmin: int = 0,
    device: Any = None,
) -> Any:
    """NumPy itself hands these over only if they are called with `like=` a traced value."""
    array = stack([as_array(item, dtype) for item in a]) if isinstance(a, (list, tuple)) and a else as_type(a, dtype)
    return expand_dims(array, tuple(range(ndmin - rank_of(array)))) if ndmin else array


@implements("asarray_chkfinite")
def as_finite_array(a: Any, dtype: Any = None, order: Any = None) -> Any:
    array = as_array(a, dtype)
    return raw.RaiseIf(array, ~np.isfinite(array), "ValueError", "the array must not hold an infinity or NaN")


@implements("full")
def full(shape: Any, fill_value: Any, dtype: Any = None, order: str = "C", *, device: Any = None) -> Any:
    return broadcast_as_assigned(as_array(fill_value, dtype), list_sizes(shape))


def broadcast_as_assigned(value: Any, sizes: Any) -> Any:
    """Unlike other broadcasts, that of an assignment may drop leading axes of size 1."""
    if value.ndim and isinstance(sizes, (list, tuple)) and value.ndim > len(sizes):
        value = raw.Squeeze(value, tuple(range(value.ndim - len(sizes))))
    return raw.BroadcastTo(value, sizes)


@implements("full_like")
def full_like(a: Any, fill_value: Any, dtype: Any = None, *, shape: Any = None) -> Any:
    value = as_type(
        fill_value if type(fill_value) is int else as_operand(fill_value), a.dtype if dtype is None else dtype
    )
    filled = broadcast_as_assigned(value, formulas.shape(a) if shape is None else list_sizes(shape))
    return filled.copy() if isinstance(filled, np.ndarray) else filled


@implements("reshape")
def reshape(a: Any, shape: Any, order: str = "C") -> Any:
    if a.size == 0 and {-1, 0} <= {size for size in list_sizes(shape) if type(size) is int}:
        raise OpValueError(f"any size would do for the -1 in {shape}, since the array is empty; give the size")
    if order == "F":
        return transpose(raw.Reshape(transpose(a), list_sizes(shape)[::-1]))
    if order != "C":
        raise TracerError(f"a traced array has no layout in memory, so order={order!r} means nothing; use 'C' or 'F'")
    return raw.Reshape(a, list_sizes(shape))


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
def transpose_by_moves(a: Any, source: Any, destination: Any) -> Any:
    """The result is a value of its own even if nothing moves, since a tape may be asked for its gradient."""
    moved = moveaxis(a, source, destination)
    return transpose(a, tuple(range(rank_of(a)))) if moved is a else moved


def moveaxis(a: Any, source: Any, destination: Any) -> Any:
    if type(source) is type(destination) is int and axes_of(a, source) == axes_of(a, destination):
        return a
    # An array whose axis `i` has size `i` shows where NumPy would put each, and holds no elements.
    order = np.moveaxis(np.empty(range(rank_of(a))), source, destination).shape
    return a if order == tuple(range(len(order))) else transpose(a, order)


@implements("expand_dims")
def expand_dims(a: Any, axis: Any) -> Any:
    for each in sorted(normalize_axis_tuple(axis, rank_of(a) + np.size(axis))):
        a = raw.ExpandDims(a, each)
    return a


@implements("squeeze")
def squeeze(a: Any, axis: Any = None) -> Any:
    if axis is None:
        return raw.Squeeze(a, ())
    axes = axes_or_scalar(a, axis)
    return raw.Squeeze(a, axes) if axes else a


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
    is_cartesian = look_up_option("indexing", indexing, {"xy": True, "ij": False})
    axes = [1, 0, *range(2, len(xi))] if is_cartesian and len(xi) > 1 else range(len(xi))
    shaped = (
        raw.Reshape(x, [-1 if each == axis else 1 for each in range(len(xi))]) for x, axis in zip(xi, axes, strict=True)
    )
    return tuple(shaped) if sparse else broadcast_arrays(*shaped)


def _promote_parts(arrays: Any, dtype: Any) -> list[Any]:
    parts = [as_operand(array) for array in arrays]
    if not parts:
        raise OpValueError("there must be at least one array to join")
    return promote(*parts) if dtype is None else [as_type(part, dtype) for part in parts]


def _check_casting(arrays: Any, dtype: Any) -> None:
    for array in () if dtype is None else map(as_operand, arrays):
        if not np.can_cast(array.dtype, dtype, "same_kind"):
            raise OpTypeError(f"{array.dtype} cannot be joined as {np.dtype(dtype)}; convert it with `astype` first")


def _flatten_parts(arrays: Any, dtype: Any) -> list[Any]:
    """Only here does NumPy let a Python number adapt, to `dtype` if that is given and otherwise to the other parts."""
    if dtype is None:
        arrays = promote(*arrays)
    else:
        arrays = [promote(part, np.zeros((), dtype))[0] if is_literal(operand(part)) else part for part in arrays]
    return [raw.Reshape(part, [-1]) for part in arrays]


@implements("concatenate")
def concatenate(arrays: Any, axis: int | None = 0, *, dtype: Any = None) -> Any:
    if axis is None:
        arrays, axis = _flatten_parts(arrays, dtype), 0
        parts = [as_type(part, dtype) for part in arrays]
    else:
        parts = _promote_parts(arrays, dtype)
    if parts[0].shape == ():
        raise OpValueError("scalars cannot be concatenated; use np.stack")
    if parts[0].shape is not None:
        axis = normalize_axis_index(axis, parts[0].ndim)
    joined = raw.Identity(parts[0]) if len(parts) == 1 else raw.ConcatV2(parts, axis)
    _check_casting(arrays, dtype)
    return joined


@implements("stack")
def stack(arrays: Any, axis: int = 0, *, dtype: Any = None) -> Any:
    parts = _promote_parts(arrays, dtype)
    if parts[0].shape is not None:
        axis = normalize_axis_index(axis, parts[0].ndim + 1)
    stacked = raw.Pack(parts, axis)
    _check_casting(arrays, dtype)
    return stacked


@implements("hstack")
def hstack(tup: Any, *, dtype: Any = None) -> Any:
    arrays = list(map(atleast_1d, tup))
    return concatenate(arrays, int(bool(arrays) and arrays[0].ndim > 1), dtype=dtype)


@implements("block")
def block(arrays: Any) -> Any:
    def depth(part: Any) -> int:
        if isinstance(part, tuple):
            raise OpTypeError("np.block takes lists of blocks, not tuples")
        if not isinstance(part, list):
            return 0
        depths = set(map(depth, part))
        if len(depths) != 1:
            raise OpValueError("the lists of np.block must not be empty, and must nest every block equally deep")
        return 1 + depths.pop()

    def rank(part: Any) -> int:
        return max(map(rank, part)) if isinstance(part, list) else int(np.ndim(part))

    def joined(part: Any) -> Any:
        if isinstance(part, list):
            return concatenate(list(map(joined, part)), -depth(part))
        return expand_dims(as_type(part, dtype), tuple(range(full_rank - np.ndim(part))))

    full_rank = max(depth(arrays), rank(arrays))
    dtype = np.result_type(*(as_operand(leaf).dtype for leaf in trees.flatten(arrays)[0]))
    return joined(arrays)


@implements("array_split")
def array_split(ary: Any, indices_or_sections: Any, axis: int = 0) -> list[Any]:
    cuts, axis = indices_or_sections, normalize_axis_index(axis, rank_of(ary))
    if np.ndim(cuts) == 0:
        if int(cuts) < 1:
            raise OpValueError(f"np.array_split needs a number of parts that is larger than 0, got {cuts}")
        size, longer = divmod(ary.shape[axis], int(cuts))
        cuts = [part * size + min(part, longer) for part in range(1, int(cuts))]
    keys = [(*[slice(None)] * axis, slice(*ends)) for ends in itertools.pairwise([0, *cuts, None])]
    # A plain array cannot take traced bounds. Any other indexes itself, so that a `TracedArray` gives views.
    return [getitem(ary, key) if isinstance(ary, np.ndarray) else ary[key] for key in keys]


@implements("split")
def split(ary: Any, indices_or_sections: Any, axis: int = 0) -> list[Any]:
    if np.ndim(indices_or_sections) == 0 and ary.shape[axis] % indices_or_sections:
        raise OpValueError(f"an axis of size {ary.shape[axis]} does not split into {indices_or_sections} equal parts")
    return array_split(ary, indices_or_sections, axis)


def _split_along(axis: int, ary: Any, indices_or_sections: Any, least_rank: int = 1) -> list[Any]:
    if rank_of(ary) < max(axis + 1, least_rank):
        raise OpValueError(f"an array of shape {ary.shape} has too few axes to be split this way")
    return split(ary, indices_or_sections, axis)


@implements("unstack")
def unstack(x: Any, *, axis: int = 0) -> tuple[Any, ...]:
    axis = normalize_axis_index(axis, rank_of(x))
    return tuple(raw.Unpack(x, known_size(x, axis, "unstack"), axis))


@implements("flip")
def flip(m: Any, axis: Any = None) -> Any:
    return raw.ReverseV2(m, list(range(rank_of(m))) if axis is None else normalize_axis_tuple(axis, rank_of(m)))


@implements("tile")
def tile(A: Any, reps: Any) -> Any:
    counts = list_sizes(reps)
    return raw.Tile(expand_dims(A, tuple(range(len(counts) - A.ndim))), [1] * (A.ndim - len(counts)) + counts)


@implements("take")
def take(a: Any, indices: Any, axis: int | None = None, *, mode: str | None = "raise") -> Any:
    adjust = look_up_option("mode", mode, _INDEX_MODES)
    a = as_operand(a)
    a, axis = flatten_unless(axis, raw.Reshape(a, [1]) if a.shape == () else a)
    if hasattr(indices, "dtype") and indices.dtype.kind not in "biu":
        raise OpTypeError(f"the indices of np.take must be integers, got {indices.dtype}")
    indices = as_type(indices, np.int64)
    # NumPy checks no index if there is no row to take from, and no index needs adjusting for an empty result.
    if 0 in a.shape[:axis] or (adjust is not None and 0 in a.shape[axis + 1 :]):
        sizes = formulas.shape(a)
        return raw.Reshape(a, [*sizes[:axis], *formulas.shape(indices), *sizes[axis + 1 :]])
    return along(axis, a, indices if adjust is None else adjust(indices, formulas.shape(a)[axis]))


@implements("take_along_axis")
def take_along_axis(arr: Any, indices: Any, axis: int | None = -1) -> Any:
    arr, axis = flatten_unless(axis, arr)
    indices = as_operand(indices)
    if indices.dtype.kind not in "iu":
        raise OpIndexError(f"the indices of np.take_along_axis must be integers, got {indices.dtype}")
    if rank_of(indices) != arr.ndim:
        raise OpValueError(f"the indices must have as many axes as the array, {arr.ndim}, got shape {indices.shape}")
    ranges = (np.arange(size) if type(size) is int else raw.Range(0, size, 1) for size in formulas.shape(arr))
    key = list(meshgrid(*ranges, indexing="ij", sparse=True))
    key[axis] = indices
    return getitem(arr, tuple(key))


@implements("apply_along_axis")
def apply_along_axis(func1d: Callable[..., Any], axis: int, arr: Any, *args: Any, **kwargs: Any) -> Any:
    axis, rows = normalize_axis_index(axis, rank_of(arr)), moveaxis(as_operand(arr), axis, -1)
    *others, length = (known_size(rows, each, "apply_along_axis") for each in range(rows.ndim))
    rows_in_turn = reshape(rows, (math.prod(others), length))
    results = stack([func1d(row, *args, **kwargs) for row in rows_in_turn])
    added = range(1 - results.ndim, 0)
    return moveaxis(reshape(results, rows.shape[:-1] + results.shape[1:]), added, range(axis, axis + len(added)))


@implements("diagonal")
def diagonal(a: Any, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Any:
    if rank_of(a) < 2:
        raise OpValueError(f"a diagonal needs at least two axes, got shape {a.shape}")
    matrices = a if (a.ndim, axis1, axis2) == (2, 0, 1) else moveaxis(a, (axis1, axis2), (-2, -1))
    if offset:
        matrices = matrices[..., max(-offset, 0) :, max(offset, 0) :]
    return raw.MatrixDiagPart(matrices)


@implements("diag")
def diag(v: Any, k: int = 0) -> Any:
    if v.ndim not in (1, 2):
        raise OpValueError(f"np.diag takes a vector or a matrix, got shape {v.shape}")
    if v.ndim == 2:
        return diagonal(v, k)
    return raw.MatrixDiagV3(v, k, -1, -1, np.zeros((), v.dtype)) if k else raw.MatrixDiag(v)


implement_all(
    {
        "shape": lambda a: a.shape,
        "ndim": lambda a: a.ndim,
        "size": lambda a, axis=None: a.size if axis is None else _count_along(a, axis),
        "ravel": lambda a, order="C": reshape(a, -1, order),
        **dict.fromkeys(("matrix_transpose", "linalg.matrix_transpose"), lambda x: swapaxes(x, -1, -2)),
        "linalg.diagonal": lambda x, *, offset=0: diagonal(x, offset, -2, -1),
        "ascontiguousarray": lambda a, dtype=None: as_array(a, dtype, ndmin=1),
        "asfortranarray": lambda a, dtype=None: as_array(a, dtype, ndmin=1),
        "broadcast_to": lambda array, shape: raw.BroadcastTo(array, list_sizes(shape)),
        "flipud": lambda m: flip(m, 0),
        "fliplr": lambda m: flip(m, 1),
        "zeros_like": lambda a, dtype=None, *, shape=None: full_like(a, 0, dtype, shape=shape),
        "empty_like": lambda prototype, dtype=None, *, shape=None: full_like(prototype, 0, dtype, shape=shape),
        "ones_like": lambda a, dtype=None, *, shape=None: full_like(a, 1, dtype, shape=shape),
        "tril": lambda m, k=0: raw.SelectV2(_lower(m, k), m, np.zeros((), m.dtype)),
        "triu": lambda m, k=0: raw.SelectV2(_lower(m, k - 1), np.zeros((), m.dtype), m),
        "diagflat": lambda v, k=0: diag(reshape(v, -1), k),
        "dsplit": lambda ary, indices_or_sections: _split_along(2, ary, indices_or_sections),
        "vstack": lambda tup, *, dtype=None: concatenate(list(map(atleast_2d, tup)), dtype=dtype),
        "dstack": lambda tup: concatenate(list(map(atleast_3d, tup)), 2),
        "column_stack": lambda tup: concatenate(
            [a if a.ndim > 1 else reshape(a, (-1, 1)) for a in map(as_operand, tup)], 1
        ),
        "append": lambda arr, values, axis=None: concatenate([as_operand(arr), as_operand(values)], axis),
        "hsplit": lambda ary, indices_or_sections: _split_along(int(ary.ndim > 1), ary, indices_or_sections),
        "vsplit": lambda ary, indices_or_sections: _split_along(0, ary, indices_or_sections, 2),
    }
)
