"""The storage behind a variable's handle."""

from __future__ import annotations

import threading
from typing import Any

import numpy as np

from opwright.core import shapes
from opwright.core.dtypes import RESOURCE, Array, DType, name_of
from opwright.core.inference import Spec
from opwright.core.values import Handle


class VariableHandle(Handle):
    """Holds a read-only array, which an assignment replaces. So a value that was read never changes."""

    __slots__ = ("__weakref__", "_destroyed", "_label", "_spec", "_value", "lock")
    dtype = RESOURCE

    def __init__(self, spec: Spec, name: str) -> None:
        self._spec, self._label = spec, f"variable {name!r}" if name else "the variable"
        self._value: Array | None = None
        self._destroyed = False
        self.lock = threading.RLock()

    @property
    def contents(self) -> Spec:
        return self._spec

    def read(self, dtype: DType) -> Array:
        value = self._value
        if value is None:
            raise ValueError(
                f"{self._label} {'has been destroyed' if self._destroyed else 'has no value yet; assign one first'}"
            )
        self._check_dtype(dtype)
        return value

    def assign(self, value: Any, validate_shape: bool = False) -> None:
        self._check_dtype(value.dtype)
        with self.lock:
            wanted = self._value.shape if validate_shape and self._value is not None else self._spec.shape
            if not shapes.compatible(value.shape, wanted):
                raise ValueError(f"{self._label} has shape {wanted}, but the value has {value.shape}")
            copy = np.array(value)
            copy.flags.writeable = False
            self._value = copy

    def destroy(self, ignore_missing: bool) -> None:
        with self.lock:
            if not ignore_missing:
                self.read(self._spec.dtype)
            self._value, self._destroyed = None, True

    def _check_dtype(self, dtype: DType) -> None:
        if dtype != self._spec.dtype:
            raise TypeError(f"{self._label} holds {name_of(self._spec.dtype)}, not {name_of(dtype)}")


_shared: dict[tuple[str, str], VariableHandle] = {}


def open_handle(dtype: DType, shape: shapes.Shape, container: str, shared_name: str, debug_name: str) -> VariableHandle:
    handle = VariableHandle(Spec(dtype, shape), debug_name or shared_name)
    return _shared.setdefault((container, shared_name), handle) if shared_name else handle
