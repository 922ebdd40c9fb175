"""Noticing that files were saved. Polling works on every file system, network and container mounts included."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from opwright_gen.reading.directories import visible_files

_POLL_SECONDS = 0.1


def saves(directories: Sequence[Path]) -> Iterator[None]:
    """Yield at the start, and again each time that files have changed and then held still."""
    handled, last = None, _state(directories)
    while True:
        current = _state(directories)
        if current is not None and current == last != handled:
            handled = current
            yield
        last = current
        time.sleep(_POLL_SECONDS)


def _state(directories: Sequence[Path]) -> dict[Path, tuple[int, int, int]] | None:
    try:
        paths = [path for directory in directories for path, _ in visible_files(directory)]
        found = {path: path.stat() for path in paths if path.exists()}
    except FileNotFoundError:  # an editor is replacing a file, or git a folder
        return None
    return {path: (status.st_mtime_ns, status.st_size, status.st_ino) for path, status in found.items()}
