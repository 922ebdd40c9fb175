"""Evaluating polynomials, and multiplying them, which is to convolve their coefficients."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from opwright.core.dtypes import Array


def evaluate_polynomial(coefficients: Sequence[float], x: Any) -> Any:
    """Evaluate a polynomial whose coefficients start with the constant term. `x` keeps its dtype, and may be traced."""
    total: Any = coefficients[-1]
    for coefficient in coefficients[-2::-1]:
        total = total * x + coefficient
    return total


def convolve(a: Array, v: Array, full: bool) -> Array:
    overhang = v.shape[-1] - 1
    result = np.empty((*a.shape[:-1], a.shape[-1] + (overhang if full else -overhang)), a.dtype)
    for row in np.ndindex(a.shape[:-1]):
        result[row] = np.convolve(a[row], v[row], "full" if full else "valid")
    return result
