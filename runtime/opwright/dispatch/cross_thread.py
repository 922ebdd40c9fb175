"""Noticing stateful ops that one thread runs on behalf of a trace in another thread, which cannot see them.

Most of what other threads do has nothing to do with a trace. A call is known to concern the trace only if the trace is
given its result, or if its thread also calls ops on the trace's values.
"""

from __future__ import annotations

import functools
import threading
import weakref
from collections import deque
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np

from opwright.core import trees
from opwright.core.op import Inputs, Op
from opwright.core.tracers import Handle, Readable, flatten, thread_state, unflatten
from opwright.system.interrupts import restores_if_interrupted

_LARGEST_COPIED_BYTES = 8192
"""A trace copies any view up to this size, and the monitor would not recognise the copy. So these get no view."""
_MOST_SCALARS = 4096
"""A NumPy scalar has no weak references, so a monitor keeps the latest ones alive in order to recognise them."""


class ForeignCall:
    """A stateful op that another thread ran. It does not keep the handle alive, as that thread may be done with it."""

    def __init__(self, op: Op, handle: Handle | None) -> None:
        self.op, self.key = op, (op, id(handle))
        self.is_recorded = threading.current_thread() in open_monitors.copy().values()
        """Whether its own thread has a tape or a graph open. If so, the call is taken to be meant for that one."""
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


class ThreadMonitor:
    """While it is open, it records the stateful ops that other threads run, for one tape or graph."""

    def __init__(self, is_for_graph: bool = False) -> None:
        self.is_for_graph = is_for_graph
        self.by_thread: dict[threading.Thread, dict[Any, ForeignCall]] = {}
        self._by_result: dict[int, tuple[Sequence[ForeignCall], Any]] = {}
        """By id, the calls that a value came from, and a reference that ends the entry or keeps the id in use."""
        self._scalars: deque[int] = deque()
        self._used: dict[Any, ForeignCall] = {}
        self._users: set[threading.Thread] = set()

    def __enter__(self) -> None:
        open_monitors[self] = threading.current_thread()

    @restores_if_interrupted(lambda self: functools.partial(open_monitors.pop, self, None))
    def __exit__(self, *exception: object) -> None:
        open_monitors.pop(self, None)

    def forget(self) -> None:
        """Close the monitor, and drop all that it has recorded."""
        self.__exit__()
        self.by_thread, self._by_result, self._used, self._users = {}, {}, {}, set()
        self._scalars = deque()

    def record_call(self, call: ForeignCall, results: Iterable[Any]) -> None:
        self.by_thread.setdefault(threading.current_thread(), {})[call.key] = call
        self.record_results([call], results)

    def record_results(self, calls: Sequence[ForeignCall], results: Iterable[Any]) -> None:
        """Note that these values came from `calls`, or were computed from what those returned."""
        for value in results:
            if type(value) is np.ndarray:
                forget = functools.partial(self._by_result.pop, id(value))
                self._by_result[id(value)] = calls, weakref.ref(value, forget)
            elif isinstance(value, np.generic) and type(value) is not np.bool_:  # All code shares one `np.True_`.
                self._by_result[id(value)] = calls, value
                self._scalars.append(id(value))
                if len(self._scalars) > _MOST_SCALARS:
                    self._by_result.pop(self._scalars.popleft(), None)

    def record_use(self, values: Iterable[Any]) -> None:
        """Note that the current thread passes these values to the trace."""
        self._users.add(threading.current_thread())
        for value in values if self._by_result else ():
            if found := self._by_result.get(id(value)):
                self._used.update({call.key: call for call in found[0]})

    def list_calls(self) -> list[ForeignCall]:
        """All the calls, whether or not they concern the trace."""
        return [call for calls in self.by_thread.copy().values() for call in calls.copy().values()]

    def list_missed_calls(self) -> list[ForeignCall]:
        """The calls that are known to concern the trace."""
        groups = [self._used, *(self.by_thread.get(thread, {}) for thread in self._users.copy())]
        return [call for group in groups for call in group.copy().values()]  # copies, as others may be adding to them


open_monitors: dict[ThreadMonitor, threading.Thread] = {}
"""The open monitors, each with the thread that opened it."""


def get_state_observers() -> Collection[Any]:
    """The traces or monitors that must see this thread's stateful ops. If none, the ops take their fast paths."""
    return thread_state.traces or (open_monitors and _find_other_monitors())


def is_tracing_elsewhere() -> bool:
    """Whether another thread is tracing a graph. Its monitor must see even the stateful ops of compiled code."""
    return any(monitor.is_for_graph for monitor in _find_other_monitors())


def _find_other_monitors() -> list[ThreadMonitor]:
    thread = threading.current_thread()
    return [monitor for monitor, owner in open_monitors.copy().items() if owner is not thread]


def notify_monitors(op: Op, inputs: Inputs, result: Any) -> Any:
    """Tell other threads' monitors that a stateful op has run, and return its result in a form they recognise."""
    others = _find_other_monitors()
    handle = next((value for value in flatten(inputs) if isinstance(value, Handle)), None)
    if not others or (handle is None and not op.outputs):
        return result
    outputs = op.split(result)
    call, values = ForeignCall(op, handle), list(map(_make_distinct, flatten(outputs)))
    for monitor in others:
        monitor.record_call(call, values)
    return op.join(unflatten(values, outputs))


def follow_result(arguments: Any, result: Any) -> Any:
    """Tell the tapes of other threads that `result` was computed from the variables among `arguments`. Returns it."""
    if not open_monitors or not isinstance(result, (np.ndarray, np.generic, tuple, list)):
        return result
    for monitor in _find_other_monitors():
        # A graph needs no such help, as it is traced anew if any other thread has read a variable.
        if not monitor.is_for_graph and (earlier := monitor.by_thread.get(threading.current_thread())):
            variables = (value for value in trees.flatten(arguments)[0] if isinstance(value, Readable))
            handles = {id(getattr(variable, "handle", variable)) for variable in variables}
            if calls := [call for (_, handle), call in earlier.items() if handle in handles and call.is_read]:
                monitor.record_results(calls, trees.flatten(result)[0])
    return result


def _make_distinct(value: Any) -> Any:
    """Give a result an identity of its own, since every read of a variable returns the same array object."""
    if isinstance(value, np.generic):  # A NumPy scalar cannot be referred to weakly.
        return np.asarray(value)
    if not isinstance(value, np.ndarray) or value.flags.writeable:
        return value
    value = value.copy() if value.nbytes <= _LARGEST_COPIED_BYTES else value.view()
    value.setflags(write=False)
    return value
