"""Derivatives of the Bessel functions of any order."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from opwright.rules.formulas import Cotangents, conj, in_dtype, total, used
from opwright.rules.shared.differences import differentiate


def by_order(function: Callable[..., Any], v: Any, x: Any) -> Any:
    """The derivative by `v`. A Bessel function behaves like `x**v` near zero, so a small `x` needs a small step."""
    order, point = in_dtype(v, np.float64), in_dtype(x, np.float64)
    step = 0.1 / (1 + np.log1p((1 + np.abs(order)) / np.maximum(np.abs(point), sys.float_info.min**0.5)))
    return in_dtype(differentiate(lambda moved: function(moved, point), order, step), x.dtype)


def spherical_derivative(n: Any, below: Any, above: Any, below_sign: int, above_sign: int) -> Any:
    """The derivative of a spherical Bessel function, from those of the orders `n - 1` and `n + 1`."""
    return (below_sign * n * below + above_sign * (n + 1) * above) / (2 * n + 1)


def airy_gradient(grad: Cotangents, x: Any, ai: Any, ai_slope: Any, bi: Any, bi_slope: Any) -> Any:
    """An unused output is left out, since `bi` overflows where `ai` is merely tiny."""
    slopes = {"ai": ai_slope, "ai_slope": x * ai, "bi": bi_slope, "bi_slope": x * bi}
    return total(getattr(grad, output) * conj(slope) for output, slope in slopes.items() if used(grad, output))
