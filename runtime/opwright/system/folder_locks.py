"""Making the threads and processes that write to one folder take turns."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path

LOCK_FILE = ".opwright-lock"


@contextlib.contextmanager
def lock_folder(folder: Path, for_writing: bool = False) -> Iterator[None]:
    """Wait for the folder's writer. A writer also waits for its readers.

    The lock is on the folder itself, which leaves no file behind and works where the reader may not write. Windows
    and some network file systems cannot lock a folder. There writers lock a file in it, and readers do not wait.
    """
    with contextlib.ExitStack() as stack:
        if not _flock(folder, for_writing, stack) and for_writing:
            import filelock

            stack.enter_context(filelock.FileLock(folder / LOCK_FILE))
        yield


def _flock(folder: Path, for_writing: bool, stack: contextlib.ExitStack) -> bool:
    if sys.platform == "win32":
        return False
    import fcntl

    try:
        descriptor = os.open(folder, os.O_RDONLY)
        stack.callback(os.close, descriptor)
        fcntl.flock(descriptor, fcntl.LOCK_EX if for_writing else fcntl.LOCK_SH)
    except OSError:
        return False
    # Closing is not enough, because a forked child may keep the descriptor open.
    stack.callback(fcntl.flock, descriptor, fcntl.LOCK_UN)
    return True
