"""Sizes that a framework's compiler knows by name, such as the batch size of a model with dynamic shapes."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np


class NeedsNumberError(Exception):
    """A symbolic size was used where only a number will do."""


def _is_number(value: Any) -> bool:
    return isinstance(value, (int, float, np.number, SymbolicSize))


def _make_operator(function: Callable[..., Any], is_reflected: bool = False) -> Callable[..., Any]:
    def apply(self: SymbolicSize, *others: Any) -> Any:
        operands = [self.symbol, *map(unwrap_size, others)]
        if not all(map(_is_number, others)):
            return NotImplemented
        result = function(*(operands[::-1] if is_reflected else operands))
        return result if isinstance(result, (int, float)) else SymbolicSize(result, self.compare)

    return apply


def _make_comparison(function: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    def compare(self: SymbolicSize, other: Any) -> Any:
        return self.compare(function, self.symbol, unwrap_size(other)) if _is_number(other) else NotImplemented

    return compare


class SymbolicSize:
    """Wraps the framework's symbol, so that shape rules compute with it but nothing can fix its value by accident.

    Args:
        symbol: An object with the arithmetic and the comparisons of an int.
        compare: Decides `comparison(first, second)` for two symbols or ints.
    """

    __slots__ = ("compare", "symbol")
    __array_ufunc__ = None
    __hash__ = object.__hash__

    def __init__(self, symbol: Any, compare: Callable[[Any, Any, Any], bool]) -> None:
        self.symbol, self.compare = symbol, compare

    def __bool__(self) -> bool:
        return self != 0

    def __repr__(self) -> str:
        return str(self.symbol)

    def _refuse(self, *_: object) -> NoReturn:
        raise NeedsNumberError

    __index__ = __int__ = __float__ = _refuse
    __add__, __radd__ = _make_operator(operator.add), _make_operator(operator.add, True)
    __sub__, __rsub__ = _make_operator(operator.sub), _make_operator(operator.sub, True)
    __mul__, __rmul__ = _make_operator(operator.mul), _make_operator(operator.mul, True)
    __mod__, __rmod__ = _make_operator(operator.mod), _make_operator(operator.mod, True)
    __floordiv__, __rfloordiv__ = _make_operator(operator.floordiv), _make_operator(operator.floordiv, True)
    __truediv__, __rtruediv__ = _make_operator(operator.truediv), _make_operator(operator.truediv, True)
    __pow__, __neg__, __abs__ = _make_operator(pow), _make_operator(operator.neg), _make_operator(abs)
    __ceil__, __floor__ = _make_operator(math.ceil), _make_operator(math.floor)
    __eq__ = _make_comparison(operator.eq)
    __lt__, __le__, __gt__, __ge__ = map(_make_comparison, (operator.lt, operator.le, operator.gt, operator.ge))


def unwrap_size(size: Any) -> Any:
    """The framework's own symbol for a size, or else a Python number."""
    return size.symbol if isinstance(size, SymbolicSize) else size.item() if isinstance(size, np.generic) else size


def is_symbolic(shape: Any) -> bool:
    return shape is not None and SymbolicSize in map(type, shape)


def hide_symbols(shape: Any) -> Any:
    """`shape` as a graph knows it, with `None` for each symbolic size."""
    return tuple(None if type(size) is SymbolicSize else size for size in shape) if is_symbolic(shape) else shape
