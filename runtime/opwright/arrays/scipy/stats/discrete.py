"""The discrete distributions, at location 0. A count has no derivative."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.arrays.scipy import bare_special as special
from opwright.arrays.scipy.stats.univariate import Distribution, offer


def _is_probability(p: Any) -> Any:
    return (p >= 0) & (p <= 1)


def _is_count(n: Any) -> Any:
    return (n >= 0) & (np.floor(n) == n)


def _scale_logarithms(successes: Any, failures: Any, p: Any) -> Any:
    return special.xlogy(successes, p) + special.xlog1py(failures, -p)


def _count_orders(successes: Any, failures: Any) -> Any:
    """The logarithm of the number of orders in which these outcomes can come."""
    return -np.log1p(successes + failures) - special.betaln(successes + 1, failures + 1)


_DISTRIBUTIONS: dict[str, dict[str, Any]] = {
    "bernoulli": {
        "log_density": lambda k, p: _scale_logarithms(k, 1 - k, p),
        "support": lambda p: (0.0, 1.0),
        "is_valid": _is_probability,
        "cdf": lambda k, p: 1 - p + k,  # The only point that is short of the end is 0.
        "sf": lambda k, p: p - k,
        "mean": lambda p: p,
        "var": lambda p: p * (1 - p),
        "entropy": lambda p: special.entr(p) + special.entr(1 - p),
    },
    "binom": {
        "log_density": lambda k, n, p: _count_orders(k, n - k) + _scale_logarithms(k, n - k, p),
        "support": lambda n, p: (0.0, n),
        "is_valid": lambda n, p: _is_count(n) & _is_probability(p),
        "cdf": lambda k, n, p: special.betaincc(k + 1, np.maximum(n - k, 1), p),
        "sf": lambda k, n, p: special.betainc(k + 1, np.maximum(n - k, 1), p),
        "mean": lambda n, p: n * p,
        "var": lambda n, p: n * p * (1 - p),
    },
    "betabinom": {
        "log_density": lambda k, n, a, b: (
            _count_orders(k, n - k) + special.betaln(k + a, n - k + b) - special.betaln(a, b)
        ),
        "support": lambda n, a, b: (0.0, n),
        "is_valid": lambda n, a, b: _is_count(n) & (a > 0) & (b > 0),
    },
    "poisson": {
        "log_density": lambda k, mu: special.xlogy(k, mu) - special.gammaln(k + 1) - mu,
        "support": lambda mu: (0.0, np.inf),
        "is_valid": lambda mu: mu >= 0,
        "cdf": lambda k, mu: special.gammaincc(k + 1, mu),
        "sf": lambda k, mu: special.gammainc(k + 1, mu),
        "mean": lambda mu: mu,
        "var": lambda mu: mu,
    },
    "nbinom": {
        "log_density": lambda k, n, p: _scale_logarithms(n, k, p) - np.log(n + k) - special.betaln(n, k + 1),
        "support": lambda n, p: (0.0, np.inf),
        "is_valid": lambda n, p: (n > 0) & (p > 0) & (p <= 1),
        "cdf": lambda k, n, p: special.betainc(n, k + 1, p),
        "sf": lambda k, n, p: special.betaincc(n, k + 1, p),
        "mean": lambda n, p: n * (1 - p) / p,
        "var": lambda n, p: n * (1 - p) / p**2,
    },
    "geom": {
        "log_density": lambda k, p: np.log(p) + special.xlog1py(k - 1, -p),
        "support": lambda p: (1.0, np.inf),
        "is_valid": lambda p: (p > 0) & (p <= 1),
        "cdf": lambda k, p: -np.expm1(k * np.log1p(-p)),
        "sf": lambda k, p: np.exp(k * np.log1p(-p)),
        "log_sf": lambda k, p: k * np.log1p(-p),
        "mean": lambda p: 1 / p,
        "var": lambda p: (1 - p) / p**2,
    },
}
for _name, _formulas in _DISTRIBUTIONS.items():
    offer(_name, Distribution(is_discrete=True, **_formulas))
