"""The storage behind a variable's handle."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from opwright.core import shapes
from opwright.core.dtypes import RESOURCE, Array, DType, name_of
from opwright.core.inference import Spec
from opwright.core.tracers import Handle
from opwright.system.fork_safety import fork_safe_lock


class VariableHandle(Handle):
    """A variable's storage. Readers share one read-only array, which is updated in place only when none holds it."""

    __slots__ = ("__weakref__", "_destroyed", "_is_shape_fixed", "_spec", "_value", "label", "lock", "name")
    dtype = RESOURCE
    reshape_count: ClassVar[int] = 0
    """How often any variable has outgrown its declared shape. While it stays the same, so do all `contents`."""

    def __init__(self, spec: Spec, name: str) -> None:
        self._spec, self.label = spec, f"variable {name!r}" if name else "the variable"
        self.name = name
        self._value: Any = None
        self._destroyed = self._is_shape_fixed = False
        self.lock = fork_safe_lock()

    @property
    def contents(self) -> Spec:
        return self._spec

    def fix_shape(self) -> None:
        self._is_shape_fixed = True

    @property
    def value(self) -> Array | None:
        """The array that it holds now, if any."""
        with self.lock:
            value: Array | None = self._value
        return value

    @property
    def is_initialized(self) -> bool:
        return self._value is not None

    def __getstate__(self) -> tuple[Any, ...]:
        return self._spec, self.label, self._destroyed, self._value, self.name, self._is_shape_fixed

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._spec, self.label, self._destroyed, self._value, self.name, self._is_shape_fixed = state
        self.lock = fork_safe_lock()
        if self._value is not None:
            self.adopt(self._value.copy())

    def __repr__(self) -> str:
        return f"<handle of {self.label}: {self._spec}>"

    def read(self, dtype: DType) -> Array:
        with self.lock:
            value: Array | None = self._value
        if value is None:
            raise ValueError(
                f"{self.label} {'has been destroyed' if self._destroyed else 'has no value yet; assign one first'}"
            )
        if dtype is not value.dtype:
            self._check_dtype(dtype)
        return value

    def assign(self, value: Array, validate_shape: bool = False) -> None:
        self._check_dtype(value.dtype)
        with self.lock:
            if validate_shape:
                self.check_shape(value, self._value.shape if self.is_initialized else self._spec.shape)
            elif value.shape != self._spec.shape and not shapes.compatible(value.shape, self._spec.shape):
                self._relax_shape(value.shape)
            self.adopt(value.copy())

    def _relax_shape(self, shape: tuple[int, ...]) -> None:
        if self._is_shape_fixed:
            raise ValueError(
                f"{self.label} has shape {self._spec.shape}, but the value has {shape}; the shape of a `Variable`, and "
                "one that a graph was built for, can change only where it was declared as `None`"
            )
        self._spec = Spec(self._spec.dtype, shapes.common(self._spec.shape, shape))
        VariableHandle.reshape_count += 1

    def writable(self, dtype: DType) -> Any:
        """Return the value to write to, or a copy if a reader has it. Hold the lock until you pass it to `adopt`."""
        if self._value is None or self._value.dtype is not dtype:
            self.read(dtype)
        # The attribute and this call's argument are two references. Any other is a reader's, or that of a view.
        target: Any = self._value.copy() if sys.getrefcount(self._value) > 2 else self._value
        target.setflags(write=True)
        return target

    def adopt(self, value: Any) -> None:
        """Hold a C-contiguous array that owns its memory, and that the caller gives up."""
        value.setflags(write=False)
        self._value = value

    def update(self, dtype: DType, write: Callable[..., object], *arguments: Any) -> None:
        """Call `write(array, *arguments)` to change the value in place. It must do its checks before it writes."""
        with self.lock:
            target = self.writable(dtype)
            try:
                write(target, *arguments)
            finally:
                self.adopt(target)

    def accumulate(self, combine: np.ufunc, value: Array) -> None:
        self.update(value.dtype, self._combine, combine, value)

    def _combine(self, target: Array, combine: np.ufunc, value: Array) -> None:
        self.check_shape(value, target.shape)
        combine(target, value, target)

    def destroy(self, ignore_missing: bool) -> None:
        with self.lock:
            if not ignore_missing:
                self.read(self._spec.dtype)
            self._value, self._destroyed = None, True

    def check_shape(self, value: Array, wanted: shapes.Shape) -> None:
        if value.shape != wanted and not shapes.compatible(value.shape, wanted):
            raise ValueError(f"{self.label} has shape {wanted}, but the value has {value.shape}")

    def _check_dtype(self, dtype: DType) -> None:
        if dtype != self._spec.dtype:
            raise TypeError(f"{self.label} holds {name_of(self._spec.dtype)}, not {name_of(dtype)}")


_shared: dict[tuple[str, str], VariableHandle] = {}
# The name that TensorFlow gives to every variable that is not shared.
ANONYMOUS = "cd2c89b7-88b7-44c8-ad83-06c2a9158347"


def open_handle(dtype: DType, shape: shapes.Shape, container: str, shared_name: str, debug_name: str) -> VariableHandle:
    if dtype.names:
        raise TypeError("a variable holds an array, not a handle")
    if shared_name in ("", ANONYMOUS):
        return VariableHandle(Spec(dtype, shape), debug_name)
    return _shared.setdefault((container, shared_name), VariableHandle(Spec(dtype, shape), debug_name or shared_name))
