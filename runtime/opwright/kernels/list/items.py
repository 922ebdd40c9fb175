"""Tensor lists: immutable sequences of arrays, in which loops gather their results and what their gradients need."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.core import shapes
from opwright.core.dtypes import VARIANT, Array, DType, name_of
from opwright.core.inference import Spec
from opwright.core.ownership import freeze_array
from opwright.core.shapes import Shape, known_true
from opwright.core.tracers import Handle
from opwright.kernels.array.filling import allocate_zeros, zeros, zeros_like
from opwright.kernels.shared.caching import cache_by_shape
from opwright.kernels.shared.immutable_trie import ImmutableTrie
from opwright.kernels.shared.indices import find_bounds
from opwright.kernels.shared.variants import pack_variants, unpack_variants

_NOTHING = ImmutableTrie()
_LONGEST = 2**31 - 1
_MOST_LAYERS = 4
"""Layers of `zeroed` beyond this many are merged, so that reading an item takes constant time."""


class TensorList(Handle):
    """A list whose items may be unset. Those read as zeros, of a shape that the reader may have to supply.

    `zeros_like` copies nothing. It moves the trie of `items` to `zeroed`, where an item stands for zeros of its own
    shape. Adding one item to such a list touches only that item, which keeps the gradient of a loop linear in time.
    """

    __slots__ = ("capacity", "items", "length", "spec", "zeroed")
    dtype = VARIANT

    def __init__(
        self,
        spec: Spec,
        length: int = 0,
        items: ImmutableTrie = _NOTHING,
        zeroed: tuple[ImmutableTrie, ...] = (),
        capacity: int = _LONGEST,
    ) -> None:
        if not 0 <= length <= capacity:
            raise ValueError(f"the list holds from 0 to {capacity} items, so it cannot have {length}")
        self.spec, self.length, self.items, self.zeroed, self.capacity = spec, length, items, zeroed, capacity

    @property
    def contents(self) -> Spec | None:
        return None if self is _UNSET_LIST else self.spec

    @property
    def is_bounded(self) -> bool:
        return self.capacity < _LONGEST

    @property
    def is_unset(self) -> bool:
        """Whether no item has been set, so that all are zeros."""
        return self.items.root is None

    def __repr__(self) -> str:
        return f"<tensor list of {self.length} x {self.spec}>"

    def zeros_like(self) -> TensorList:
        if self.is_unset and not self.is_bounded:
            return self
        layers = (self.items, *self.zeroed)
        if len(layers) > _MOST_LAYERS:
            layers = (layers[0].merge(layers[1], lambda newer, _: newer), *layers[2:])
        return TensorList(self.spec, self.length, zeroed=layers)

    def __add__(self, other: TensorList) -> TensorList:
        if self is _UNSET_LIST or other is _UNSET_LIST:
            return other if self is _UNSET_LIST else self
        if self.length != other.length:
            raise ValueError(f"lists of {self.length} and {other.length} items cannot be added")
        self._check_dtype(other.spec.dtype)
        spec = (
            self.spec
            if self.spec is other.spec
            else Spec(self.spec.dtype, _merge_shapes(self.spec.shape, other.spec.shape))
        )
        return TensorList(spec, self.length, self.items.merge(other.items, _add_items), self.zeroed or other.zeroed)

    def resize(self, length: int) -> TensorList:
        if not 0 <= length < self.length:
            return TensorList(self.spec, length, self.items, self.zeroed, self.capacity)
        zeroed = self.zeroed and tuple([layer.truncate(length) for layer in self.zeroed])
        return TensorList(self.spec, length, self.items.truncate(length), zeroed, self.capacity)

    def with_item(self, index: int, item: Any, may_grow: bool) -> TensorList:
        self._check_index(index, may_grow)
        self._check_item(item.dtype, item.shape)
        items = self.items.with_item(index, freeze_array(item))
        length = self.length if index < self.length else index + 1
        return TensorList(self.spec, length, items, self.zeroed, self.capacity)

    def scatter(self, tensor: Array, indices: Array) -> TensorList:
        self._check_item(tensor.dtype, tensor.shape[1:])
        places, rows, items = indices.tolist(), _split_rows(tensor), self.items
        least, greatest = find_bounds(indices)
        self._check_index(least, True)
        length = max(self.length, greatest + 1)
        for index, row in zip(places, rows, strict=True):
            items = items.with_item(index, row)
        return TensorList(self.spec, length, items, self.zeroed, self.capacity)

    def item(self, index: int, element_shape: Array, dtype: DType) -> Any:
        self._check_dtype(dtype)
        self._check_index(index)
        item = self._find(index)
        if item is not None:
            return item
        if dtype == VARIANT:
            return _UNSET_LIST
        shape = _merge_shapes(self.spec.shape, read_element_shape(element_shape))
        if not shapes.is_known(shape):  # the other items may tell
            shape = _merge_shapes(shape, *{item.shape for item in self.to_list() if item is not None})
        return allocate_zeros(_require_known(shape), dtype)

    def pop(self, element_shape: Array, dtype: DType) -> tuple[TensorList, Any]:
        if not self.length:
            raise IndexError("the list is empty")
        return self.resize(self.length - 1), self.item(self.length - 1, element_shape, dtype)

    def gather(self, indices: Array, element_shape: Array, dtype: DType) -> Array:
        places, (least, greatest) = indices.ravel().tolist(), find_bounds(indices)
        if places:
            self._check_index(least if least < 0 else greatest)
        return _stack(
            list(map(self._find, places)), self._merge_item_shape(read_element_shape(element_shape), dtype), dtype
        )

    def stack(self, element_shape: Array, dtype: DType, expected_length: int) -> Array:
        if expected_length not in (-1, self.length):
            raise ValueError(f"`num_elements` is {expected_length}, but the list has {self.length} items")
        shape = self._merge_item_shape(read_element_shape(element_shape), dtype)
        self._check_room(shape)
        return _stack(self.to_list(), shape, dtype)

    def concatenate(self, element_shape: Shape, leading_dims: list[int], dtype: DType) -> tuple[Array, Array]:
        """Return the items joined along their first axis, and the size of each along it."""
        declared = self._merge_item_shape(element_shape, dtype)
        self._check_room(declared)
        items = self.to_list()
        found = {item.shape for item in items if item is not None}
        rest = _infer_trailing_sizes(declared, *found)
        for index, item in enumerate(items):
            if item is None:
                first = declared[0] if declared else None
                if first is None and index >= len(leading_dims) and len(found) != 1:
                    raise ValueError(f"item {index} is unset, and nothing tells the size of its first axis")
                rows = first if first is not None else (*leading_dims[index : index + 1], *next(iter(found), ()))[0]
                items[index] = allocate_zeros((rows, *rest), dtype)
        lengths = np.fromiter(map(len, items), np.int64, len(items))
        return np.concatenate(items or [allocate_zeros((0, *rest), dtype)]), lengths

    def _find(self, index: int) -> Any:
        item = self.items.get(index)
        if item is None:
            for layer in self.zeroed:
                if (model := layer.get(index)) is not None:
                    return zeros_like(model)
        return item

    def to_list(self) -> list[Any]:
        """Return the items as a Python list, with `None` for one that is unset."""
        items = self.items.to_list(self.length)
        return [self._find(at) if item is None else item for at, item in enumerate(items)] if self.zeroed else items

    def _merge_item_shape(self, item_shape: Shape, dtype: DType) -> Shape:
        """Check that the items can be put in an array, and return all that is known of their shape."""
        self._check_dtype(dtype)
        if dtype.names and dtype != VARIANT:
            raise TypeError("handles cannot be put in an array; take them from the list one by one")
        return _merge_shapes(self.spec.shape, item_shape)

    def _check_room(self, item_shape: Any) -> None:
        """A reserved list costs nothing until its items are listed, so refuse an impossible result before that."""
        if shapes.is_known(item_shape):
            shapes.check_size((self.length, *item_shape), self.spec.dtype)

    def _check_index(self, index: int, may_grow: bool = False) -> None:
        if index < 0 or (index >= self.length and not may_grow):
            raise IndexError(f"index {index} is out of range for a list of {self.length} items")

    def _check_dtype(self, dtype: DType) -> None:
        if dtype != self.spec.dtype:
            held = "nothing: it is an unset item of another list" if self is _UNSET_LIST else name_of(self.spec.dtype)
            raise TypeError(f"the list holds {held}, not {name_of(dtype)}")

    def _check_item(self, dtype: DType, shape: Shape) -> None:
        self._check_dtype(dtype)
        if shape != self.spec.shape and not shapes.compatible(shape, self.spec.shape):
            raise ValueError(f"the list's items have shape {self.spec.shape}, but this one has {shape}")


_UNSET_LIST = TensorList(Spec(VARIANT))
"""What an unset item of a list of lists reads as. Added to any list, it gives that list."""


def _add_items(first: Any, second: Any) -> Any:
    if first.shape != second.shape:
        raise ValueError(f"items of shapes {first.shape} and {second.shape} cannot be added")
    total = first + second
    if not isinstance(total, Handle):
        total = np.asarray(total, first.dtype)
        total.setflags(write=False)
    return total


def _split_rows(tensor: Array) -> list[Any]:
    if tensor.dtype == VARIANT and tensor.ndim == 1:
        return [item if isinstance(item, Handle) else _UNSET_LIST for item in unpack_variants(tensor)]
    tensor = freeze_array(tensor)
    return list(tensor) if tensor.ndim > 1 else [tensor[index, ...] for index in range(len(tensor))]


def _stack(items: list[Any], declared: Shape, dtype: DType) -> Array:
    if dtype == VARIANT:
        if any(isinstance(item, TensorList) and item is not _UNSET_LIST for item in items):
            raise TypeError("the handles of lists cannot be put in an array; take them from the list one by one")
        return pack_variants([item if item is None else unpack_variants(item)[0] for item in items])
    found = {None if item is None else item.shape for item in items}
    shape = _infer_stacked_shape(len(items), dtype, declared, *found)
    if not found or None in found:
        if len(found) < 2:
            return zeros(shape, dtype)
        zero = zeros(shape[1:], dtype)
        items = [zero if item is None else item for item in items]
    return np.stack(items) if dtype.hasobject else np.array(items, dtype)


@cache_by_shape
def _infer_stacked_shape(count: int, dtype: DType, *known: Shape) -> tuple[int, ...]:
    shape = (count, *_require_known(_merge_shapes(*known)))
    shapes.check_size(shape, dtype)
    return shape


@cache_by_shape
def _infer_trailing_sizes(declared: Shape, *found: tuple[int, ...]) -> tuple[int, ...]:
    """Return the sizes after the first, which all items that are joined must share."""
    if () in (declared, *found):
        raise ValueError("scalars cannot be joined; stack them instead")
    return _require_known(_merge_shapes(declared and declared[1:], *[shape[1:] for shape in found]))


@cache_by_shape
def _merge_shapes(*known: Shape) -> Shape:
    """Return all that is known of a shape that equals each of these."""
    ranked = {shape for shape in known if shape is not None}
    if len(ranked) < 2:
        return next(iter(ranked), None)
    return shapes.with_nones(shapes.merge(*(shapes.with_unknowns(shape) for shape in known if shape is not None)))


def _require_known(shape: Any) -> tuple[int, ...]:
    if not shapes.is_known(shape):
        raise ValueError(f"no item is set that tells the shape, so `element_shape` must give all of it; got {shape}")
    return tuple(shape)


@cache_by_shape
def decode_shape(sizes: Any) -> Shape:
    """Decode the value of an `element_shape` input, where -1 is an unknown size, or alone an unknown rank."""
    if isinstance(sizes, shapes.Unknown) or sizes == -1:
        return None
    if not isinstance(sizes, tuple) or any(type(size) is tuple or known_true(size < -1) for size in sizes):
        raise ValueError(f"`element_shape` must be -1, or a vector of sizes with -1 for an unknown one; got {sizes}")
    return tuple([None if type(size) is not int or size == -1 else size for size in sizes])


def read_element_shape(element_shape: Array) -> Shape:
    return decode_shape(shapes.value_of(element_shape))


def infer_item_shape(handle: Any, given: Shape) -> Any:
    """Return what the list and the given shape together tell of an item's shape. Shape rules call this."""
    return shapes.merge(shapes.with_unknowns(handle.contents and handle.contents.shape), shapes.with_unknowns(given))


def reserve(element_shape: Array, dtype: DType, length: int, capacity: int = -1) -> TensorList:
    spec = Spec(dtype, read_element_shape(element_shape))
    return TensorList(spec, length, _NOTHING, (), _LONGEST if capacity == -1 else capacity)


def from_rows(tensor: Array, element_shape: Array) -> TensorList:
    return _from_items(Spec(tensor.dtype, read_element_shape(element_shape)), _split_rows(tensor), tensor.shape[1:])


def _from_items(spec: Spec, items: list[Any], item_shape: Shape) -> TensorList:
    result = TensorList(spec, len(items), ImmutableTrie.from_list(items))
    result._check_item(spec.dtype, item_shape)
    return result


def from_scattered_rows(tensor: Array, element_shape: Array, indices: Array, length: int = -1) -> TensorList:
    result = reserve(element_shape, tensor.dtype, 0 if length == -1 else length).scatter(tensor, indices)
    if length not in (-1, result.length):
        raise IndexError(f"index {result.length - 1} is out of range for a list of {length} items")
    return result


def split(tensor: Array, element_shape: Array, lengths: Array) -> TensorList:
    sizes, shape = lengths.tolist(), read_element_shape(element_shape)
    if (sizes and min(sizes) < 0) or sum(sizes) != len(tensor):
        raise ValueError(f"`lengths` must be sizes that add up to {len(tensor)}, got {lengths}")
    if shape and sizes.count(shape[0]) < len(sizes):
        shape = (None, *shape[1:])
    tensor, start = freeze_array(tensor), 0
    items = [tensor[start : (start := start + size)] for size in sizes]
    return _from_items(Spec(tensor.dtype, shape), items, (None, *tensor.shape[1:]))


def encode_element_shape(handle: TensorList, dtype: DType) -> Array:
    shape = handle.spec.shape
    return np.array(-1 if shape is None else [-1 if size is None else size for size in shape], dtype)
