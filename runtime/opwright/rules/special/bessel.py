"""Derivatives of Bessel functions. The recurrences divide by zero at the origin, and cancel far from it."""

from __future__ import annotations

import math
from typing import Any

from opwright.kernels.math.polynomials import evaluate_polynomial
from opwright.rules.shared.approximation import Function, evaluate_piecewise, in_float64
from opwright_ops import raw

_NEAR, _FAR = 1e-3, 500


def _differentiate_order_one(x: Any, zeroth: Function, first: Function, near_zero: Function) -> Any:
    """Compute `zeroth(x) - first(x) / x`, the derivative of a function of order one."""

    return evaluate_piecewise(x, raw.Abs(x) < _NEAR, near_zero, lambda x: zeroth(x) - first(x) / x, 1)


def _i1_near_zero(x: Any) -> Any:
    return evaluate_polynomial([1 / 2, 3 / 16, 5 / 384], raw.Square(x))


def _scaled_i1_slope(x: Any) -> Any:
    """Compute `exp(-|x|)` times the derivative of I1."""
    return _differentiate_order_one(x, raw.BesselI0e, raw.BesselI1e, lambda x: _i1_near_zero(x) * raw.Exp(-raw.Abs(x)))


@in_float64
def i1_derivative(x: Any) -> Any:
    x = raw.ClipByValue(x, -1000, 1000)  # Further out the result is infinite anyway.

    def from_scaled(x: Any) -> Any:  # Unlike the recurrence, this does not subtract infinities.
        half = raw.Exp(raw.Abs(x) * 0.5)
        return _scaled_i1_slope(x) * half * half

    def recurrence(x: Any) -> Any:
        return _differentiate_order_one(x, raw.BesselI0, raw.BesselI1, _i1_near_zero)

    return evaluate_piecewise(x, raw.Abs(x) > _FAR, from_scaled, recurrence, 1)


@in_float64
def j1_derivative(x: Any) -> Any:
    return _differentiate_order_one(
        x, raw.BesselJ0, raw.BesselJ1, lambda x: evaluate_polynomial([1 / 2, -3 / 16, 5 / 384], raw.Square(x))
    )


def _differentiate_scaled(x: Any, order: int, is_first_kind: bool, recurrence: Function) -> Any:
    """Differentiate a scaled function: by `recurrence`, or far from zero by Hankel's expansion, term by term."""

    def expansion(x: Any) -> Any:
        term, sign = (1 / math.sqrt(2 * math.pi), -1) if is_first_kind else (math.sqrt(math.pi / 2), 1)
        coefficients = [0.0]
        for k in range(7):
            coefficients.append(-(k + 0.5) * term)
            term *= sign * (4 * order**2 - (2 * k + 1) ** 2) / (8 * (k + 1))
        distance = raw.Abs(x)
        slope = evaluate_polynomial(coefficients, 1 / distance) * raw.Rsqrt(distance)
        return slope if order else slope * raw.Sign(x)

    return evaluate_piecewise(x, (raw.Abs(x) if is_first_kind else x) > _FAR, expansion, recurrence, 1)


@in_float64
def i0e_derivative(x: Any) -> Any:
    return _differentiate_scaled(x, 0, True, lambda x: raw.BesselI1e(x) - raw.Sign(x) * raw.BesselI0e(x))


@in_float64
def i1e_derivative(x: Any) -> Any:
    return _differentiate_scaled(x, 1, True, lambda x: _scaled_i1_slope(x) - raw.Sign(x) * raw.BesselI1e(x))


@in_float64
def k0e_derivative(x: Any) -> Any:
    def recurrence(x: Any) -> Any:
        off_zero = raw.SelectV2(x == 0, 1, x)  # At zero K1's pole wins, but inf - inf would be NaN.
        return raw.BesselK0e(off_zero) - raw.BesselK1e(x)

    return _differentiate_scaled(x, 0, False, recurrence)


@in_float64
def k1e_derivative(x: Any) -> Any:
    return _differentiate_scaled(x, 1, False, lambda x: raw.BesselK1e(x) * (1 - 1 / x) - raw.BesselK0e(x))
