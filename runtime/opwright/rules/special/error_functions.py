"""Derivatives of the scaled error functions, which stay accurate in the tails."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from opwright.rules.shared.approximation import evaluate_piecewise, in_float64
from opwright_ops import raw

_ASYMPTOTIC_FROM = 50.0
"""The terms of `erfcx`'s derivative cancel to one part in `2 * x**2`. From here on, its series is exact to rounding."""


def _erfcx_derivative_far_out(x: Any) -> Any:
    u = x**-2 / 2
    return -2 / math.sqrt(math.pi) * u * (1 - 3 * u * (1 - 5 * u * (1 - 7 * u * (1 - 9 * u * (1 - 11 * u)))))


@in_float64
def erfcx_derivative(x: Any) -> Any:
    def usual(x: Any) -> Any:
        return 2 * x * raw.Erfcx(x) - 2 / math.sqrt(math.pi)

    return evaluate_piecewise(x, x >= _ASYMPTOTIC_FROM, _erfcx_derivative_far_out, usual, harmless=1.0)


def log_ndtr_derivative(x: Any, y: Any) -> Any:
    """The normal density over its integral. Below zero both underflow, and `erfcx` gives their ratio directly."""
    is_low = x < 0
    low = math.sqrt(2 / math.pi) / raw.Erfcx(np.where(is_low, x, 0) * -math.sqrt(0.5))
    high = np.exp(np.where(is_low, 0, -x * x / 2 - y)) / math.sqrt(2 * math.pi)
    return np.where(is_low, low, high)
