"""What makes tracers and variables behave like NumPy arrays."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from opwright.core.conversion import as_operand, from_literal
from opwright.core.dtypes import Array, DType
from opwright.core.errors import TracerError
from opwright.core.values import TracedNumber, Tracer
from opwright_ops import raw


def _is_number(value: Any) -> bool:
    return type(value) in (int, float, complex) or isinstance(value, TracedNumber)


def _promoted(x: Any, y: Any) -> tuple[Any, Any]:
    """Both operands in the dtype that NumPy would compute in."""
    operands = [value if _is_number(value) else as_operand(value) for value in (x, y)]
    # NumPy lets a Python number, whatever its value, adapt to the other operand.
    dtype = np.result_type(
        *(np.zeros((), v.dtype).item() if isinstance(v, TracedNumber) else getattr(v, "dtype", v) for v in operands)
    )
    first, second = (
        from_literal(v, dtype) if _is_number(v) else v if v.dtype == dtype else raw.Cast(v, dtype) for v in operands
    )
    return first, second


def _binary(op: str, reflected: bool = False) -> Callable[[Any, Any], Any]:
    def method(self: Any, other: Any) -> Any:
        return getattr(raw, op)(*(_promoted(other, self) if reflected else _promoted(self, other)))

    return method


class ArrayOperators:
    """Operators and methods with NumPy's meaning, for a class that has `dtype` and `shape`."""

    __slots__ = ()
    __array_priority__ = 100
    __hash__ = object.__hash__

    __add__, __radd__ = _binary("AddV2"), _binary("AddV2", reflected=True)
    __sub__, __rsub__ = _binary("Sub"), _binary("Sub", reflected=True)
    __mul__, __rmul__ = _binary("Mul"), _binary("Mul", reflected=True)
    __truediv__, __rtruediv__ = _binary("Div"), _binary("Div", reflected=True)

    def __neg__(self: Any) -> Any:
        return raw.Neg(self)

    # Each of these is refused where `__array__` is.
    def __float__(self) -> float:
        return float(np.asarray(self))

    def __int__(self) -> int:
        return int(np.asarray(self))

    def __complex__(self) -> complex:
        return complex(np.asarray(self))

    def __format__(self, spec: str) -> str:
        return format(np.asarray(self), spec) if spec else str(self)

    def item(self) -> Any:
        return np.asarray(self).item()

    @property
    def ndim(self: Any) -> Any:
        return None if self.shape is None else len(self.shape)

    @property
    def size(self: Any) -> Any:
        return None if self.shape is None or None in self.shape else math.prod(self.shape)


class ArrayTracer(ArrayOperators, Tracer):
    """The base of every transform's tracer, and of a graph's tensors."""

    __slots__ = ()

    def __array__(self, dtype: Any = None, copy: Any = None) -> Array:
        if self.trace.active:
            raise TracerError("a traced value cannot become a plain array, as that would lose its trace")
        return np.array(as_operand(self), dtype, copy=copy)  # a tape's values outlive it

    def numpy(self) -> Array:
        """A copy of a value that was computed under a tape, once the tape has closed."""
        return np.array(self)

    @staticmethod
    def stack(items: Sequence[Any], dtype: DType) -> Any:
        def converted(item: Any) -> Any:
            if isinstance(item, (list, tuple, int, float, complex)):
                return from_literal(item, dtype)
            item = as_operand(item)
            return item if item.dtype == dtype else raw.Cast(item, dtype)

        return raw.Pack(list(map(converted, items)))
