"""`x[key]`, with everything that NumPy allows in a key."""

from __future__ import annotations

import functools
import operator
from typing import Any

import numpy as np

from opwright.arrays.numpy.promotion import as_type, rank_of
from opwright.core import shapes
from opwright.core.errors import OpIndexError
from opwright.core.ownership import freeze_array
from opwright.core.tracers import Readable, Tracer
from opwright.dispatch.conversion import as_operand
from opwright.dispatch.fast_paths import are_alike
from opwright.rules import formulas
from opwright_ops import raw

_BASIC_TYPES = frozenset({int, slice, type(None), type(...)})
_FIXED_TYPES = frozenset({int, type(None), type(...)})
_WHOLE = slice(None)
_INT64 = np.dtype(np.int64)


class Key:
    """An index. Each of its `items` is an int, a slice, `None`, `...`, or the present value of an array."""

    def __init__(self, items: tuple[Any, ...]) -> None:
        self.items = items
        self.is_basic = _BASIC_TYPES.issuperset(map(type, items))
        self.is_traced = any(map(_is_traced, items))
        self.is_mask = len(items) == 1 and _is_mask(items[0])
        self._integers = sum(map(_is_integer, items))
        self._has_arrays = not self.is_basic and not all(type(i) in _BASIC_TYPES or _is_integer(i) for i in items)

    @functools.cached_property
    def _whole_axes(self) -> int | None:
        """How many items are `:`, if the only other is one `...`."""
        rest = [item for item in self.items if not _is_whole(item)]
        return len(self.items) - len(rest) if not rest or (len(rest) == 1 and rest[0] is ...) else None

    @functools.cached_property
    def _fixed_slicing(self) -> tuple[list[Any], tuple[int, ...]]:
        vectors, masks = _encode_slices(self.items)
        return [freeze_array(np.array(vector, np.int64)) for vector in vectors], masks

    def encode(self) -> tuple[list[Any], tuple[int, ...]]:
        """The three vectors and five masks with which `StridedSlice` spells a basic key."""
        return _encode_slices(self.items) if self.is_traced else self._fixed_slicing

    def select(self, x: Any) -> Any:
        """`x[key]`, for a plain array or a bare tracer."""
        if isinstance(x, Tracer) and not x.owner.active:  # A tape's values outlive it.
            x = as_operand(x)
        if not isinstance(x, Tracer) and not self.is_traced:
            return x[self.items]
        if self.is_basic:
            (begin, end, strides), masks = self.encode()
            return raw.StridedSlice(x, begin, end, strides, *masks)
        if coordinates := _as_coordinates(list(self.items), x.shape):
            return _gather_coordinates(x, coordinates)
        # A traced scalar selects as an integer does, but is batched better as an array.
        return _apply_index_arrays(x, self.items)

    def update(self, x: Any, value: Any) -> Any:
        """A copy of `x` with `value` in place of `x[key]`, for a basic key."""
        (begin, end, strides), masks = self.encode()
        return raw.TensorStridedSliceUpdate(x, begin, end, strides, value, *masks)

    def gives_view(self, shape: Any) -> bool:
        """Whether NumPy would return a view, and neither a copy nor a scalar."""
        count = self._integers
        return not self._has_arrays and (count < len(self.items) or shape is None or count < len(shape))

    def is_whole(self, shape: Any) -> bool:
        """Whether it picks every element, in the array's own shape."""
        count = self._whole_axes
        return count is not None and (not count or (shape is not None and count <= len(shape)))


def read_key(key: Any) -> Key:
    """Read what stands between brackets. Without the cache, the gradient of a small stencil takes twice as long."""
    items = key if isinstance(key, tuple) else (key,)
    fixed = _as_hashable(items) or _as_hashable(items := tuple(map(_normalize_item, items)))
    return _make_fixed_key(*fixed) if fixed else Key(items)


def _as_hashable(items: tuple[Any, ...]) -> list[tuple[Any, ...]] | None:
    """Items that are Python ints and slices, each as a tuple; `None` if there is any other."""
    fixed = []
    for item in items:
        parts = (item.start, item.stop, item.step) if type(item) is slice else (item,)
        if not _FIXED_TYPES.issuperset(map(type, parts)):
            return None
        fixed.append(parts)
    return fixed


@functools.lru_cache(maxsize=4096)
def _make_fixed_key(*fixed: tuple[Any, ...]) -> Key:
    return Key(tuple([slice(*parts) if len(parts) > 1 else parts[0] for parts in fixed]))


def getitem(x: Any, key: Any) -> Any:
    return read_key(key).select(as_operand(x))


def mask_mismatch(shape: Any) -> OpIndexError:
    return OpIndexError(f"a boolean index does not match the shape of the array, {shape}")


def _as_coordinates(arrays: list[Any], shape: Any) -> list[Any]:
    """For a plain mask, or a key such as `[rows, labels]`, an index array for each of the first few axes."""
    if not (are_alike(arrays) and shapes.is_known(shape) and len(arrays) <= len(shape)):
        return []
    first = arrays[0]
    if first.dtype.kind == "i":
        return [wrap_negative_indices(array, shape[axis]) for axis, array in enumerate(arrays)]
    is_lone_mask = first.dtype.kind == "b" and len(arrays) == 1 and first.ndim > 0
    return list(first.nonzero()) if is_lone_mask and first.shape == shape[: first.ndim] else []


def assign_item(handle: Any, key: Any, value: Any) -> None:
    """`variable[key] = value`."""
    key = read_key(key)
    if not key.is_basic:
        raise OpIndexError(
            "a variable is assigned into by integers and slices; for index arrays, use "
            "opwright_ops.resource_scatter_update or resource_scatter_nd_update"
        )
    (begin, end, strides), masks = key.encode()
    raw.ResourceStridedSliceAssign(handle, begin, end, strides, value, *masks)


def _is_traced(item: Any) -> bool:
    parts = (item.start, item.stop, item.step) if type(item) is slice else (item,)
    return any(isinstance(part, Tracer) for part in parts)


def _is_whole(item: Any) -> bool:
    return type(item) is slice and item.start is item.stop is item.step is None


def _is_integer(item: Any) -> bool:
    return type(item) is int or (isinstance(item, Tracer) and item.shape == () and not _is_mask(item))


def _normalize_item(item: Any) -> Any:
    if item is None or item is ... or type(item) is int:
        return item
    if type(item) is slice:
        return slice(*map(_normalize_bound, (item.start, item.stop, item.step)))
    if isinstance(item, np.integer):
        return int(item)
    array = np.zeros(0, np.int64) if isinstance(item, list) and not item else as_operand(item)
    if array.dtype.kind not in "biu":
        raise OpIndexError(f"an index must hold integers or booleans, got {array.dtype}")
    return array


def _normalize_bound(value: Any) -> Any:
    value = as_operand(value) if isinstance(value, (Tracer, Readable)) else value
    return value if value is None or isinstance(value, Tracer) else operator.index(value)


def _encode_slices(items: tuple[Any, ...]) -> tuple[list[Any], tuple[int, ...]]:
    def bound(value: Any, default: int) -> Any:
        if isinstance(value, Tracer):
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
    return vectors, (
        mask(part.start is None for part in parts),
        mask(part.stop is None for part in parts),
        mask(item is ... for item in items),
        mask(item is None for item in items),
        mask(type(item) is int for item in items),
    )


def _is_mask(item: Any) -> bool:
    return hasattr(item, "dtype") and item.dtype.kind == "b"


def _apply_index_arrays(x: Any, items: tuple[Any, ...]) -> Any:
    """Slice first, leaving whole the axes that arrays index. Then bring those to the front, and gather."""
    consumed = sum(rank_of(item) if _is_mask(item) else item is not None and item is not ... for item in items)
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
        elif _is_mask(item):
            mask = item if item.shape else raw.Reshape(item, [1])
            for size, column in zip(mask.shape, raw.Unpack(raw.Where(mask), rank_of(mask), 1), strict=True):
                arrays[len(basic)], mask_sizes[len(basic)] = column, size
                basic.append(_WHOLE if item.shape else None)
        else:
            arrays[len(basic)] = item
            basic.append(_WHOLE)
    if not all(map(_is_whole, basic)):
        x = getitem(x, tuple(basic))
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
    if len(indices) == 1:
        return raw.GatherV2(x, indices[0], 0)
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
