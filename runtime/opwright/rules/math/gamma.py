"""Derivatives of the error, gamma and integral functions."""

from __future__ import annotations

import math
import sys
from typing import Any

from opwright.rules.shared.approximation import in_float64, piecewise, polynomial, tabulated
from opwright_ops import raw

_SMALLEST, _LARGEST = sys.float_info.min, sys.float_info.max


def erf(x: Any) -> Any:
    bounded = raw.ClipByValue(x, -30, 30)  # beyond which the result is zero, and the square might overflow
    return raw.Mul(raw.Exp(raw.Neg(raw.Square(bounded))), 2 / math.sqrt(math.pi))


@tabulated
def digamma(x: Any) -> Any:
    return raw.Zeta(2, x)


@in_float64
def igamma_by_shape(a: Any, x: Any) -> Any:
    return raw.IgammaGradA(a, x)


@in_float64
def igamma_by_shape_twice(a: Any, x: Any) -> Any:
    """By central differences. They are taken at `a + 1`, clear of the domain's edge, and a recurrence leads back."""
    above, x = raw.AddV2(a, 1), raw.Minimum(x, _LARGEST)
    slope = raw.Sub(raw.Log(raw.Maximum(x, _SMALLEST)), raw.Digamma(above))
    step = raw.StopGradient(raw.Div(0.04, raw.AddV2(raw.Abs(slope), raw.Rsqrt(above))))
    terms = [
        raw.Mul(raw.IgammaGradA(raw.AddV2(above, raw.Mul(step, side * k)), x), side * weight)
        for k, weight in enumerate([4 / 5, -1 / 5, 4 / 105, -1 / 280], 1)
        for side in (1, -1)
    ]
    # P(a, x) - P(a + 1, x) is the density for shape a + 1.
    gap = raw.Mul(gamma_density(above, x), raw.Sub(raw.Square(slope), digamma(above)))
    return raw.AddV2(raw.Div(raw.AddN(terms), step), gap)


@in_float64
def gamma_density(a: Any, x: Any) -> Any:
    return raw.Exp(raw.Sub(raw.Sub(raw.Xlogy(raw.Sub(a, 1), raw.Minimum(x, _LARGEST)), x), raw.Lgamma(a)))


@in_float64
def beta_density(a: Any, b: Any, x: Any) -> Any:
    log_beta = raw.Sub(raw.AddV2(raw.Lgamma(a), raw.Lgamma(b)), raw.Lgamma(raw.AddV2(a, b)))
    return raw.Exp(raw.Sub(raw.AddV2(raw.Xlogy(raw.Sub(a, 1), x), raw.Xlog1py(raw.Sub(b, 1), raw.Neg(x))), log_beta))


@tabulated
def dawson(x: Any) -> Any:
    def asymptotic(x: Any) -> Any:
        inverse_square = raw.Square(raw.Reciprocal(x))
        return polynomial([0, -1 / 2, -3 / 4, -15 / 8, -105 / 16, -945 / 32, -10395 / 64], inverse_square)

    def closed(x: Any) -> Any:
        return raw.Sub(1, raw.Mul(raw.AddV2(x, x), raw.Dawsn(x)))

    return piecewise(x, raw.Greater(raw.Abs(x), 30), asymptotic, closed, 30)


@in_float64
def exponential_integral(x: Any) -> Any:
    """`exp(x) / x`, in which the exponential alone would overflow first."""
    x = raw.Minimum(x, 1000)
    half = raw.Exp(raw.Mul(x, 0.5))
    return raw.Mul(raw.Div(half, x), half)


def _half_turns(x: Any) -> Any:
    """`x**2 / 2`, less the whole turns that the even part of `x` makes."""
    rest = raw.TruncateMod(x, 2)
    return raw.Mul(rest, raw.Sub(x, raw.Mul(rest, 0.5)))


@in_float64
def fresnel_cos(x: Any) -> Any:
    return raw.Sin(raw.Mul(raw.Sub(0.5, _half_turns(x)), math.pi))


@in_float64
def fresnel_sin(x: Any) -> Any:
    return raw.Sin(raw.Mul(_half_turns(x), math.pi))


@in_float64
def spence(x: Any) -> Any:
    def near_one(x: Any) -> Any:
        return polynomial([-1 / k for k in range(1, 7)], raw.Sub(1, x))

    def closed(x: Any) -> Any:
        return raw.Div(raw.Log(raw.Minimum(x, _LARGEST)), raw.Sub(1, x))

    return piecewise(x, raw.Less(raw.Abs(raw.Sub(x, 1)), 1e-3), near_one, closed, 2)
