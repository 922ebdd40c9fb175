"""One line on the terminal that says what a long command is doing. It appears after a moment, and leaves no trace."""

from __future__ import annotations

import contextlib
import shutil
import sys
import threading
import time
from collections.abc import Collection, Iterator
from typing import TextIO, TypeVar

Item = TypeVar("Item")

_REDRAW_SECONDS = 0.25

_activity = ""
_line: _Line | None = None


class _Line(threading.Thread):
    """A thread, so that the clock runs during a single long step too."""

    def __init__(self, terminal: TextIO) -> None:
        super().__init__(daemon=True)
        self.finished, self.drawing = threading.Event(), threading.Lock()
        self._terminal, self._width = terminal, 0

    def run(self) -> None:
        start = time.monotonic()
        while not self.finished.wait(_REDRAW_SECONDS):
            with self.drawing:
                self.draw(f"[{time.monotonic() - start:.0f} s] {_activity}")

    def draw(self, text: str) -> None:
        text = text[: shutil.get_terminal_size().columns - 1]
        if text or self._width:
            print(f"\r{text:{self._width}}", end="\r", file=self._terminal, flush=True)
        self._width = len(text)


@contextlib.contextmanager
def shown(activity: str) -> Iterator[None]:
    """Show progress during the block, if standard error is a terminal."""
    global _line
    begin(activity)
    if not sys.stderr.isatty():
        yield
        return
    _line = line = _Line(sys.stderr)
    line.start()
    try:
        yield
    finally:
        line.finished.set()
        line.join()
        line.draw("")
        _line = None


@contextlib.contextmanager
def hidden() -> Iterator[None]:
    """Clear the line for other output."""
    with _line.drawing if _line else contextlib.nullcontext():
        if _line:
            _line.draw("")
        yield


def begin(activity: str) -> None:
    global _activity
    _activity = activity


def counted(activity: str, items: Collection[Item]) -> Iterator[Item]:
    for number, item in enumerate(items, 1):
        begin(f"{activity}: {number} of {len(items)}")
        yield item
