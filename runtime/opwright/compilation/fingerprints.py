"""The state of a mutable object as a hashable value, by which `jit` notices that an argument has changed."""

from __future__ import annotations

import functools
import hashlib
import inspect
import numbers
import pickle
import threading
from collections.abc import Hashable, Mapping
from types import ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from opwright.core.errors import OpTypeError
from opwright.core.tracers import Handle, MutableTracer, Readable, Tracer

_OPAQUE = (Handle, Readable, Tracer, type, ModuleType, np.ufunc, type(threading.Lock()), type(threading.RLock()))


def is_opaque(value: Any) -> bool:
    """Whether a trace depends only on which object this is: it is code, a lock, or state that the graph reads anew."""
    is_function = inspect.isroutine(value) and getattr(value, "__self__", None) is None
    return isinstance(value, _OPAQUE) or is_function or str(type(value).__module__).startswith("opwright.")


def find_owner(function: Any) -> Any:
    """Return the `self` of a bound method or a callable object, even inside transforms, or else `None`."""
    function = inspect.unwrap(function, stop=inspect.ismethod)
    if isinstance(function, functools.partial):
        return find_owner(function.func)
    owner = function.__self__ if inspect.ismethod(function) else function
    return None if is_opaque(owner) or inspect.isbuiltin(owner) else owner


class Identity:
    """Compares an object by identity, and keeps it alive so that no other can take its address."""

    __slots__ = ("value",)

    def __init__(self, value: Any) -> None:
        self.value = value

    def __hash__(self) -> int:
        return id(self.value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Identity) and self.value is other.value


class _StateHasher(pickle.Pickler):
    """Pickle already knows how to reach all of an object's state. Its output is hashed here, and never loaded."""

    def __init__(self) -> None:
        self.digest = hashlib.sha256()
        self.opaque: list[Identity] = []
        super().__init__(SimpleNamespace(write=self.digest.update), pickle.HIGHEST_PROTOCOL)

    def reducer_override(self, value: Any) -> Any:
        if value is Identity:
            return NotImplemented
        if isinstance(value, MutableTracer):  # A write changes what it holds, but not which object it is.
            return Identity, (value.read(),)
        # Pickle leaves out a class's attributes, and those that an object's `__getstate__` withholds.
        if isinstance(value, type):
            for base in value.__mro__:
                if base.__module__ not in ("builtins", "numpy"):
                    self._add_plain_data(vars(base))
        if not is_opaque(value):
            if any("__getstate__" in vars(base) for base in type(value).__mro__[:-1]):
                self._add_plain_data(getattr(value, "__dict__", {}))
            return NotImplemented
        self.opaque.append(Identity(value))
        return Identity, (len(self.opaque),)

    def _add_plain_data(self, attributes: Mapping[str, Any]) -> None:
        for name, value in attributes.items():
            if isinstance(value, (numbers.Number, str, np.ndarray)) and not name.startswith("__"):
                self.digest.update(pickle.dumps((name, value)))


def fingerprint(value: Any) -> Hashable:
    """Return a value that changes whenever anything that `value` holds does, even an element of an array."""
    hasher = _StateHasher()
    try:
        hasher.dump(value)
    except (pickle.PickleError, TypeError, ValueError, AttributeError, RuntimeError) as error:
        raise OpTypeError(
            f"jit cannot tell whether this {type(value).__name__} changes between calls ({error}). Pass what changes "
            "as arrays or variables, and close over the rest or list it in static_argnums (0 for a method's `self`)"
        ) from None
    return hasher.digest.digest(), *hasher.opaque
