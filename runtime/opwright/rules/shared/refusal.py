"""The rule of a value that must not be differentiated."""

from __future__ import annotations

from typing import NoReturn

from opwright.core.errors import MissingGradientError


def refuse_gradient(message: str) -> NoReturn:
    raise MissingGradientError(f"PreventGradient: this value must not be differentiated{': ' * bool(message)}{message}")
