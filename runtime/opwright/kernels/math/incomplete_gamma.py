"""The regularized incomplete gamma function `P(a, x)`: its domain, and its derivative by the shape `a`."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np
from scipy import special

from opwright.kernels.math.gamma import broadcast_as_float64
from opwright.kernels.shared.piecewise import patch_where

_NEGLIGIBLE = 40.0
"""`exp(-_NEGLIGIBLE)` is below float64's precision."""
_MOST_TERMS = 80
_LAST_TERM = 1e-18
"""A series ends once its terms are this small beside their sum."""


def require_positive(x: Any) -> Any:
    """Replace each element that is not positive by NaN."""
    return np.where(x > 0, x, np.nan)


def igamma_by_shape(a: Any, x: Any) -> Any:
    """Differentiate `P(a, x)` by `a`, at a cost that does not grow with either argument."""
    a, x = broadcast_as_float64(a, x)
    result = np.where((a > 0) & (x >= 0), 0.0, np.nan)
    inside = (np.minimum(a, x) > 0) & (np.maximum(a, x) < np.inf)
    is_small = x <= a.clip(1, _NEGLIGIBLE)
    result = patch_where(result, inside & is_small, _differentiate_series, a, x)
    return patch_where(result, inside & ~is_small, _differentiate_by_quadrature, a, x)


def _differentiate_series(a: Any, x: Any) -> Any:
    """`P` is the sum of `x**(a + k) * exp(-x) / gamma(a + k + 1)`, which is differentiated term by term."""
    log_x, above = np.log(x), a + 1
    term, slope = np.exp(a * log_x - x - special.gammaln(above)), log_x - special.psi(above)
    total = term * slope
    for k in range(1, _MOST_TERMS):
        inverse = np.reciprocal(a + k)
        term *= x * inverse
        slope -= inverse
        total += term * slope
        if k % 8 == 0 and (term <= _LAST_TERM * abs(total)).all():
            break
    return total


def _differentiate_by_quadrature(a: Any, x: Any) -> Any:
    """Integrate the density's derivative over the tail in which it keeps its sign, in terms of `u = log(t / x)`."""
    offset = np.log(x) - special.psi(a)
    # The integrand falls like exp(a*u - x*expm1(u)). Newton's method finds where that becomes negligible.
    gap, twice = a - x, 2 * _NEGLIGIBLE
    end = np.where(offset > 0, twice, -twice) / (abs(gap) + np.hypot(gap, np.sqrt(twice) * np.sqrt(x)))
    for _ in range(6):
        growth = np.expm1(end)
        end -= (_log_decay(gap, x, end, growth) + _NEGLIGIBLE) / (gap - x * growth)
    total = np.zeros(x.shape)
    for node, weight in zip(*_make_quadrature_rule(), strict=True):
        u = node * end
        total += weight * (u + offset) * np.exp(_log_decay(gap, x, u, np.expm1(u)))
    return -total * end * _density_of_log(a, x)


def _log_decay(gap: Any, x: Any, u: Any, growth: Any) -> Any:
    """Return the logarithm of the integrand's decay at `u`, where `gap` is `a - x` and `growth` is `expm1(u)`."""
    return gap * u - x * (growth - u)


@functools.cache
def _make_quadrature_rule() -> tuple[Any, Any]:
    """Return the nodes and weights of Gauss-Legendre quadrature from 0 to 1."""
    nodes, weights = np.polynomial.legendre.leggauss(32)
    return (nodes + 1) / 2, weights / 2


def _density_of_log(a: Any, x: Any) -> Any:
    """Compute `x**a * exp(-x) / gamma(a)`, the density of the logarithm of a gamma variable."""
    return np.exp(patch_where(a * np.log(x) - x - special.gammaln(a), a > 100, _log_density_by_stirling, a, x))


def _log_density_by_stirling(a: Any, x: Any) -> Any:
    """Take the logarithm of that density for large `a` by Stirling's series, with the large terms cancelled."""
    excess, inverse = (x - a) / a, 1 / a
    correction = inverse * (1 / 12 - inverse**2 * (1 / 360 - inverse**2 / 1260))
    return a * (np.log1p(excess) - excess) + np.log(a / (2 * np.pi)) / 2 - correction
