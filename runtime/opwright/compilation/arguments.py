"""Which arguments of a jitted function are traced, and which are static: part of its signature."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Hashable
from typing import Any

from opwright.compilation.fingerprints import Identity, fingerprint, is_opaque
from opwright.core import trees
from opwright.core.errors import OpTypeError, OpValueError
from opwright.core.tracers import Readable, TracedNumber
from opwright.graph.traced_numbers import NUMBERS
from opwright.graph.tracing import name_of


def is_number(leaf: Any) -> bool:
    return type(leaf) in NUMBERS or isinstance(leaf, TracedNumber)


def is_traceable(leaf: Any) -> bool:
    """Whether `leaf` is an array, a number or a handle. Strings, variables and other objects are static instead."""
    if isinstance(leaf, Readable):
        return isinstance(leaf, TracedNumber)
    return type(leaf) in NUMBERS or (hasattr(leaf, "dtype") and hasattr(leaf, "shape") and not isinstance(leaf, type))


class Static:
    """An argument that is baked into the trace. `1`, `1.0` and `True` differ, and variables compare by identity.

    Unless the user has declared it static, all that it holds is compared too, so a change to it leads to a new trace.
    """

    __slots__ = ("_hash", "_key", "value")

    def __init__(self, value: Any, is_declared: bool = True) -> None:
        leaves, structure = trees.flatten(value)
        self.value = value
        self._key: tuple[Any, ...] = (
            structure,
            *(Identity(v) if isinstance(v, Readable) else trees.exact_key(v) for v in leaves),
        )
        try:
            self._hash = hash(self._key)  # It is kept, since the object's own hash may change while it is in a cache.
        except TypeError:
            raise OpTypeError(f"jit needs arrays or hashable values, got a {type(value).__name__}") from None
        if not is_declared and type(value) is not str and not is_opaque(value):
            self._key += (fingerprint(value),)
            self._hash = hash(self._key)

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Static) and self._key == other._key


def fingerprint_keys(structure: trees.Structure) -> list[Hashable]:
    """Return the state of each object that is a dict key in `structure`, since a trace may have read that too."""
    assert structure is not None
    _, keys, children = structure
    found = [fingerprint(key) for key in keys if type(key) not in (str, int) and not is_opaque(key)]
    for child in filter(None, children):
        found += fingerprint_keys(child)
    return found


def static_parameters(function: Callable[..., Any], numbers: set[int], names: set[str]) -> set[int | str]:
    """Return each static parameter both by position and by name, since a call may pass it either way."""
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
