"""Turning NumPy's floating-point warnings off for the length of a call."""

from __future__ import annotations

import contextvars
import functools
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])

# NumPy keeps its error state in one context variable. `np.errstate` builds a new state on each use, which takes as
# long as a small kernel does; this one is built once.
_context = contextvars.Context()
_context.run(np.seterr, all="ignore")
[(_error_state, _SILENT)] = _context.items()

silence = functools.partial(_error_state.set, _SILENT)
"""Turns the warnings off, and returns what `restore_warnings` takes."""
restore_warnings = _error_state.reset


def quiet(function: Function) -> Function:
    """`function`, run as if under `np.errstate(all="ignore")`."""

    @functools.wraps(function)
    def quietly(*arguments: Any, **keywords: Any) -> Any:
        earlier = silence()
        try:
            return function(*arguments, **keywords) if keywords else function(*arguments)
        finally:
            restore_warnings(earlier)

    return quietly  # type: ignore[return-value]
