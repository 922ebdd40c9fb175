"""The regularized incomplete gamma function: its upper tail, and its derivative by the shape."""

from __future__ import annotations

import functools
import math
from typing import Any

import numpy as np
from scipy import special

from opwright.kernels.amending import amended
from opwright.kernels.constants import NAN, ONE, ZERO
from opwright.kernels.gamma import doubles
from opwright.kernels.masks import everywhere
from opwright.kernels.selection import where

_NEGLIGIBLE = 40.0
"""`exp(-_NEGLIGIBLE)` is below float64's precision."""
_COUNTS = [np.array(k, np.float64) for k in range(1, 80)]
"""For the terms of a series. NumPy adds an array sooner than a Python number."""
_NODES_AT_A_TIME = 2**13


def positive(x: Any) -> Any:
    is_positive = x > ZERO[x.dtype]
    return x if everywhere(is_positive) else where(is_positive, x, NAN[x.dtype])


def upper_tail(a: Any, x: Any) -> Any:
    """SciPy's own is up to thirty times as slow as the lower tail, so it is kept for where subtracting loses digits."""
    tail = ONE[x.dtype] - special.gammainc(a, x)
    return amended(tail, tail < 0.1, special.gammaincc, a, x)


def igamma_by_shape(a: Any, x: Any) -> Any:
    """The derivative of `P(a, x)` by `a`, at a cost that does not grow with either."""
    a, x = doubles(a, x)
    result = np.where((a > 0) & (x >= 0), 0.0, np.nan)
    inside = (a > 0) & (x > 0) & (a < np.inf) & (x < np.inf)
    is_small = x <= a.clip(1, _NEGLIGIBLE)
    result = amended(result, inside & is_small, _by_series, a, x)
    return amended(result, inside & ~is_small, _by_quadrature, a, x)


def _by_series(a: Any, x: Any) -> Any:
    """`P` is the sum of `x**(a + k) * exp(-x) / gamma(a + k + 1)`, which is differentiated term by term."""
    log_x = np.log(x)
    term, slope = np.exp(a * log_x - x - special.gammaln(a + 1)), log_x - special.psi(a + 1)
    total = term * slope
    for k, count in enumerate(_COUNTS, 1):
        inverse = np.reciprocal(a + count)
        term *= x * inverse
        slope -= inverse
        total += term * slope
        if k % 8 == 0 and everywhere(term <= 1e-18 * abs(total)):
            break
    return total


def _by_quadrature(a: Any, x: Any) -> Any:
    """Integrates the density's derivative over the tail in which it keeps its sign, in terms of `u = log(t / x)`."""
    offset = np.log(x) - special.psi(a)
    side = np.where(offset > 0, 1, -1)
    # The integrand falls like exp(a*u - x*expm1(u)). Newton's method finds where that becomes negligible.
    rate = abs(a - x)
    end = side * 2 * _NEGLIGIBLE / (rate + np.hypot(rate, math.sqrt(2 * _NEGLIGIBLE) * np.sqrt(x)))
    for _ in range(6):
        end -= (_log_decay(a, x, end) + _NEGLIGIBLE) / (a - x - x * np.expm1(end))
    total = np.zeros_like(x)
    (nodes, weights), step = _gauss_legendre(), max(_NODES_AT_A_TIME // x.size, 1)
    for start in range(0, len(nodes), step):
        u = nodes[start : start + step, None] * end
        for term in weights[start : start + step, None] * (u + offset) * np.exp(_log_decay(a, x, u)):
            total += term
    return -total * end * _density_of_log(a, x)


def _log_decay(a: Any, x: Any, u: Any) -> Any:
    return (a - x) * u - x * (np.expm1(u) - u)


@functools.cache
def _gauss_legendre() -> tuple[Any, Any]:
    nodes, weights = np.polynomial.legendre.leggauss(32)
    return (nodes + 1) / 2, weights / 2


def _density_of_log(a: Any, x: Any) -> Any:
    """`x**a * exp(-x) / gamma(a)`. For large `a`, Stirling's series cancels the large logarithms beforehand."""
    excess, inverse = (x - a) / a, 1 / a
    correction = inverse * (1 / 12 - inverse**2 * (1 / 360 - inverse**2 / 1260))
    stirling = a * (np.log1p(excess) - excess) + np.log(a / (2 * np.pi)) / 2 - correction
    return np.exp(np.where(a > 100, stirling, a * np.log(x) - x - special.gammaln(a)))
