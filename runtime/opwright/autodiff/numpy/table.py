"""Which function stands in for each of NumPy's."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])

IMPLEMENTATIONS: dict[Any, Callable[..., Any]] = {}


def implements(*numpy_functions: Any) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        IMPLEMENTATIONS.update(dict.fromkeys(numpy_functions, function))
        return function

    return register
