"""Holding BLAS to one thread while ours are at work, so that the two do not compete for the cores."""

from __future__ import annotations

import functools
import os
import sys
from typing import Any

from opwright.system.fork_safety import fork_safe_lock
from opwright.system.interrupts import TemporaryChange

_lock = fork_safe_lock()
_saved_limits: dict[object, Any] = {}
"""For each open block that lowered a limit, a threadpoolctl limiter that remembers the limits from before."""


@functools.cache
def _find_libraries(has_scipy: bool) -> Any:
    """SciPy brings a BLAS of its own, so the loaded libraries are looked for again once it has come."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


def serial_blas() -> TemporaryChange:
    """A block in which BLAS works only on the thread that calls it.

    The limit belongs to the calling thread in MKL and in OpenMP builds, and to the process in others. Both kinds end
    up as they were because a block restores just the limits that it lowered itself, on the same thread.
    """
    block = object()
    return TemporaryChange(functools.partial(_lower_limits, block), functools.partial(_restore_limits, block))


def _lower_limits(block: object) -> None:
    libraries = _find_libraries("scipy.linalg" in sys.modules)
    with _lock:
        if paths := [library.filepath for library in libraries.lib_controllers if library.num_threads != 1]:
            threaded = libraries.select(filepath=paths)
            _saved_limits[block] = threaded.limit(limits=None)  # this saves the limits, and changes none
            threaded.limit(limits=1)


def _restore_limits(block: object) -> None:
    with _lock:
        if block in _saved_limits:
            # Only leaving a limiter's own block lets other threads set OpenBLAS's limit again.
            with _saved_limits[block]:
                pass
            del _saved_limits[block]


def _restore_in_child() -> None:
    """A child lacks the threads that would have restored the limits."""
    for block in list(_saved_limits):
        _restore_limits(block)


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_restore_in_child)
