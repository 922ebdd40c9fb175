"""Which arguments of a jitted function are traced, and which are static: part of its signature."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from opwright.core import trees
from opwright.core.errors import OpTypeError, OpValueError
from opwright.core.values import Readable, TracedNumber
from opwright.graph.numbers import NUMBERS
from opwright.graph.tracing import name_of


def is_number(leaf: Any) -> bool:
    return type(leaf) in NUMBERS or isinstance(leaf, TracedNumber)


def is_traceable(leaf: Any) -> bool:
    """Arrays, numbers and handles are. Strings, variables and other objects are part of the signature instead."""
    if isinstance(leaf, Readable):
        return isinstance(leaf, TracedNumber)
    return type(leaf) in NUMBERS or (hasattr(leaf, "dtype") and hasattr(leaf, "shape") and not isinstance(leaf, type))


class Static:
    """An argument that is baked into the trace. `1`, `1.0` and `True` differ, and variables compare by identity."""

    __slots__ = ("_key", "value")

    def __init__(self, value: Any) -> None:
        leaves, structure = trees.flatten(value)
        self.value = value
        self._key = (structure, *((type(leaf), _identity(leaf)) for leaf in leaves))

    def __hash__(self) -> int:
        try:
            return hash(self._key)
        except TypeError:
            raise OpTypeError(f"jit needs arrays or hashable values, got a {type(self.value).__name__}") from None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Static) and self._key == other._key


def _identity(leaf: Any) -> Any:
    if isinstance(leaf, (float, complex, np.inexact)):  # by its bits, so that 0.0 and -0.0 differ
        return np.asarray(leaf).tobytes()
    return id(leaf) if isinstance(leaf, Readable) else leaf


def static_parameters(function: Callable[..., Any], numbers: set[int], names: set[str]) -> set[int | str]:
    """Each static parameter by position and by name, since a call may pass it either way."""
    if not numbers and not names:
        return set()
    signature = inspect.signature(function)
    try:
        signature.bind_partial(*range(max((n + 1 if n >= 0 else -n for n in numbers), default=0)))
        signature.bind_partial(**dict.fromkeys(names))
    except TypeError as error:
        raise OpValueError(f"jit: a static argument is no parameter of {name_of(function)}: {error}") from None
    parameters = enumerate(signature.parameters.values())
    pairs = [
        (i, p.name) for i, p in parameters if p.kind is p.POSITIONAL_OR_KEYWORD and (i in numbers or p.name in names)
    ]
    return {*numbers, *names, *(key for pair in pairs for key in pair)}
