"""Stateful ops that run in one thread for a trace that is open in another, which does not see them.

Most of what other threads do is their own business. A call is known to concern a trace only if the trace is given its
result, or if its thread also calls ops on the trace's values.
"""

from __future__ import annotations

import functools
import threading
import weakref
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np

from opwright.core.op import Inputs, Op
from opwright.core.tracers import Handle, ambient, flatten, unflatten
from opwright.system.interrupts import restores_if_interrupted

_LARGEST_COPIED_BYTES = 8192
"""A trace would copy a view as small as this, and the copy would not be recognised."""


class Stray:
    """A call. It does not keep its handle alive, since the thread that made it may be done with that."""

    def __init__(self, op: Op, handle: Handle | None) -> None:
        self.op, self.key = op, (op, id(handle))
        self.is_recorded = threading.current_thread() in listeners.copy().values()
        """Whether its own thread has a tape or a traced function open, which it is then taken to be for."""
        self._label = getattr(handle, "label", "")
        self._handle = weakref.ref(handle) if hasattr(handle, "__weakref__") else None

    @property
    def handle(self) -> Handle | None:
        return self._handle() if self._handle else None

    @property
    def is_read(self) -> bool:
        return "reads_state" in self.op.traits

    def __str__(self) -> str:
        return f"{self.op.name} of {self._label}" if self._label else self.op.name


class Strays:
    """While it is open, it hears of the stateful ops that other threads run."""

    def __init__(self, is_for_graph: bool = False) -> None:
        self.is_for_graph = is_for_graph
        self.by_thread: dict[threading.Thread, dict[Any, Stray]] = {}
        self._by_result: dict[int, tuple[Stray, weakref.ref[Any]]] = {}
        self._used: dict[Any, Stray] = {}
        self._users: set[threading.Thread] = set()

    def __enter__(self) -> None:
        listeners[self] = threading.current_thread()

    @restores_if_interrupted(lambda self: functools.partial(listeners.pop, self, None))
    def __exit__(self, *exception: object) -> None:
        listeners.pop(self, None)

    def forget(self) -> None:
        """Stop listening, and drop all that was heard."""
        self.__exit__()
        self.by_thread, self._by_result, self._used, self._users = {}, {}, {}, set()

    def hear(self, stray: Stray, results: Iterable[Any]) -> None:
        self.by_thread.setdefault(threading.current_thread(), {})[stray.key] = stray
        for array in results:
            if type(array) is np.ndarray:
                forget = functools.partial(self._by_result.pop, id(array))
                self._by_result[id(array)] = stray, weakref.ref(array, forget)

    def meet(self, values: Iterable[Any]) -> None:
        """Note that the present thread gives these values to the trace."""
        self._users.add(threading.current_thread())
        for value in values if self._by_result else ():
            if found := self._by_result.get(id(value)):
                self._used[found[0].key] = found[0]

    def heard(self) -> list[Stray]:
        """All the calls, whether or not they concern the trace."""
        return [stray for calls in self.by_thread.copy().values() for stray in calls.copy().values()]

    def missed(self) -> list[Stray]:
        """The calls that are known to concern the trace."""
        groups = [self._used, *(self.by_thread.get(thread, {}) for thread in self._users.copy())]
        return [stray for group in groups for stray in group.copy().values()]  # copies, as others may be adding to them


listeners: dict[Strays, threading.Thread] = {}
"""Those that are open, each with its own thread."""


def onlookers() -> Collection[Any]:
    """All that has to see a stateful op of this thread. While there is nothing, the op may take its fast path."""
    return ambient.traces or (listeners and _listening_elsewhere())


def tracing_elsewhere() -> bool:
    """Whether another thread is tracing a graph, which has to hear even of the stateful ops in compiled code."""
    return any(strays.is_for_graph for strays in _listening_elsewhere())


def _listening_elsewhere() -> list[Strays]:
    thread = threading.current_thread()
    return [strays for strays, owner in listeners.copy().items() if owner is not thread]


def announced(op: Op, inputs: Inputs, result: Any) -> Any:
    """The result of a stateful op that has just run, once the listeners of other threads have heard of it."""
    others = _listening_elsewhere()
    handle = next((value for value in flatten(inputs) if isinstance(value, Handle)), None)
    if not others or (handle is None and not op.outputs):
        return result
    outputs = op.split(result)
    stray, values = Stray(op, handle), list(map(_distinct, flatten(outputs)))
    for strays in others:
        strays.hear(stray, values)
    return op.join(unflatten(values, outputs))


def _distinct(value: Any) -> Any:
    """Every read of a variable gives the same array, and this one has to be told from the rest."""
    if isinstance(value, np.generic):  # which can have no weak reference
        return np.asarray(value)
    if not isinstance(value, np.ndarray) or value.flags.writeable:
        return value
    value = value.copy() if value.nbytes <= _LARGEST_COPIED_BYTES else value.view()
    value.setflags(write=False)
    return value
