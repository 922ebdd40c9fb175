"""Lookup tables, which map integer or string keys to values."""

from __future__ import annotations

import copy
from typing import Any

import numpy as np

from opwright.core.dtypes import RESOURCE, Array, DType, name_of
from opwright.core.inference import Spec
from opwright.core.tracers import Handle
from opwright.system.fork_safety import fork_safe_lock


class Table(Handle):
    """A dictionary behind a handle. A fixed table is filled once; a mutable one starts empty and can change."""

    __slots__ = ("_items", "_lock", "is_mutable", "key_dtype", "value_dtype")
    dtype = RESOURCE

    def __init__(self, key_dtype: DType, value_dtype: DType, is_mutable: bool) -> None:
        self.key_dtype, self.value_dtype, self.is_mutable = key_dtype, value_dtype, is_mutable
        self._items: dict[Any, Any] | None = {} if is_mutable else None
        self._lock = fork_safe_lock()

    @property
    def contents(self) -> Spec:
        return Spec(self.value_dtype, ())

    @property
    def is_filled(self) -> bool:
        return self._items is not None

    def __repr__(self) -> str:
        return f"<table from {name_of(self.key_dtype)} to {name_of(self.value_dtype)}>"

    def __getstate__(self) -> tuple[Any, ...]:
        with self._lock:
            return self.key_dtype, self.value_dtype, self.is_mutable, copy.copy(self._items)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.key_dtype, self.value_dtype, self.is_mutable, self._items = state
        self._lock = fork_safe_lock()

    def __len__(self) -> int:
        return len(self._items or ())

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
            for key in keys.ravel().tolist():
                items.pop(key, None)

    def find(self, keys: Array, default: Array) -> Array:
        pairs = self._pair_up(keys, np.broadcast_to(default, keys.shape))
        with self._lock:
            get = self._get_items().get
            return np.array([get(*pair) for pair in pairs], self.value_dtype).reshape(keys.shape)

    def export(self, key_dtype: DType, value_dtype: DType) -> tuple[Array, Array]:
        self._check_dtypes(key_dtype, value_dtype)
        with self._lock:
            items = self._get_items()
            return np.array(list(items), key_dtype), np.array(list(items.values()), value_dtype)

    def _pair_up(self, keys: Array, values: Array) -> list[tuple[Any, Any]]:
        self._check_dtypes(keys.dtype, values.dtype)
        return list(zip(keys.ravel().tolist(), values.ravel().tolist(), strict=True))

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


_shared: dict[tuple[str, str], Table] = {}


def open_table(container: str, shared_name: str, key_dtype: DType, value_dtype: DType, is_mutable: bool) -> Table:
    """Make a table, or find the one that already has this `shared_name`."""
    table = Table(key_dtype, value_dtype, is_mutable)
    if shared_name:
        table = _shared.setdefault((container, shared_name), table)
        if (table.key_dtype, table.value_dtype, table.is_mutable) != (key_dtype, value_dtype, is_mutable):
            kind = "mutable" if table.is_mutable else "fixed"
            raise ValueError(f"the shared_name {shared_name!r} belongs to a {kind} {table!r}; choose another name")
    return table


def as_table(handle: Handle) -> Table:
    if not isinstance(handle, Table):
        raise TypeError(f"expected the handle of a table, got {handle!r}")
    return handle
