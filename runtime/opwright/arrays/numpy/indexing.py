"""`x[key]`, with everything that NumPy allows in a key."""

from __future__ import annotations

import functools
import operator
from typing import Any

import numpy as np

from opwright.arrays.numpy.promotion import as_type, rank_of
from opwright.core import shapes
from opwright.core.errors import OpIndexError
from opwright.core.op import op_of
from opwright.core.ownership import freeze_array
from opwright.core.tracers import Readable, Tracer, staging
from opwright.dispatch.calls import find_sole_trace
from opwright.dispatch.conversion import as_operand
from opwright.dispatch.fast_paths import are_alike
from opwright.rules import formulas
from opwright_ops import raw

_BASIC_TYPES = frozenset({int, slice, type(None), type(...)})
_FIXED_TYPES = frozenset({int, type(None), type(...)})
_STRIDED_SLICE = op_of(raw.StridedSlice)
_SLICE_UPDATE = op_of(raw.TensorStridedSliceUpdate)
_WHOLE = slice(None)
_INT64 = np.dtype(np.int64)
_ZERO = np.broadcast_to(np.int64(0), ())


def getitem(x: Any, key: Any) -> Any:
    x = as_operand(x)
    # Encoding each key of ints and slices anew would make the gradient of a loop over `x[i]` take 1.4 times as long.
    if isinstance(x, Tracer) and (fixed := _as_fixed_key(key)) is not None:
        vectors, masks = _fixed_slicing(fixed)
        if x.owner.active and not staging:  # There is no other trace to choose, and the arguments need no checks.
            return x.owner.apply(_STRIDED_SLICE, (x, *vectors), masks, None, None)
        return raw.StridedSlice(x, *vectors, **masks)
    if isinstance(x, Tracer) and (coordinates := _as_coordinates(key, x.shape)):
        return raw.GatherV2(x, coordinates[0], _ZERO) if len(coordinates) == 1 else _gather_coordinates(x, coordinates)
    items = normalize(key)
    if not isinstance(x, Tracer) and not is_traced(items):
        return x[tuple(items)]
    # A traced scalar selects as an integer does, but is batched better as an array.
    return _apply_slices(x, items) if is_basic(items) else _apply_index_arrays(x, items)


def index(x: Any, items: list[Any]) -> Any:
    """`getitem` for a key that has been through `normalize`."""
    return x[tuple(items)] if type(x) is np.ndarray and not is_traced(items) else getitem(x, tuple(items))


def update_slice(x: Any, items: list[Any], value: Any) -> Any:
    """A copy of `x` with `value` in place of `x[*items]`, for a key that `is_basic`."""
    fixed = _as_fixed_key(tuple(items))
    (begin, end, strides), masks = _encode_slices(items) if fixed is None else _fixed_slicing(fixed)
    if fixed is not None and (trace := find_sole_trace(x, value)):
        return trace.apply(_SLICE_UPDATE, (x, begin, end, strides, value), masks, None, None)
    return raw.TensorStridedSliceUpdate(x, begin, end, strides, value, **masks)


def gives_view(items: list[Any], shape: Any) -> bool:
    """Whether NumPy would return a view, and neither a copy nor a scalar."""
    integers = 0
    for item in items:
        if type(item) is int or (isinstance(item, Tracer) and item.shape == () and not is_mask(item)):
            integers += 1
        elif item is not None and item is not ... and type(item) is not slice:
            return False
    return integers < len(items) or shape is None or integers < len(shape)


def is_whole(items: list[Any], shape: Any) -> bool:
    """Whether the key picks every element, in the array's own shape."""
    slices = 0
    for item in items:
        if type(item) is slice and item.start is item.stop is item.step is None:
            slices += 1
        elif item is not ...:
            return False
    return len(items) - slices <= 1 and (not slices or (shape is not None and slices <= len(shape)))


def are_same_keys(first: list[Any] | None, second: list[Any]) -> bool:
    return first is not None and is_basic(second) and not is_traced(first + second) and first == second


def mask_mismatch(shape: Any) -> OpIndexError:
    return OpIndexError(f"a boolean index does not match the shape of the array, {shape}")


def _as_coordinates(key: Any, shape: Any) -> list[Any]:
    """For a plain mask, or a key such as `[rows, labels]`, an index array for each of the first few axes."""
    arrays = list(key) if type(key) is tuple else [key]
    if not (are_alike(arrays) and shapes.is_known(shape) and len(arrays) <= len(shape)):
        return []
    first = arrays[0]
    if first.dtype.kind == "i":
        return [wrap_negative_indices(array, shape[axis]) for axis, array in enumerate(arrays)]
    is_lone_mask = first.dtype.kind == "b" and len(arrays) == 1 and first.ndim > 0
    return list(first.nonzero()) if is_lone_mask and first.shape == shape[: first.ndim] else []


def _as_fixed_key(key: Any) -> tuple[Any, ...] | None:
    """A key of Python ints and slices in a form that can be hashed; `None` for any other."""
    fixed = []
    for item in key if type(key) is tuple else (key,):
        parts = (item.start, item.stop, item.step) if type(item) is slice else (item,)
        if not _FIXED_TYPES.issuperset(map(type, parts)):
            return None
        fixed.append(parts)
    return tuple(fixed)


@functools.lru_cache(maxsize=4096)
def _fixed_slicing(fixed: tuple[Any, ...]) -> tuple[list[Any], dict[str, Any]]:
    vectors, masks = _encode_slices([slice(*parts) if len(parts) > 1 else parts[0] for parts in fixed])
    return [freeze_array(np.array(vector, np.int64)) for vector in vectors], masks


def assign_item(handle: Any, key: Any, value: Any) -> None:
    """`variable[key] = value`."""
    items = normalize(key)
    if not is_basic(items):
        raise OpIndexError(
            "a variable is assigned into by integers and slices; for index arrays, use "
            "opwright_ops.resource_scatter_update or resource_scatter_nd_update"
        )
    (begin, end, strides), masks = _encode_slices(items)
    raw.ResourceStridedSliceAssign(handle, begin, end, strides, value, **masks)


def normalize(key: Any) -> list[Any]:
    """The items of a key, each an int, a slice, `None`, `...`, or the present value of an array."""
    return [_normalize_item(item) for item in (key if isinstance(key, tuple) else (key,))]


def is_basic(items: list[Any]) -> bool:
    return _BASIC_TYPES.issuperset(map(type, items))


def is_traced(items: list[Any]) -> bool:
    for item in items:
        for part in (item.start, item.stop, item.step) if type(item) is slice else (item,):
            if isinstance(part, (Tracer, Readable)):
                return True
    return False


def _normalize_item(item: Any) -> Any:
    if item is None or item is ... or type(item) is int:
        return item
    if type(item) is slice:
        bounds = item.start, item.stop, item.step
        return item if _FIXED_TYPES.issuperset(map(type, bounds)) else slice(*map(_normalize_bound, bounds))
    if isinstance(item, np.integer):
        return int(item)
    array = np.zeros(0, np.int64) if isinstance(item, list) and not item else as_operand(item)
    if array.dtype.kind not in "biu":
        raise OpIndexError(f"an index must hold integers or booleans, got {array.dtype}")
    return array


def _normalize_bound(value: Any) -> Any:
    value = as_operand(value) if isinstance(value, (Tracer, Readable)) else value
    return value if value is None or isinstance(value, Tracer) else operator.index(value)


def _apply_slices(x: Any, items: list[Any]) -> Any:
    (begin, end, strides), masks = _encode_slices(items)
    return raw.StridedSlice(x, begin, end, strides, **masks)


def _encode_slices(items: list[Any]) -> tuple[list[Any], dict[str, Any]]:
    """The three vectors and five masks with which `StridedSlice` spells these items."""

    def bound(value: Any, default: int) -> Any:
        if isinstance(value, (Tracer, Readable)):
            return raw.Cast(value, np.int64)
        return default if value is None else max(-(2**62), min(operator.index(value), 2**62))

    def mask(flags: Any) -> int:
        return sum(1 << place for place, flag in enumerate(flags) if flag)

    parts = [i if type(i) is slice else slice(i, i + 1) if type(i) is int else slice(0, 0) for i in items]
    vectors = [
        [bound(part.start, 0) for part in parts],
        [bound(part.stop, 0) for part in parts],
        [bound(part.step, 1) for part in parts],
    ]
    return vectors, {
        "begin_mask": mask(part.start is None for part in parts),
        "end_mask": mask(part.stop is None for part in parts),
        "ellipsis_mask": mask(item is ... for item in items),
        "new_axis_mask": mask(item is None for item in items),
        "shrink_axis_mask": mask(type(item) is int for item in items),
    }


def is_mask(item: Any) -> bool:
    return hasattr(item, "dtype") and item.dtype.kind == "b"


def _apply_index_arrays(x: Any, items: list[Any]) -> Any:
    """Slice first, leaving whole the axes that arrays index. Then bring those to the front, and gather."""
    consumed = sum(rank_of(item) if is_mask(item) else item is not None and item is not ... for item in items)
    if consumed > rank_of(x) or sum(item is ... for item in items) > 1:
        raise OpIndexError(f"too many indices for an array of shape {x.shape}")
    basic: list[Any] = []
    arrays: dict[int, Any] = {}
    mask_sizes: dict[int, Any] = {}
    for item in items:
        if item is ...:
            basic += [_WHOLE] * (rank_of(x) - consumed)
        elif item is None or type(item) is slice:
            basic.append(item)
        elif is_mask(item):
            mask = item if item.shape else raw.Reshape(item, [1])
            for size, column in zip(mask.shape, raw.Unpack(raw.Where(mask), rank_of(mask), 1), strict=True):
                arrays[len(basic)], mask_sizes[len(basic)] = column, size
                basic.append(_WHOLE if item.shape else None)
        else:
            arrays[len(basic)] = item
            basic.append(_WHOLE)
    if any(item is not _WHOLE and (is_traced([item]) or item != _WHOLE) for item in basic):
        x = _apply_slices(x, basic)
    if any(None not in (size, x.shape[axis]) and size != x.shape[axis] for axis, size in mask_sizes.items()):
        raise mask_mismatch(x.shape)
    indices = [wrap_negative_indices(index, formulas.shape(x)[axis]) for axis, index in arrays.items()]
    axes = list(arrays)
    places = [place for place, item in enumerate(items) if not (item is None or item is ... or type(item) is slice)]
    stay_in_place = places[-1] - places[0] == len(places) - 1
    if len(axes) == 1:
        return raw.GatherV2(x, indices[0], axes[0])
    if axes[-1] >= len(axes):
        x = raw.Transpose(x, axes + [axis for axis in range(rank_of(x)) if axis not in arrays])
    result, count = _gather_coordinates(x, indices), max(map(rank_of, indices))
    order = [*range(count, count + axes[0]), *range(count), *range(count + axes[0], rank_of(result))]
    return raw.Transpose(result, order) if stay_in_place and axes[0] else result


def _gather_coordinates(x: Any, indices: list[Any]) -> Any:
    """`x[*indices]`, for indices that are not negative."""
    if not shapes.is_known(indices[0].shape) or len({index.shape for index in indices}) > 1:
        try:
            shape = formulas.broadcast(*map(formulas.shape, indices))
        except ValueError as error:
            raise OpIndexError(f"index arrays: {error}") from None
        indices = [raw.BroadcastTo(index, shape) for index in indices]
    return raw.GatherNd(x, raw.Pack(indices, -1))


def wrap_negative_indices(index: Any, size: Any) -> Any:
    """Indices as int64, with negative ones counted from the end. One that is out of range stays as it was typed."""
    if type(index) is np.ndarray and index.dtype is _INT64 and not np.count_nonzero(index < 0):
        return index
    index = as_type(index, _INT64)
    return index + ((index < 0) & (index >= -size)) * size
