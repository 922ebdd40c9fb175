"""A value that can be assigned to. All that it does goes through the resource ops, so tapes and graphs see it."""

from __future__ import annotations

import functools
import math
import weakref
from collections.abc import Sequence
from typing import Any, NoReturn, Self

import numpy as np

from opwright.arrays.numpy.indexing import assign_item
from opwright.arrays.state import read, wrap
from opwright.arrays.traced_array import UserOperators
from opwright.core.dtypes import Array, DType, as_dtype
from opwright.core.errors import OpTypeError, TracerError, in_context
from opwright.core.inference import Spec
from opwright.core.tracers import Handle, Readable
from opwright.dispatch.conversion import as_operand, from_literal
from opwright.dispatch.cross_thread import follow_result
from opwright_ops import raw

_by_handle: weakref.WeakValueDictionary[int, Variable] = weakref.WeakValueDictionary()


class Variable(UserOperators, Readable):
    """An array that can be assigned to. Ops and operators read its current value; resource ops take it as a handle.

    Args:
        initial_value: An array, Python numbers or strings, or a function that returns one of these. It is copied.
        trainable: Whether a `GradientTape` watches it without being asked to.
        name: What errors call it.
        dtype: What to convert `initial_value` to.
        shape: What later values must fit, with `None` for a size that may change. By default, the first value's shape.
    """

    __slots__ = ("__weakref__", "_handle", "_spec", "name", "trainable")

    def __init__(
        self,
        initial_value: Any,
        trainable: bool = True,
        *,
        name: str = "",
        dtype: Any = None,
        shape: Sequence[int | None] | None = None,
    ) -> None:
        try:
            value = _convert_initial_value(initial_value() if callable(initial_value) else initial_value, dtype)
        except (TypeError, ValueError, OverflowError) as error:
            raise in_context(error, "Variable: `initial_value`") from None
        self.name, self.trainable = name, trainable
        self._spec = Spec(value.dtype, value.shape if shape is None else tuple(shape))
        self._handle = read(raw.VarHandleOp(value.dtype, self._spec.shape, debug_name=name or ""))
        if isinstance(self._handle, Handle):
            self._handle.fix_shape()
        _by_handle[id(self._handle)] = self
        self.assign(value)

    @property
    def handle(self) -> Any:
        """The resource that holds the value, as resource ops take it."""
        return self._handle

    @property
    def dtype(self) -> DType:
        """The dtype that every value must have."""
        return self._spec.dtype

    @property
    def shape(self) -> Any:
        """The shape that every value must fit, with `None` for a size that may change."""
        return self._spec.shape

    @property
    def size(self) -> Any:
        """The number of elements in the current value."""
        return self.read_value().size if None in self.shape else math.prod(self.shape)

    def as_operand(self, wants_handle: bool) -> Any:
        return self._handle if wants_handle else read(raw.ReadVariableOp(self._handle, self._spec.dtype))

    def read_value(self) -> Any:
        """The current value, which no later assignment changes. It is read-only, and traced under a tape."""
        return wrap(self.as_operand(wants_handle=False))

    def numpy(self) -> Array:
        """A copy of the current value, which is a constant to every tape."""
        return np.array(raw.StopGradient(self.read_value()))

    def assign(self, value: Any) -> Self:
        """Replace the value by a copy of `value`, which must fit `dtype` and `shape`. Returns the variable."""
        raw.AssignVariableOp(self._handle, value)
        return self

    def assign_add(self, delta: Any) -> Self:
        """Add `delta`, which has the value's shape, in one atomic step. Returns the variable."""
        raw.AssignAddVariableOp(self._handle, delta)
        return self

    def assign_sub(self, delta: Any) -> Self:
        """Subtract `delta`, which has the value's shape, in one atomic step. Returns the variable."""
        raw.AssignSubVariableOp(self._handle, delta)
        return self

    @staticmethod
    def _apply_ufunc(ufunc: np.ufunc, *inputs: Any) -> Any:
        return follow_result(inputs, UserOperators._apply_ufunc(ufunc, *inputs))

    @staticmethod
    def _apply_function(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        return follow_result((args, kwargs), UserOperators._apply_function(function, args, kwargs))

    def __getitem__(self, key: Any) -> Any:
        return follow_result(self, super().__getitem__(key))

    def __setitem__(self, key: Any, value: Any) -> None:
        assign_item(self._handle, key, value)

    def _refuse_rebinding(self, other: Any) -> NoReturn:
        raise OpTypeError(
            "an operator such as `+=` could mean either of two things for a variable; "
            "write `v.assign_add(x)` or `v.assign(v * x)` to change it, or `y = v + x` for a new value"
        )

    __iadd__ = __isub__ = __imul__ = __itruediv__ = __ifloordiv__ = __imod__ = __ipow__ = _refuse_rebinding
    __imatmul__ = __iand__ = __ior__ = __ixor__ = _refuse_rebinding

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        value = self.read_value()
        if not isinstance(value, np.ndarray):
            raise TracerError(
                "a variable that a tape or a graph is following cannot become a plain array; "
                "pass it to ops as it is or, under a tape, call .numpy() for a constant"
            )
        return np.array(value, dtype, copy=copy)

    def __bool__(self) -> bool:
        return bool(self.read_value())

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.partial(Variable, name=self.name, shape=self.shape), (self.numpy(), self.trainable)

    def __repr__(self) -> str:
        try:
            value = f" {np.array2string(self.numpy(), separator=', ')}"
        except (TracerError, ValueError):  # It is in a graph, or has been destroyed.
            value = ""
        return f"<Variable {f'{self.name!r} ' if self.name else ''}{self._spec}{value}>"


def variable_of(handle: Any) -> Variable | None:
    """The live `Variable` that `handle` belongs to."""
    return _by_handle.get(id(handle))


def _convert_initial_value(value: Any, dtype: Any) -> Any:
    if dtype is None:
        return as_operand(value)
    if type(value) in (bool, int, float, complex, str, bytes, list, tuple):
        return from_literal(value, as_dtype(dtype))
    value = as_operand(value)
    return value if value.dtype == as_dtype(dtype) else raw.Cast(value, dtype)
