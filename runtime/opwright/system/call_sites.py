"""Finding the line of the user's program that a call came from."""

from __future__ import annotations

import sys
from types import FrameType


def find_call_site() -> str:
    """`file:line` of the innermost frame that is neither Opwright's, generated nor NumPy's."""
    frame: FrameType | None = sys._getframe(1)
    while frame is not None:
        names = frame.f_globals
        is_generated = getattr(names.get("rt"), "__name__", None) == "opwright.runtime"
        if not is_generated and names.get("__name__", "").partition(".")[0] not in ("opwright", "numpy", "contextlib"):
            return f"{frame.f_code.co_filename}:{frame.f_lineno}"
        frame = frame.f_back
    return ""
