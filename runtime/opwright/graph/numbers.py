"""Python numbers that are traced, such as a learning rate passed to a jitted function or a loop's counter."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from opwright.autodiff.operators import ArrayOperators
from opwright.core.conversion import as_operand
from opwright.core.dtypes import DType
from opwright.core.values import TracedNumber
from opwright.graph.ir import Tensor
from opwright_ops import raw

NUMBERS = (bool, int, float, complex)


def _staying_a_number(name: str) -> Callable[..., Any]:
    def method(self: Number, *others: Any) -> Any:
        result = getattr(ArrayOperators, name)(self, *others)
        return Number(result) if all(type(other) in (*NUMBERS, Number) for other in others) else result

    return method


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
        return self.as_operand(False) if dtype == self.dtype else raw.Cast(self.tensor, dtype)

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        return self.tensor.__array__()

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
