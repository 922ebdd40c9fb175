"""Python numbers that are traced, such as a learning rate passed to a jitted function or a loop's counter."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from opwright.autodiff.operators import ArrayOperators
from opwright.core.conversion import as_operand
from opwright.core.dtypes import DType
from opwright.core.values import TracedNumber
from opwright.graph.ir import Tensor
from opwright_ops import raw

NUMBERS = (bool, int, float, complex)
_LARGE_STEP = 2**16


def _staying_a_number(name: str) -> Callable[..., Any]:
    operate = getattr(ArrayOperators, name)

    def method(*operands: Any) -> Any:
        if not all(type(operand) in (*NUMBERS, Number) for operand in operands):
            return operate(*operands)
        result = operate(*(_at_least(operand, np.dtype(np.int64)) for operand in operands))  # True + True is 2
        if result.dtype.kind == "i" and _may_overflow(name, operands[-1]):
            estimate = operate(*(_at_least(operand, np.dtype(np.float64)) for operand in operands))
            result = raw.FitInteger(result, estimate, result.dtype)
        return Number(result)

    return method


def _at_least(number: Any, dtype: DType) -> Any:
    is_narrower = type(number) is Number and np.can_cast(number.dtype, dtype)
    return Number(number.as_dtype(dtype)) if is_narrower else number


def _may_overflow(name: str, other: Any) -> bool:
    """A counter's small step is spared the check, which would slow every loop."""
    is_step = type(other) is not Number and abs(other) < _LARGE_STEP
    return name.endswith(("mul__", "pow__")) or (name.endswith(("add__", "sub__")) and not is_step)


class Number(ArrayOperators, TracedNumber):
    __slots__ = ("tensor",)
    shape = ()

    def __init__(self, tensor: Tensor) -> None:
        self.tensor = tensor

    @property
    def dtype(self) -> DType:
        return self.tensor.dtype

    def as_operand(self, wants_handle: bool) -> Any:
        return as_operand(self.tensor)

    def as_dtype(self, dtype: DType) -> Any:
        if dtype == self.dtype:
            return self.as_operand(False)
        if self.dtype.kind == "i" and dtype.kind in "iu":
            return raw.FitInteger(self.tensor, raw.Cast(self.tensor, np.float64), dtype)
        return raw.Cast(self.tensor, dtype)

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        return self.tensor.__array__()

    def __round__(self, ndigits: int | None = None) -> Number:
        return Number(round(self.tensor, ndigits))

    def __bool__(self) -> bool:
        return bool(self.tensor)

    def __repr__(self) -> str:
        return repr(self.tensor)


# Arithmetic among Python numbers gives a Python number.
for _name in ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow"):
    setattr(Number, f"__{_name}__", _staying_a_number(f"__{_name}__"))
    setattr(Number, f"__r{_name}__", _staying_a_number(f"__r{_name}__"))
for _name in ("__neg__", "__pos__", "__abs__"):
    setattr(Number, _name, _staying_a_number(_name))
