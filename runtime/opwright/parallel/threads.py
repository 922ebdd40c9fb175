"""The threads that share the parts of a large call. None exists until a call needs one."""

from __future__ import annotations

import contextlib
import contextvars
import functools
import operator
import os
import queue
import sys
import threading
import warnings
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from opwright.core.errors import OpValueError
from opwright.parallel.blas import serial_blas
from opwright.system.interrupts import in_own_context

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
    """Return how many threads, the caller's included, work on one large call.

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
    """Set how many threads work on each large call, for the whole process. No result depends on it.

    Args:
        count: A positive integer, which includes the calling thread. With 1, no thread is started.
    """
    global _count
    if not isinstance(count, (int, np.integer)) or isinstance(count, bool) or count < 1:
        raise OpValueError(f"set_num_threads: expected a positive integer, got {count!r}")
    _count = operator.index(count)
    _pool.close(wait=False)


class _Pool:
    """Threads that take tasks from a queue.

    `concurrent.futures` takes its locks in Python code, so Ctrl-C can leave one held and a worker blocked for good.
    """

    def __init__(self) -> None:
        self._forget_workers()

    def _forget_workers(self) -> None:
        self._tasks: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()
        self._workers: list[threading.Thread] = []

    def start(self, tasks: Sequence[Callable[[], None]]) -> None:
        """Have each task run by some thread. If the system refuses new threads, some may never run."""
        waiting, workers = self._tasks, self._workers
        with contextlib.suppress(RuntimeError):
            while len(workers) < len(tasks):
                worker = threading.Thread(target=self._serve, args=(waiting,), name="opwright", daemon=True)
                worker.start()
                workers.append(worker)
        for task in tasks if workers else ():
            waiting.put(functools.partial(contextvars.copy_context().run, task))

    @staticmethod
    def _serve(tasks: queue.SimpleQueue[Callable[[], None] | None]) -> None:
        while task := tasks.get():
            task()
            del task  # an idle thread must not keep arrays alive
        tasks.put(None)  # for the next worker

    def close(self, wait: bool) -> None:
        tasks, workers = self._tasks, self._workers
        self._forget_workers()
        tasks.put(None)
        for worker in workers if wait else ():
            worker.join()


_pool = _Pool()
if sys.platform != "win32":
    # A child has none of its parent's threads, and must not inherit a lock that one of them held.
    os.register_at_fork(
        before=lambda: _pool.close(wait=not is_sharing.get()), after_in_child=lambda: _pool.close(wait=False)
    )


def start_helpers(task: Callable[[], None], count: int) -> None:
    """Have `count` other threads run `task`, without waiting for it. If the system refuses threads, it never runs."""
    if count > 0 and not is_sharing.get():
        _pool.start([task] * count)


def parallel_map(work: Callable[[Item], Result], items: Sequence[Item], uses_blas: bool = False) -> list[Result]:
    """`map_on_threads`, with each kind of floating-point fault reported once, in the way that `np.errstate` asks."""
    return report_faults_once(lambda: map_on_threads(work, items, uses_blas))


@in_own_context
def map_on_threads(work: Callable[[Item], Result], items: Sequence[Item], uses_blas: bool = False) -> list[Result]:
    """`[work(item) for item in items]`, on all threads. With `uses_blas`, each keeps BLAS to itself meanwhile.

    The caller works too, and waits only for threads that have begun, so no use of it can deadlock. If items fail,
    the error is that of the first.
    """
    results: list[Any] = [None] * len(items)
    failures: dict[int, BaseException] = {}
    tasks = [(place, work, items[place]) for place in reversed(range(len(items)))]
    limit_blas = serial_blas if uses_blas else contextlib.nullcontext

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

    def assist(busy: threading.Lock) -> None:
        with busy:
            try:
                with limit_blas() if tasks else contextlib.nullcontext():
                    take_turns()
            except BaseException as error:  # noqa: BLE001 (the caller raises it)
                failures[-1] = error

    helpers = 0 if is_sharing.get() else min(get_num_threads(), len(items)) - 1
    locks = [threading.Lock() for _ in range(helpers)]
    is_sharing.set(True)
    with limit_blas():
        try:
            _pool.start([functools.partial(assist, busy) for busy in locks])
            take_turns()
        finally:
            tasks.clear()
            for busy in locks:
                with busy:  # a thread that takes the lock after this finds nothing to do
                    pass
    if failures:
        raise failures.pop(min(failures))
    done, results = results, []  # a turn that no thread began stays queued for a while, and must not keep arrays alive
    return done


def even_slices(length: int, count: int) -> list[slice]:
    """At most `count` slices that cover `length`, all of one size but the last."""
    step = -(-length // count)
    return [slice(start, start + step) for start in range(0, length, step)]


class _FaultLog(set[str]):
    """The distinct lines that NumPy writes in its `log` mode."""

    write = set.add


def report_faults_once(compute: Callable[[], Result]) -> Result:
    """Hold the floating-point faults of `compute` back, then report each once, as `np.errstate` asks."""
    modes: dict[str, Any] = dict(np.geterr())
    logged: dict[str, Any] = {key: "log" for key, mode in modes.items() if mode not in ("ignore", "raise")}
    lines: Any = _FaultLog()
    result = contextvars.copy_context().run(np.errstate(call=lines, **logged)(compute))
    for line in sorted(lines):
        message = line.removeprefix("Warning: ").strip()
        fault = message.partition(" encountered")[0]
        key, flag = _FAULTS[fault]
        handler: Any = np.geterrcall()
        if modes[key] == "call":
            handler(fault, flag)
        elif modes[key] == "warn":
            warnings.warn(message, RuntimeWarning, stacklevel=3)
        else:
            (handler if modes[key] == "log" else sys.stderr).write(line)
    return result
