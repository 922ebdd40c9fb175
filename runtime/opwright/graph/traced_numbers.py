"""Python numbers that are traced, such as a learning rate passed to a jitted function or a loop's counter."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from opwright.arrays.traced_array import UserOperators
from opwright.core.dtypes import DType
from opwright.core.errors import TracerError
from opwright.core.tracers import TracedNumber
from opwright.dispatch.conversion import as_operand
from opwright.graph.ir import Tensor
from opwright_ops import raw

NUMBERS = (bool, int, float, complex)
_INT64, _FLOAT64 = np.dtype(np.int64), np.dtype(np.float64)
_CANNOT_OVERFLOW = ("pos__", "mod__", "rshift__", "and__", "or__", "invert__")


def _make_number_operator(name: str) -> Callable[..., Any]:
    """Return the operator method `name`, made to give a `Number` when all its operands are numbers."""
    operate = getattr(UserOperators, name)

    def method(*operands: Any) -> Any:
        if not all(type(operand) in (*NUMBERS, Number) for operand in operands):
            return operate(*operands)
        if name == "__invert__" and operands[0].dtype == bool:
            raise TracerError("`~` makes -1 or -2 of a Python bool, and both are true; write np.logical_not")
        if not name.endswith(("and__", "or__")):  # True + True is 2, but True & True is True.
            operands = tuple(map(_as_integer, operands))
        if name.endswith(("add__", "__sub__")) and operands[0].dtype == _INT64 and type(operands[1]) is int:
            # This is how a loop counts, and one op takes a fraction of the time that an estimate would.
            return Number(as_operand(raw.AddInteger(operands[0], -operands[1] if name == "__sub__" else operands[1])))
        result = as_operand(operate(*operands))
        if result.dtype.kind == "i" and not name.endswith(_CANNOT_OVERFLOW):
            result = raw.FitInteger(result, _estimate_in_floats(name, operands), result.dtype)
        return Number(result)

    return method


def _as_integer(number: Any) -> Any:
    return Number(number.as_dtype(_INT64)) if type(number) is Number and number.dtype.kind in "bi" else number


def _estimate_in_floats(name: str, operands: tuple[Any, ...]) -> Any:
    """Compute the same operation in floating point, which reveals whether the integer result wrapped around."""
    floats = [operand.as_dtype(_FLOAT64) if type(operand) is Number else np.float64(operand) for operand in operands]
    if name.endswith("lshift__"):
        value, count = floats[::-1] if name == "__rlshift__" else floats
        return value * np.exp2(np.minimum(count, 64))
    return getattr(UserOperators, name)(*floats)


class Number(UserOperators, TracedNumber):
    """A scalar tensor that behaves as a Python number does: it takes the dtype of the array that it meets."""

    __slots__ = ("tensor",)
    shape = ()

    def __init__(self, tensor: Any) -> None:
        self.tensor: Tensor = tensor

    @property
    def dtype(self) -> DType:
        return self.tensor.dtype

    def as_operand(self, wants_handle: bool) -> Any:
        return as_operand(self.tensor)

    def as_dtype(self, dtype: DType) -> Any:
        if dtype == self.dtype:
            return self.as_operand(False)
        if self.dtype.kind == "i" and dtype.kind in "iu":
            return raw.FitInteger(self.tensor, raw.Cast(self.tensor, _FLOAT64), dtype)
        return raw.Cast(self.tensor, dtype)

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        return self.tensor.__array__()

    def __round__(self, ndigits: int | None = None) -> Number:
        rounded = round(self.tensor, ndigits)
        if rounded.dtype == _INT64:
            rounded = raw.FitInteger(rounded, np.round(self.as_dtype(_FLOAT64), ndigits or 0), _INT64)
        return Number(rounded)

    def __divmod__(self, other: Any) -> Any:
        return self // other, self % other

    def __rdivmod__(self, other: Any) -> Any:
        return other // self, other % self

    def __bool__(self) -> bool:
        return bool(self.tensor)

    def __repr__(self) -> str:
        return repr(self.tensor)


# Arithmetic among Python numbers gives a Python number.
for _name in ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "lshift", "rshift", "and", "or", "xor"):
    setattr(Number, f"__{_name}__", _make_number_operator(f"__{_name}__"))
    setattr(Number, f"__r{_name}__", _make_number_operator(f"__r{_name}__"))
for _name in ("neg", "pos", "abs", "invert", "eq", "ne", "lt", "le", "gt", "ge"):
    setattr(Number, f"__{_name}__", _make_number_operator(f"__{_name}__"))
