"""The gamma and zeta functions, at the arguments that SciPy treats differently, slowly or not at all."""

from __future__ import annotations

import functools
import math
from typing import Any

import numpy as np
from scipy import special

from opwright.kernels.amending import amended
from opwright.kernels.constants import INFINITY, NAN, ZERO
from opwright.kernels.selection import where

_SMALLEST = float(np.finfo(np.float64).tiny)
_NEGLIGIBLE = 40.0
"""`exp(-_NEGLIGIBLE)` is below float64's precision."""
_TERMS = 80
_NODES_AT_A_TIME = 2**13


def positive(x: Any) -> Any:
    return where(x > ZERO[x.dtype], x, NAN[x.dtype])


def log_gamma(x: Any) -> Any:
    # SciPy's real function overflows on subnormal numbers, and cancels near its zeros. Its complex one does neither.
    is_awkward = (abs(x) < _SMALLEST) & (x != 0) | (abs(abs(x - 1.5) - 0.5) < 1e-3) if x.itemsize == 8 else False
    result = amended(special.gammaln(x), is_awkward, lambda x: special.loggamma(x + 0j).real, x)
    return amended(result, x == -np.inf, abs, x)


def digamma(x: Any) -> Any:
    return amended(special.psi(x), x <= ZERO[x.dtype], _digamma_by_reflection, x)


def _digamma_by_reflection(x: Any) -> Any:
    """From the distance to the nearest pole, which SciPy rounds away on one side."""
    x = x.astype(np.float64)
    offset = x - np.rint(x)
    return np.where(offset == 0, np.nan, special.psi(1 - x) - np.pi / np.tan(np.pi * offset))


def _doubles(*arrays: Any) -> tuple[Any, ...]:
    return np.broadcast_arrays(*(np.asarray(array, np.float64) for array in arrays))


def zeta(s: Any, q: Any) -> Any:
    result = amended(special.zeta(s, abs(q)), s == INFINITY[s.dtype], lambda s, q: q**-s, s, q)
    return amended(result, q <= ZERO[q.dtype], _zeta_by_reflection, s, q)


def _zeta_by_reflection(s: Any, q: Any) -> Any:
    """SciPy walks up from a negative `q` one term at a time. Here the negative terms are a difference of two sums."""
    s, q = _doubles(s, q)
    below, above, sign = np.ceil(q) - q, q - np.floor(q), np.where(s % 2 == 0, 1, -1)
    total = special.zeta(s, above) + sign * special.zeta(s, below) - sign * special.zeta(s, 1 - q)
    conditions = [s == 1, ~(s > 1) | (s % 1 != 0), above == 0]
    return np.select(conditions, [np.inf, np.nan, np.where(sign > 0, np.inf, np.nan)], total)


def polygamma(order: Any, x: Any) -> Any:
    s, x = np.add(order, 1, dtype=np.float64), np.asarray(x, np.float64)
    total = zeta(s, x)
    out_of_range = ((total < _SMALLEST) | (s > 171)) & (x > 0) & (x < np.inf)
    magnitude = amended(special.gamma(s) * total, out_of_range, _gamma_times_zeta, s, x)
    parity = order % 2
    sign = np.where((order >= 0) & (parity % 1 == 0), 2 * parity - 1, np.nan)
    return amended(sign * magnitude, order == 0, digamma, x)


def _gamma_times_zeta(s: Any, x: Any) -> Any:
    """By logarithms, for when either factor is out of range. `x**s * zeta(s, x)` never is."""
    summed = sum((1 + k / x) ** -s for k in range(_TERMS))
    euler_maclaurin, term = x / (s - 1) + 0.5, s / x
    for k, bernoulli in enumerate(special.bernoulli(14)[2::2], 1):
        euler_maclaurin += bernoulli / math.factorial(2 * k) * term
        term = term * ((s + 2 * k - 1) / x) * ((s + 2 * k) / x)
    return np.exp(special.gammaln(s) - s * np.log(x) + np.log(np.where(x < 2 * s, summed, euler_maclaurin)))


def upper_tail(a: Any, x: Any) -> Any:
    """SciPy's own is up to thirty times as slow as the lower tail, so it is kept for where subtracting loses digits."""
    tail = 1 - special.gammainc(a, x)
    return amended(tail, tail < 0.1, special.gammaincc, a, x)


def igamma_by_shape(a: Any, x: Any) -> Any:
    """The derivative of `P(a, x)` by `a`, at a cost that does not grow with either."""
    a, x = _doubles(a, x)
    result = np.where((a > 0) & (x >= 0), 0.0, np.nan)
    inside = (a > 0) & (x > 0) & (a < np.inf) & (x < np.inf)
    is_small = x <= np.clip(a, 1, _NEGLIGIBLE)
    result = amended(result, inside & is_small, _by_series, a, x)
    return amended(result, inside & ~is_small, _by_quadrature, a, x)


def _by_series(a: Any, x: Any) -> Any:
    """`P` is the sum of `x**(a + k) * exp(-x) / gamma(a + k + 1)`, which is differentiated term by term."""
    log_x = np.log(x)
    term, slope = np.exp(a * log_x - x - special.gammaln(a + 1)), log_x - special.psi(a + 1)
    total = term * slope
    for k in range(1, _TERMS):
        inverse = 1 / (a + k)
        term *= x * inverse
        slope -= inverse
        total += term * slope
        if k % 8 == 0 and (term <= 1e-18 * abs(total)).all():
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
