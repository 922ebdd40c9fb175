"""Locks that are safe across `fork`.

A child process lacks the parent's other threads, so a lock that one of them held would stay locked for good. A fork
therefore waits until it holds all these locks itself.
"""

from __future__ import annotations

import os
import sys
import threading
import weakref

_PATIENCE_SECONDS, _LONGEST_WAIT_SECONDS = 0.2, 10

_live: set[weakref.ref[threading.RLock]] = set()
_held: set[threading.RLock] = set()
_forking = threading.RLock()


def fork_safe_lock() -> threading.RLock:
    """Make a reentrant lock that no other thread holds at the moment of a fork."""
    lock = threading.RLock()
    _live.add(weakref.ref(lock, _live.discard))
    return lock


def _take_all() -> None:
    _forking.acquire()
    while wanted := [lock for each in _live.copy() if (lock := each()) is not None and lock not in _held]:
        for lock in wanted:
            if not lock.acquire(timeout=_PATIENCE_SECONDS):  # its owner may be waiting for one of those held here
                _release_held()
                if not lock.acquire(timeout=_LONGEST_WAIT_SECONDS):  # or for one that another library's hook holds
                    return
            _held.add(lock)


def _release_held() -> None:
    while _held:
        _held.pop().release()


def _release_all() -> None:
    _release_held()
    _forking.release()


if sys.platform != "win32":
    os.register_at_fork(before=_take_all, after_in_parent=_release_all, after_in_child=_release_all)
