"""Lookup tables, which map integer or string keys to values."""

from __future__ import annotations

import copy
from typing import Any

import numpy as np

from opwright.core import shapes
from opwright.core.dtypes import RESOURCE, Array, DType, name_of
from opwright.core.inference import Spec
from opwright.core.tracers import Handle
from opwright.system.fork_safety import fork_safe_lock

_shared: dict[tuple[str, str], Table] = {}


class Table(Handle):
    """A dictionary behind a handle. A fixed table is filled once; a mutable one starts empty and can change."""

    dtype = RESOURCE

    def __init__(
        self,
        key_dtype: DType,
        value_dtype: DType,
        is_mutable: bool,
        value_shape: Any = (),
        key_shape: tuple[int, ...] = (),
    ) -> None:
        if not shapes.is_known(value_shape) or len(value_shape) > 1 or 0 in value_shape:
            raise ValueError(f"a table's values must be scalars or vectors of a known length, got shape {value_shape}")
        self.key_shape, self.value_shape = key_shape, tuple(value_shape)
        self.key_dtype, self.value_dtype, self.is_mutable = key_dtype, value_dtype, is_mutable
        self._items: dict[Any, Any] | None = {} if is_mutable else None
        self._lock = fork_safe_lock()

    @property
    def contents(self) -> Spec | None:
        return Spec(self.value_dtype, self.value_shape)

    @property
    def layout(self) -> tuple[Any, ...]:
        """The dtypes of the keys and the values, whether the table can change, and the shapes of a value and a key."""
        return self.key_dtype, self.value_dtype, self.is_mutable, self.value_shape, self.key_shape

    @property
    def is_filled(self) -> bool:
        return self._items is not None

    def __repr__(self) -> str:
        return f"<table from {name_of(self.key_dtype)} to {name_of(self.value_dtype)}>"

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            return {name: copy.copy(value) for name, value in vars(self).items() if name != "_lock"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=fork_safe_lock())

    def __len__(self) -> int:
        return len(self._items or ())

    def share(self, container: str, shared_name: str) -> Table:
        """Return the table that has this name. It is this one if there is none yet, or if the name is empty."""
        table = _shared.setdefault((container, shared_name), self) if shared_name else self
        if (type(table), table.layout) != (type(self), self.layout):
            kind = "mutable" if table.is_mutable else "fixed"
            raise ValueError(f"the shared_name {shared_name!r} belongs to a {kind} {table!r}; choose another name")
        return table

    def fill(self, keys: Array, values: Array) -> None:
        pairs = self._pair_up(keys, values)
        items = dict(pairs)
        if not self.is_mutable:
            for key, value in pairs if len(items) < len(pairs) else ():
                if items[key] != value:
                    raise ValueError(f"the key {key!r} is given two values, {value!r} and {items[key]!r}")
            if self._items not in (None, items):
                raise ValueError("the table has already been filled, with other contents")
        self._items = items

    def insert(self, keys: Array, values: Array) -> None:
        with self._lock:
            self._get_mutable_items().update(self._pair_up(keys, values))

    def remove(self, keys: Array) -> None:
        self._check_dtypes(keys.dtype, self.value_dtype)
        with self._lock:
            items = self._get_mutable_items()
            for key in self._list_keys(keys):
                items.pop(key, None)

    def find(self, keys: Array, default: Array) -> Array:
        self._check_dtypes(keys.dtype, default.dtype)
        shape = self._infer_values_shape(keys)
        if default.shape not in ((), self.value_shape, shape):
            raise ValueError(f"the default must be a scalar, one value or one for each key, got shape {default.shape}")
        listed, defaults = self._list_keys(keys), self._list_values(np.broadcast_to(default, shape))
        with self._lock:
            return np.array(list(map(self._get_items().get, listed, defaults)), self.value_dtype).reshape(shape)

    def export(self, key_dtype: DType, value_dtype: DType) -> tuple[Array, Array]:
        self._check_dtypes(key_dtype, value_dtype)
        with self._lock:
            items = self._get_items()
            keys, values = np.array(list(items), key_dtype), np.array(list(items.values()), value_dtype)
        return keys.reshape(-1, *self.key_shape), values.reshape(-1, *self.value_shape)

    def _pair_up(self, keys: Array, values: Array) -> list[tuple[Any, Any]]:
        self._check_dtypes(keys.dtype, values.dtype)
        if values.shape != (shape := self._infer_values_shape(keys)):
            raise ValueError(f"there must be one value for each key, in shape {shape}; got shape {values.shape}")
        return list(zip(self._list_keys(keys), self._list_values(values), strict=True))

    def _infer_values_shape(self, keys: Array) -> tuple[int, ...]:
        return (*keys.shape[: keys.ndim - len(self.key_shape)], *self.value_shape)

    def _list_keys(self, keys: Array) -> list[Any]:
        if self.key_shape and keys.shape[-1:] != self.key_shape:
            raise ValueError(f"each key must have shape {self.key_shape}, got an array of shape {keys.shape}")
        listed: list[Any] = keys.reshape(-1, *self.key_shape).tolist()
        return list(map(tuple, listed)) if self.key_shape else listed

    def _list_values(self, values: Array) -> list[Any]:
        listed: list[Any] = values.reshape(-1, *self.value_shape).tolist()
        return listed

    def _check_dtypes(self, key_dtype: DType, value_dtype: DType) -> None:
        if (key_dtype, value_dtype) != (self.key_dtype, self.value_dtype):
            raise TypeError(f"a {self!r} cannot map {name_of(key_dtype)} to {name_of(value_dtype)}")

    def _get_items(self) -> dict[Any, Any]:
        if self._items is None:
            raise ValueError("the table has not been filled; run its initialiser first")
        return self._items

    def _get_mutable_items(self) -> dict[Any, Any]:
        if not self.is_mutable:
            raise TypeError("the table cannot be changed; make it with MutableHashTableV2")
        return self._get_items()


def as_table(handle: Handle) -> Table:
    if not isinstance(handle, Table):
        raise TypeError(f"expected the handle of a table, got {handle!r}")
    return handle
