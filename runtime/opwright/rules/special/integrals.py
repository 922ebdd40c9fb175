"""Derivatives of the functions that are defined by integrals."""

from __future__ import annotations

import math
import sys
from typing import Any

from opwright.kernels.math.polynomials import evaluate_polynomial
from opwright.rules.shared.approximation import evaluate_piecewise, in_float64
from opwright_ops import raw


@in_float64
def dawson_derivative(x: Any) -> Any:
    def asymptotic(x: Any) -> Any:
        inverse_square = raw.Square(raw.Reciprocal(x))
        return evaluate_polynomial([0, -1 / 2, -3 / 4, -15 / 8, -105 / 16, -945 / 32, -10395 / 64], inverse_square)

    return evaluate_piecewise(x, raw.Abs(x) > 30, asymptotic, lambda x: 1 - 2 * x * raw.Dawsn(x), 30)


@in_float64
def expint_derivative(x: Any) -> Any:
    """Compute `exp(x) / x` in two halves, since the exponential alone would overflow first."""
    x = raw.Minimum(x, 1000)
    half = raw.Exp(x * 0.5)
    return half / x * half


def _count_half_turns(x: Any) -> Any:
    """Compute `x**2 / 2` without the even whole number that it contains, which does not change a sine of π times it."""
    rest = raw.TruncateMod(x, 2)
    return rest * (x - rest * 0.5)


@in_float64
def fresnel_cos_derivative(x: Any) -> Any:
    return raw.Sin((0.5 - _count_half_turns(x)) * math.pi)


@in_float64
def fresnel_sin_derivative(x: Any) -> Any:
    return raw.Sin(_count_half_turns(x) * math.pi)


@in_float64
def spence_derivative(x: Any) -> Any:
    def near_one(x: Any) -> Any:
        return evaluate_polynomial([-1 / k for k in range(1, 7)], 1 - x)

    def closed(x: Any) -> Any:
        return raw.Log(raw.Minimum(x, sys.float_info.max)) / (1 - x)

    return evaluate_piecewise(x, raw.Abs(x - 1) < 1e-3, near_one, closed, 2)
