"""Changing the state of a thread or of the process so that Ctrl-C cannot leave it changed.

Python can raise `KeyboardInterrupt` between the change and its `try`, or on the first line of an `__exit__`, so neither
`finally` nor `with` is enough. State in context variables, such as NumPy's error state, is changed in a copy of the
context, which needs no undoing. Any other state is saved first, and restored even if `__exit__` is cut short.
"""

from __future__ import annotations

import contextvars
import functools
import weakref
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])

Restore: TypeAlias = Callable[[], object]
"""Puts some state back as it was saved. It may be called twice, and whether or not the state was changed."""


def in_own_context(function: Function) -> Function:
    """Make `function` run in a copy of the caller's context, so that an `np.errstate` in it cannot outlast the call."""

    @functools.wraps(function)
    def run_in_copy(*arguments: Any, **keywords: Any) -> Any:
        return contextvars.copy_context().run(function, *arguments, **keywords)

    return run_in_copy  # type: ignore[return-value]


def restores_if_interrupted(save: Callable[[Any], Restore | None]) -> Callable[[Function], Function]:
    """Decorate an `__exit__`. If entering or leaving is interrupted, what `save(self)` saved, if any, is restored."""
    return lambda method: _GuardedExit(method, save)  # type: ignore[return-value]


class _GuardedExit:
    """A `with` statement looks `__exit__` up before it calls `__enter__`, and drops it however the statement ends.

    So the lookup saves the state, and a weak reference restores it if the method is dropped before it has finished.
    """

    def __init__(self, method: Callable[..., None], save: Callable[[Any], Restore | None]) -> None:
        self._method, self._save = method, save

    def __get__(self, manager: Any, owner: Any) -> Callable[..., None]:
        if manager is None:
            return self._method
        restore = self._save(manager) if owner.__exit__ is self._method else None  # a call through super() needs none
        if restore is None:
            return functools.partial(self._method, manager)
        # A traceback keeps the frame of `_leave` alive, but not the partial that called it.
        watch: list[Any] = []
        leave = functools.partial(self._leave, manager, watch)
        # No call may follow this one: a traceback would keep `leave` alive, and the state would be restored too late.
        watch += [weakref.ref(leave, functools.partial(_abandon, watch, restore))]
        return leave

    def _leave(self, manager: Any, watch: list[Any], *exception: object) -> None:
        try:
            self._method(manager, *exception)
        except Exception:  # an error of its own, which it raises after it has cleaned up
            watch.clear()
            raise
        watch.clear()


def _abandon(watch: list[Any], restore: Restore, _: object) -> None:
    watch.clear()  # until now, the cycle through this list has kept the weak reference alive
    restore()


class TemporaryChange:
    """A context manager that calls `change` on entry, and `restore` however and whenever it ends."""

    def __init__(self, change: Callable[[], object], restore: Restore) -> None:
        self.change, self.restore = change, restore

    def __enter__(self) -> None:
        self.change()

    @restores_if_interrupted(lambda self: self.restore)
    def __exit__(self, *exception: object) -> None:
        self.restore()
