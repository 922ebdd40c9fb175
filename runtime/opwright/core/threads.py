"""The threads that share the parts of a large call. None exists until a call needs one."""

from __future__ import annotations

import contextlib
import contextvars
import ctypes
import functools
import operator
import os
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from opwright.core.errors import OpValueError
from opwright.core.locks import fork_safe_lock

if TYPE_CHECKING:
    from concurrent.futures import Future, ThreadPoolExecutor

Item = TypeVar("Item")
Result = TypeVar("Result")

_VARIABLES = ("OPWRIGHT_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")
# NumPy's words for each floating-point fault, its key in `np.errstate`, and its flag.
_FAULTS = {
    "divide by zero": ("divide", 1),
    "overflow": ("over", 2),
    "underflow": ("under", 4),
    "invalid value": ("invalid", 8),
}

_count: int | None = None
is_sharing = contextvars.ContextVar("is_sharing", default=False)
"""Whether this code runs as one part of a shared call."""


def get_num_threads() -> int:
    """How many threads, the caller's included, work on one large call.

    Until it is set, it is the first of `OPWRIGHT_NUM_THREADS`, `OMP_NUM_THREADS`, `MKL_NUM_THREADS` and
    `OPENBLAS_NUM_THREADS` that holds a positive number, or else the number of cores that the process may use.
    """
    global _count
    if _count is None:
        settings = (os.environ.get(name, "").partition(",")[0].strip() for name in _VARIABLES)
        cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
        _count = next((int(text) for text in settings if text.isdecimal() and int(text)), cores)
    return _count


def set_num_threads(count: int) -> None:
    """Have `count` threads, the caller's included, work on each large call. No result depends on it."""
    global _count
    if not isinstance(count, (int, np.integer)) or isinstance(count, bool) or count < 1:
        raise OpValueError(f"set_num_threads: expected a positive integer, got {count!r}")
    _count = operator.index(count)
    _pool.close(wait=False)


@functools.cache
def _core_finder() -> Callable[[], int]:
    """Gives the core that a thread runs on, or -1 if the system does not tell."""
    return ctypes.PyDLL(None).sched_getcpu if sys.platform == "linux" else lambda: -1


def _away_from(core: int, context: contextvars.Context, task: Callable[[], None]) -> None:
    """Run `task` off the caller's core. In a virtual machine, Linux may wake a thread there while others are idle."""
    if sys.platform == "linux" and _core_finder()() == core:
        with contextlib.suppress(OSError):  # there is no other core, or no right to choose one
            allowed = os.sched_getaffinity(0)
            os.sched_setaffinity(0, allowed - {core})
            os.sched_setaffinity(0, allowed)
    context.run(task)


class _Pool:
    def __init__(self) -> None:
        self._executor: ThreadPoolExecutor | None = None
        self._minds_forks = False

    def start(self, task: Callable[[], None], copies: int) -> list[Future[None]]:
        futures = []
        # Once the interpreter is exiting, or the pool is closing, the caller works alone.
        with contextlib.suppress(RuntimeError):
            executor = self._executor or self._open()
            for _ in range(copies):
                futures.append(executor.submit(_away_from, _core_finder()(), contextvars.copy_context(), task))
        return futures

    def _open(self) -> ThreadPoolExecutor:
        from concurrent.futures import ThreadPoolExecutor

        if not self._minds_forks and sys.platform != "win32":
            self._minds_forks = True
            # A child has none of its parent's threads, and must not inherit a lock that one of them held.
            os.register_at_fork(
                before=lambda: self.close(wait=not is_sharing.get()),
                after_in_child=lambda: setattr(self, "_executor", None),
            )
        executor = self._executor = ThreadPoolExecutor(max(get_num_threads() - 1, 1), "opwright")
        return executor

    def close(self, wait: bool) -> None:
        executor, self._executor = self._executor, None
        if executor is not None:
            executor.shutdown(wait)


_pool = _Pool()


def share(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`in_turns`, with each floating-point fault reported once, as `np.errstate` says."""
    with faults_reported_once():
        return in_turns(work, items)


def in_turns(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`[work(item) for item in items]`, on all threads.

    The caller works too, and waits only for threads that have begun, so no use of it can deadlock. If items fail,
    the error is that of the first.
    """
    results: list[Any] = [None] * len(items)
    failures: dict[int, BaseException] = {}
    tasks = [(place, work, items[place]) for place in reversed(range(len(items)))]

    def take_turns() -> None:
        while tasks:
            try:
                place, function, item = tasks.pop()
            except IndexError:  # another thread took the last
                return
            try:
                results[place] = function(item)
            except Exception as error:  # noqa: BLE001
                failures[place] = error
                tasks.clear()

    copies = 0 if is_sharing.get() else min(get_num_threads(), len(items)) - 1
    futures: list[Future[None]] = []
    token = is_sharing.set(True)
    try:
        futures = _pool.start(take_turns, copies) if copies > 0 else []
        take_turns()
    finally:
        tasks.clear()
        is_sharing.reset(token)
        for future in futures:
            if not future.cancel():
                future.result()
    if failures:
        raise failures.pop(min(failures))
    done, results = results, []  # a cancelled turn stays queued for a while, and must not keep arrays alive
    return done


def even_slices(length: int, count: int) -> list[slice]:
    """At most `count` slices that cover `length`, all of one size but the last."""
    step = -(-length // count)
    return [slice(start, start + step) for start in range(0, length, step)]


class faults_reported_once:
    """Holds NumPy's floating-point faults back, then reports each once, in the way that `np.errstate` asks for."""

    def __enter__(self) -> None:
        self._modes: dict[str, Any] = dict(np.geterr())
        self._lines: set[str] = set()
        logged: dict[str, Any] = {key: "log" for key, mode in self._modes.items() if mode not in ("ignore", "raise")}
        self._state: Any = np.errstate(call=self, **logged)
        self._state.__enter__()

    def write(self, line: str, /) -> None:
        self._lines.add(line)

    def __exit__(self, *exception: object) -> None:
        self._state.__exit__(*exception)
        for line in sorted(self._lines) if exception[0] is None else ():
            message = line.removeprefix("Warning: ").strip()
            fault = message.partition(" encountered")[0]
            key, flag = _FAULTS[fault]
            handler: Any = np.geterrcall()
            if self._modes[key] == "call":
                handler(fault, flag)
            elif self._modes[key] == "warn":
                warnings.warn(message, RuntimeWarning, stacklevel=3)
            else:
                (handler if self._modes[key] == "log" else sys.stderr).write(line)


_blas_lock = fork_safe_lock()
_blas_users = 0
_blas_limit: Any = None


@functools.cache
def _blas(has_scipy: bool) -> Any:
    """The libraries that are loaded. SciPy brings a BLAS of its own, so they are looked for again once it has come."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


def _free_blas() -> None:
    """In a child, which lacks the threads that were holding BLAS back."""
    global _blas_users
    if _blas_users:
        _blas_users = 0
        _blas_limit.restore_original_limits()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_free_blas)


@contextlib.contextmanager
def serial_blas() -> Iterator[None]:
    """Keep BLAS to the thread that calls it, so that its threads and ours do not compete for the cores.

    The setting belongs to the process, so the first caller makes it and the last one undoes it.
    """
    global _blas_users, _blas_limit
    with _blas_lock:
        if not _blas_users:
            _blas_limit = _blas("scipy.linalg" in sys.modules).limit(limits=1)
        _blas_users += 1
    try:
        yield
    finally:
        with _blas_lock:
            _blas_users -= 1
            if not _blas_users:
                _blas_limit.restore_original_limits()
