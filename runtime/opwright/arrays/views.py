"""Views: which part of a storage an array is, and how reads and writes of that part reach the storage."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal

import numpy as np

from opwright.arrays.numpy.functions.arrangement import broadcast_as_assigned
from opwright.arrays.numpy.indexing import Key, mask_mismatch
from opwright.arrays.storage import Storage
from opwright.core import shapes
from opwright.core.errors import OpValueError, TracerError
from opwright.core.inference import Spec
from opwright.core.tracers import Tracer
from opwright.rules import formulas
from opwright_ops import raw


class View:
    """The whole of a storage, or what `select` picks from another view.

    `select` only rearranges elements, so applied to their positions it tells where in the storage the view lies.
    """

    __slots__ = ("_positions", "_value", "_version", "is_writable", "key", "parent", "part", "select", "storage")
    select: Callable[[Any], Any]

    def __init__(self, storage: Storage, value: Any, is_writable: bool = True) -> None:
        self.storage, self.is_writable = storage, is_writable
        self.parent: View | None = None
        self.key: Key | None = None
        """Its key in the parent, if it was made by indexing."""
        self.part: Literal["real", "imag"] | None = None
        """Which half of each element it shows, if the storage is complex and it is not."""
        self._value, self._version = value, storage.version
        self._positions: Any = None

    def derive(
        self,
        select: Callable[[Any], Any],
        key: Key | None = None,
        part: Literal["real", "imag"] | None = None,
        is_writable: bool = True,
        value: Any = None,
    ) -> View:
        """A view of this view. `value` is what `select` gives, if the caller has that already."""
        view = View(self.storage, None, self.is_writable and is_writable)
        view.parent, view.select, view.key, view.part = self, select, key, part or self.part
        if value is not None:
            view._value = value
        elif self.storage.reads_from_log and not self.storage.refusal:  # Reading the parent would apply the whole log.
            dtype = np.empty(0, self._value.dtype).real.dtype if part else self._value.dtype
            view._value, view._version = Spec(dtype, view.positions().shape), -1
        else:
            view._value = select(self.read())
        return view

    @property
    def spec(self) -> Any:
        """An object with the view's dtype and shape. Unlike `read`, it applies no deferred writes."""
        return self._value

    def positions(self) -> Any:
        # A chain of views can be longer than Python's stack.
        chain, view = [], self
        while view.parent is not None and view._positions is None:
            chain.append(view)
            view = view.parent
        positions = self.storage.positions() if view.parent is None else view._positions
        for view in reversed(chain):
            assert view.parent is not None
            positions = view.select(positions) if view.part == view.parent.part else positions
            view._positions = None if isinstance(positions, Tracer) else positions
        return positions

    def layout(self) -> Any:
        """A stand-in with NumPy's strides for this view, counted in elements; `None` if they are not known."""
        chain, view = [], self
        while view.parent is not None:
            chain += [view] if view.part == view.parent.part else []
            view = view.parent
        if not (self.storage.is_c_ordered and shapes.is_known(view._value.shape)):
            return None
        layout = np.empty(view._value.shape, bool)
        for view in reversed(chain):
            if view.key is not None and view.key.is_traced:
                return None
            layout = view.select(layout)
        return layout

    def read(self) -> Any:
        storage = self.storage
        if self._version != storage.version:
            self._value, self._version = storage.as_of_last_write(self._recompute), storage.version
        return self._value

    def _recompute(self) -> Any:
        storage = self.storage
        if storage.reads_from_log and storage.is_small(positions := self.positions()):
            return self.gather(positions)
        chain, view = [], self
        while view.parent is not None and view._version != storage.version:
            chain.append(view)
            view = view.parent
        value = storage.read() if view.parent is None else view._value
        for view in reversed(chain):
            view._value = value = view.select(value)
            view._version = storage.version
        return value

    def get(self, key: Key) -> Any:
        """`view[key]`, as a value."""
        if self.storage.reads_from_log:
            positions = key.select(self.positions())
            if self.storage.is_small(positions):
                return self.gather(positions)
        return key.select(self.read())

    def gather(self, positions: Any) -> Any:
        values = self.storage.gather(positions)
        return getattr(np, self.part)(values) if self.part else values

    def scatter(self, positions: Any, values: Any) -> None:
        if self.part:
            old = self.storage.gather(positions)
            values = raw.Complex(values, raw.Imag(old)) if self.part == "real" else raw.Complex(raw.Real(old), values)
        self.storage.scatter(positions, values)

    def assign(self, key: Key, value: Any) -> None:
        """`view[key] = value`, for a value of the view's dtype that nobody else may write to."""
        view = self
        while not view._try_to_scatter(key, value):
            # Slices are quicker to update than scattered elements, so a large write goes up one view at a time.
            value = view._compute_update(key, value)
            if view.parent is None:
                return view.storage.replace(value)
            if view.key is None:
                return view.scatter(view.positions(), value)
            key = view.key
            view = view.parent

    def _try_to_scatter(self, key: Key, value: Any) -> bool:
        """Scatter `value` into the storage, unless the key is one that `_compute_update` serves better."""
        if key.is_whole(self._value.shape):
            if self.parent is None or self.key is not None:
                return False
        elif _is_traced_selection(key, self._value, value) or (key.is_basic and not shapes.is_known(self._value.shape)):
            return False
        positions = key.select(self.positions())
        if key.is_basic and self._is_slice_of_storage() and self.storage.allow_copy(positions):
            _check_fit(value, positions)
            return False
        if key.is_mask and key.items[0].ndim == self._value.ndim and value.ndim > 1:
            raise TypeError(f"a boolean index takes a value with at most one axis, got shape {value.shape}")
        self.scatter(positions, broadcast_to_target(value, positions))
        return True

    def _is_slice_of_storage(self) -> bool:
        """Whether it is the whole storage, or a slice of that, or a slice of a slice."""
        view = self
        while view.parent is not None and view.key is not None:
            view = view.parent
        return view.parent is None

    def _compute_update(self, key: Key, value: Any) -> Any:
        if key.is_whole(self._value.shape):
            return broadcast_to_target(value, self._value if shapes.is_known(self._value.shape) else self.read())
        if key.is_basic:
            return key.update(self.read(), value)
        array, mask = self.read(), key.items[0]
        if not shapes.compatible(mask.shape, array.shape[: mask.ndim]):
            raise mask_mismatch(array.shape)
        mask = mask[(..., *[None] * (array.ndim - mask.ndim))]
        _check_fit(value, Spec(array.dtype, array.shape[key.items[0].ndim :]))
        return raw.SelectV2(mask, value, array)


def _is_traced_selection(key: Key, array: Any, value: Any) -> bool:
    """Whether a traced mask sets all that it picks to one value. That needs no size that depends on the data."""
    if not (key.is_mask and key.is_traced):
        return False
    [mask] = key.items
    return None not in (array.shape, mask.shape, value.shape) and value.ndim <= array.ndim - mask.ndim


def _check_fit(value: Any, target: Any) -> None:
    if value.shape is None or target.shape is None:
        raise TracerError("an assignment needs the array's rank; give its placeholder a shape, or its op a shape rule")
    if value.shape == target.shape:
        return
    wanted = (1,) * (len(value.shape) - len(target.shape)) + target.shape
    pairs = zip(reversed(value.shape), reversed(wanted), strict=False)
    if any(size not in (1, other) and None not in (size, other) for size, other in pairs):
        raise OpValueError(f"could not broadcast a value of shape {value.shape} into shape {target.shape}")


def broadcast_to_target(value: Any, target: Any) -> Any:
    """`value` in the shape of `target`, as an assignment broadcasts it."""
    if value.shape == target.shape and shapes.is_known(value.shape):
        return value
    _check_fit(value, target)
    return broadcast_as_assigned(value, formulas.shape(target))
