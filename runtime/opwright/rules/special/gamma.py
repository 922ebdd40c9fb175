"""Derivatives of the gamma and beta functions that TensorFlow lacks."""

from __future__ import annotations

import math
import sys
from typing import Any

import numpy as np

from opwright.rules.math import incomplete_gamma
from opwright.rules.shared.approximation import evaluate_piecewise, in_float64
from opwright.rules.shared.differences import differentiate
from opwright_ops import raw

# The inverses of the incomplete functions need the derivatives of TensorFlow's.
beta_density, gamma_density = incomplete_gamma.beta_density, incomplete_gamma.gamma_density
igamma_by_shape = incomplete_gamma.igamma_by_shape


@in_float64
def reciprocal_gamma_derivative(x: Any) -> Any:
    """Below one half, the reflection formula avoids multiplying a zero by a pole of the digamma function."""

    def reflect(x: Any) -> Any:
        return raw.Gamma(1 - x) * (np.cos(math.pi * x) - np.sin(math.pi * x) * raw.Digamma(1 - x) / math.pi)

    return evaluate_piecewise(x, x < 0.5, reflect, lambda x: -raw.ReciprocalGamma(x) * raw.Digamma(x), harmless=0.5)


def _choose_step(shape: Any, other: Any, log_share: Any) -> Any:
    """A step for one shape of the incomplete beta function, from how fast that shape changes the log density."""
    slope = np.maximum(log_share, math.log(sys.float_info.min)) - np.log(shape / (shape + other))
    return 0.05 / (np.abs(slope) + 1 / shape + np.sqrt(other / (shape * (shape + other))))


def _differentiate_lower_tail(a: Any, b: Any, x: Any, by_first: bool) -> Any:
    if by_first:
        return differentiate(lambda moved: raw.IncompleteBeta(moved, b, x), a, _choose_step(a, b, np.log(x)))
    return differentiate(lambda moved: raw.IncompleteBeta(a, moved, x), b, _choose_step(b, a, np.log1p(-x)))


def _differentiate_smaller_tail(a: Any, b: Any, x: Any, by_first: bool) -> Any:
    """Differences of values near one would lose their digits, so above the mean the other tail is used."""
    is_low = x < a / (a + b)
    with np.errstate(divide="ignore"):
        low, high = _differentiate_lower_tail(a, b, x, by_first), _differentiate_lower_tail(b, a, 1 - x, not by_first)
    return np.where(is_low, low, -high)


@in_float64
def incomplete_beta_by_first_shape(a: Any, b: Any, x: Any) -> Any:
    return _differentiate_smaller_tail(a, b, x, by_first=True)


@in_float64
def incomplete_beta_by_second_shape(a: Any, b: Any, x: Any) -> Any:
    return _differentiate_smaller_tail(a, b, x, by_first=False)


@in_float64
def student_log_density(df: Any, t: Any) -> Any:
    is_normal = np.isinf(df)
    df = np.where(is_normal, 1.0, df)
    finite = np.log(raw.Pochhammer(df / 2, 0.5)) - np.log(df * math.pi) / 2 - (df + 1) / 2 * np.log1p(t * t / df)
    return np.where(is_normal, -(t * t + math.log(2 * math.pi)) / 2, finite)


@in_float64
def student_cdf_by_freedom(df: Any, t: Any) -> Any:
    side = np.where(t > 0, -1.0, 1.0)  # The distribution is symmetric, and only its lower tail keeps all its digits.
    step = 0.04 * df / (1 + df * np.log1p(np.minimum(t * t, 1e300) / df))
    return side * differentiate(lambda moved: raw.StudentCdf(moved, side * t), df, step)
