"""Which function stands in for each of NumPy's.

Functions are registered by their names under `numpy`, so that one which this version of NumPy lacks is left out.
"""

from __future__ import annotations

import contextlib
import operator
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])

IMPLEMENTATIONS: dict[Any, Callable[..., Any]] = {}

LOOPS: dict[tuple[Any, str], Callable[..., Any]] = {}
"""By ufunc and kind of dtype, what stands in for a loop that the usual implementation does not cover."""


def find_functions(*names: str) -> list[Any]:
    """Those of these functions that this version of NumPy has."""
    found = []
    for name in names:
        with contextlib.suppress(AttributeError):
            found.append(operator.attrgetter(name)(np))
    return found


def implements(*names: str, table: dict[Any, Callable[..., Any]] = IMPLEMENTATIONS) -> Callable[[Function], Function]:
    """Register the decorated function for NumPy's functions of these names, such as `linalg.solve`."""

    def register(function: Function) -> Function:
        table.update(dict.fromkeys(find_functions(*names), function))
        return function

    return register


def implement_all(functions: Mapping[str, Callable[..., Any]]) -> None:
    for name, function in functions.items():
        implements(name)(function)


def implement_loops(kinds: str, functions: Mapping[str, Callable[..., Any]]) -> None:
    """Register functions for the loops of ufuncs whose first operand has one of these kinds of dtype."""
    for name, function in functions.items():
        LOOPS.update({(ufunc, kind): function for ufunc in find_functions(name) for kind in kinds})
