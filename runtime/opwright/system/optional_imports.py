"""Libraries that few ops need, and that a plain install therefore leaves out."""

from __future__ import annotations

import importlib
from typing import Any

from opwright.core.errors import MissingKernelError


class MissingExtraError(MissingKernelError):
    """The kernel is there, but not a library that it needs."""


def import_optional(module: str, distribution: str, user: str = "this op") -> Any:
    """Import an optional library, or raise an error that says how to install it.

    The error names the library's own distribution, because on PyPI `opwright` could be a stranger's package.
    """
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError:
        raise MissingExtraError(f"{user} needs the module {module}; run: pip install {distribution}") from None
