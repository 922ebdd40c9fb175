"""The regularized incomplete gamma function: its upper tail, and its derivative by the shape."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np
from scipy import special

from opwright.kernels.math.gamma import doubles
from opwright.kernels.math.selection import where
from opwright.kernels.shared.constants import INFINITY, NAN, ONE, ZERO, Constant
from opwright.kernels.shared.masks import all_above, everywhere
from opwright.kernels.shared.piecewise import amended

_ZERO, _ONE, _LAST_TERM = np.array(0.0), np.array(1.0), np.array(1e-18)
"""NumPy takes an array sooner than a Python number."""
_NEGLIGIBLE = np.array(40.0)
"""`exp(-_NEGLIGIBLE)` is below float64's precision."""
_COUNTS = [np.array(k, np.float64) for k in range(1, 80)]
"""For the terms of a series."""
_LOSES_DIGITS, _SUITS_STIRLING = Constant(0.1), np.array(100.0)
_NODES_AT_A_TIME = 2**13


def positive(x: Any) -> Any:
    return x if all_above(x, 0) else where(x > ZERO[x.dtype], x, NAN[x.dtype])


def upper_tail(a: Any, x: Any) -> Any:
    """SciPy's own is up to thirty times as slow as the lower tail, so it is kept for where subtracting loses digits."""
    tail = ONE[x.dtype] - special.gammainc(a, x)
    return amended(tail, tail < _LOSES_DIGITS[x.dtype], special.gammaincc, a, x)


def igamma_by_shape(a: Any, x: Any) -> Any:
    """The derivative of `P(a, x)` by `a`, at a cost that does not grow with either."""
    a, x = doubles(a, x)
    result = np.where((a > _ZERO) & (x >= _ZERO), _ZERO, NAN[a.dtype])
    inside = (np.minimum(a, x) > _ZERO) & (np.maximum(a, x) < INFINITY[a.dtype])
    is_small = x <= a.clip(_ONE, _NEGLIGIBLE)
    result = amended(result, inside & is_small, _by_series, a, x)
    return amended(result, inside & ~is_small, _by_quadrature, a, x)


def _by_series(a: Any, x: Any) -> Any:
    """`P` is the sum of `x**(a + k) * exp(-x) / gamma(a + k + 1)`, which is differentiated term by term."""
    log_x, above = np.log(x), a + _ONE
    term, slope = np.exp(a * log_x - x - special.gammaln(above)), log_x - special.psi(above)
    total = term * slope
    for k, count in enumerate(_COUNTS, 1):
        inverse = np.reciprocal(a + count)
        term *= x * inverse
        slope -= inverse
        total += term * slope
        if k % 8 == 0 and everywhere(term <= _LAST_TERM * abs(total)):
            break
    return total


def _by_quadrature(a: Any, x: Any) -> Any:
    """Integrates the density's derivative over the tail in which it keeps its sign, in terms of `u = log(t / x)`."""
    offset = np.log(x) - special.psi(a)
    # The integrand falls like exp(a*u - x*expm1(u)). Newton's method finds where that becomes negligible.
    gap, twice = a - x, _NEGLIGIBLE + _NEGLIGIBLE
    end = np.where(offset > _ZERO, twice, -twice) / (abs(gap) + np.hypot(gap, np.sqrt(twice) * np.sqrt(x)))
    for _ in range(6):
        growth = np.expm1(end)
        end -= (_log_decay(gap, x, end, growth) + _NEGLIGIBLE) / (gap - x * growth)
    total = np.zeros(x.shape)
    (nodes, weights), step = _gauss_legendre(), max(_NODES_AT_A_TIME // x.size, 1)
    for start in range(0, len(nodes), step):
        u = nodes[start : start + step] * end
        for term in weights[start : start + step] * (u + offset) * np.exp(_log_decay(gap, x, u, np.expm1(u))):
            total += term
    return -total * end * _density_of_log(a, x)


def _log_decay(gap: Any, x: Any, u: Any, growth: Any) -> Any:
    """`gap` is `a - x`, and `growth` is `expm1(u)`."""
    return gap * u - x * (growth - u)


@functools.cache
def _gauss_legendre() -> tuple[Any, Any]:
    nodes, weights = np.polynomial.legendre.leggauss(32)
    return (nodes[:, None] + 1) / 2, weights[:, None] / 2


def _density_of_log(a: Any, x: Any) -> Any:
    """`x**a * exp(-x) / gamma(a)`."""
    return np.exp(amended(a * np.log(x) - x - special.gammaln(a), a > _SUITS_STIRLING, _by_stirling, a, x))


def _by_stirling(a: Any, x: Any) -> Any:
    """The logarithm of that density for large `a`, with the large terms cancelled beforehand."""
    excess, inverse = (x - a) / a, 1 / a
    correction = inverse * (1 / 12 - inverse**2 * (1 / 360 - inverse**2 / 1260))
    return a * (np.log1p(excess) - excess) + np.log(a / (2 * np.pi)) / 2 - correction
