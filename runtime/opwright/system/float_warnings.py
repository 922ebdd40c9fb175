"""Turning NumPy's floating-point warnings off for the length of a call."""

from __future__ import annotations

import contextvars
import functools
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])

# `np.errstate` is local to a context, and takes as long as a small kernel does. So the settings are made once, in an
# empty context, and whatever that then holds is copied for each call.
_silent = contextvars.Context()
_silent.run(np.seterr, all="ignore")
SILENT_SETTINGS = [(variable.set, value) for variable, value in _silent.items()]


def silent_context() -> contextvars.Context:
    """A copy of the caller's context with the warnings off. The caller's own is never changed."""
    context = contextvars.copy_context()
    for assign, value in SILENT_SETTINGS:
        context.run(assign, value)
    return context


def quiet(function: Function) -> Function:
    """`function`, run as if under `np.errstate(all="ignore")`."""

    @functools.wraps(function)
    def quietly(*arguments: Any, **keywords: Any) -> Any:
        return silent_context().run(function, *arguments, **keywords)

    return quietly  # type: ignore[return-value]
