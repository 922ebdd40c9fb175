"""Derivatives that have no closed form, from central differences of the eighth order."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from opwright_ops import raw

_WEIGHTS = (4 / 5, -1 / 5, 4 / 105, -1 / 280)


def differentiate(function: Callable[[Any], Any], x: Any, step: Any) -> Any:
    """The slope of `function` at `x`. The step should be 0.02 to 0.1 of the distance over which it changes."""
    step = raw.StopGradient(step)
    terms = [weight * (function(x + k * step) - function(x - k * step)) for k, weight in enumerate(_WEIGHTS, 1)]
    return raw.AddN(terms) / step
