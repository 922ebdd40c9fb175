"""The continuous distributions, at location 0 and scale 1."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from opwright.arrays.scipy import bare_special as special
from opwright.arrays.scipy.stats.univariate import Distribution, Formula, offer
from opwright.rules.special.gamma import student_log_density

_LOG_ROOT_TAU = math.log(2 * math.pi) / 2
_ROOT_2 = math.sqrt(2)


def _get_half_line(*_: Any) -> tuple[float, float]:
    return 0.0, np.inf


def _get_unit_interval(*_: Any) -> tuple[float, float]:
    return 0.0, 1.0


def _make_symmetric(*, cdf: Formula, ppf: Formula, log_cdf: Formula | None = None, **formulas: Any) -> Distribution:
    """A distribution whose upper tail is the mirror image of its lower one."""
    return Distribution(
        cdf=cdf,
        sf=lambda x, *shapes: cdf(-x, *shapes),
        log_cdf=log_cdf,
        log_sf=log_cdf and (lambda x, *shapes: log_cdf(-x, *shapes)),
        ppf=ppf,
        isf=lambda q, *shapes: -ppf(q, *shapes),
        **formulas,
    )


def _make_from_hazard(
    hazard: Formula, inverse: Formula, support: Formula = _get_half_line, **formulas: Any
) -> Distribution:
    """A distribution given by its cumulative hazard, which is `-log(sf)`, and the inverse of that."""
    return Distribution(
        cdf=lambda x, *shapes: -np.expm1(-hazard(x, *shapes)),
        sf=lambda x, *shapes: np.exp(-hazard(x, *shapes)),
        log_sf=lambda x, *shapes: -hazard(x, *shapes),
        ppf=lambda q, *shapes: inverse(-np.log1p(-q), *shapes),
        isf=lambda q, *shapes: inverse(-np.log(q), *shapes),
        support=support,
        **formulas,
    )


def _compute_gamma_log_density(x: Any, a: Any) -> Any:
    return special.xlogy(a - 1, x) - x - special.gammaln(a)


def _compute_gamma_entropy(a: Any) -> Any:
    return a + special.gammaln(a) + (1 - a) * special.digamma(a)


def _compute_laplace_cdf(x: Any) -> Any:
    tail = np.exp(np.where(x > 0, -x, x)) / 2  # Unlike `abs`, this keeps the slope at zero.
    return np.where(x > 0, 1 - tail, tail)


def _compute_log_normal_mass(a: Any, b: Any) -> Any:
    """The logarithm of the standard normal probability between `a` and `b`, from the tail that keeps its digits."""

    def log_cdf(x: Any) -> Any:
        return np.where(np.isinf(x), np.minimum(x, 0), special.log_ndtr(np.where(np.isinf(x), 0, x)))

    is_high = a > 0
    low, high = log_cdf(np.where(is_high, -b, a)), log_cdf(np.where(is_high, -a, b))
    return high + np.log1p(-np.exp(low - high))


_DISTRIBUTIONS = {
    "norm": _make_symmetric(
        log_density=lambda x: -0.5 * np.square(x) - _LOG_ROOT_TAU,
        cdf=special.ndtr,
        log_cdf=special.log_ndtr,
        ppf=special.ndtri,
        mean=lambda: 0.0,
        var=lambda: 1.0,
        entropy=lambda: _LOG_ROOT_TAU + 0.5,
    ),
    "t": _make_symmetric(
        log_density=lambda x, df: student_log_density(df, x),
        cdf=lambda x, df: special.stdtr(df, x),
        ppf=lambda q, df: special.stdtrit(df, q),
    ),
    "cauchy": _make_symmetric(
        log_density=lambda x: -np.log1p(x * x) - math.log(math.pi),
        cdf=lambda x: np.arctan2(1, -x) / math.pi,
        ppf=lambda q: -1 / np.tan(math.pi * q),
        entropy=lambda: math.log(4 * math.pi),
    ),
    "laplace": _make_symmetric(
        log_density=lambda x: -np.abs(x) - math.log(2),
        cdf=_compute_laplace_cdf,
        ppf=lambda q: np.where(q > 0.5, -np.log(2 - 2 * q), np.log(2 * q)),
        mean=lambda: 0.0,
        var=lambda: 2.0,
        entropy=lambda: 1 + math.log(2),
    ),
    "logistic": _make_symmetric(
        log_density=lambda x: special.log_expit(x) + special.log_expit(-x),
        cdf=special.expit,
        log_cdf=special.log_expit,
        ppf=special.logit,
        mean=lambda: 0.0,
        var=lambda: math.pi**2 / 3,
        entropy=lambda: 2.0,
    ),
    "expon": _make_from_hazard(
        lambda x: x,
        lambda h: h,
        log_density=lambda x: -x,
        mean=lambda: 1.0,
        var=lambda: 1.0,
        entropy=lambda: 1.0,
    ),
    "weibull_min": _make_from_hazard(
        lambda x, c: x**c,
        lambda h, c: h ** (1 / c),
        log_density=lambda x, c: np.log(c) + special.xlogy(c - 1, x) - x**c,
        mean=lambda c: special.gamma(1 + 1 / c),
        var=lambda c: special.gamma(1 + 2 / c) - special.gamma(1 + 1 / c) ** 2,
    ),
    "rayleigh": _make_from_hazard(
        lambda x: x * x / 2,
        lambda h: np.sqrt(2 * h),
        log_density=lambda x: np.log(x) - x * x / 2,
        is_open=True,
        mean=lambda: math.sqrt(math.pi / 2),
        var=lambda: 2 - math.pi / 2,
    ),
    "pareto": _make_from_hazard(
        lambda x, b: b * np.log(x),
        lambda h, b: np.exp(h / b),
        log_density=lambda x, b: np.log(b) - (b + 1) * np.log(x),
        support=lambda b: (1.0, np.inf),
    ),
    "gompertz": _make_from_hazard(
        lambda x, c: c * np.expm1(x),
        lambda h, c: np.log1p(h / c),
        log_density=lambda x, c: np.log(c) + x - c * np.expm1(x),
    ),
    "fisk": _make_from_hazard(
        lambda x, c: special.softplus(c * np.log(x)),
        lambda h, c: np.expm1(h) ** (1 / c),
        log_density=lambda x, c: np.log(c) + special.xlogy(c - 1, x) - 2 * np.log1p(x**c),
    ),
    "loguniform": Distribution(
        log_density=lambda x, a, b: -np.log(x * np.log(b / a)),
        support=lambda a, b: (a, b),
        is_valid=lambda a, b: (a > 0) & (a < b),
        cdf=lambda x, a, b: np.log(x / a) / np.log(b / a),
        sf=lambda x, a, b: np.log(b / x) / np.log(b / a),
        ppf=lambda q, a, b: a * (b / a) ** q,
        isf=lambda q, a, b: b * (a / b) ** q,
    ),
    "uniform": Distribution(
        log_density=np.zeros_like,
        support=_get_unit_interval,
        cdf=lambda x: x,
        sf=lambda x: 1 - x,
        ppf=lambda q: q,
        isf=lambda q: 1 - q,
        mean=lambda: 0.5,
        var=lambda: 1 / 12,
        entropy=lambda: 0.0,
    ),
    "lognorm": Distribution(
        log_density=lambda x, s: -0.5 * np.square(np.log(x) / s) - np.log(s * x) - _LOG_ROOT_TAU,
        support=_get_half_line,
        is_open=True,
        cdf=lambda x, s: special.ndtr(np.log(x) / s),
        sf=lambda x, s: special.ndtr(-np.log(x) / s),
        log_cdf=lambda x, s: special.log_ndtr(np.log(x) / s),
        log_sf=lambda x, s: special.log_ndtr(-np.log(x) / s),
        ppf=lambda q, s: np.exp(s * special.ndtri(q)),
        isf=lambda q, s: np.exp(-s * special.ndtri(q)),
        mean=lambda s: np.exp(s * s / 2),
        var=lambda s: np.exp(s * s) * np.expm1(s * s),
        entropy=lambda s: np.log(s) + _LOG_ROOT_TAU + 0.5,
    ),
    "halfnorm": Distribution(
        log_density=lambda x: math.log(2) - _LOG_ROOT_TAU - x * x / 2,
        support=_get_half_line,
        cdf=lambda x: special.erf(x / _ROOT_2),
        sf=lambda x: special.erfc(x / _ROOT_2),
        ppf=lambda q: _ROOT_2 * special.erfinv(q),
        isf=lambda q: _ROOT_2 * special.erfcinv(q),
        mean=lambda: math.sqrt(2 / math.pi),
        var=lambda: 1 - 2 / math.pi,
    ),
    "halfcauchy": Distribution(
        log_density=lambda x: math.log(2 / math.pi) - np.log1p(x * x),
        support=_get_half_line,
        cdf=lambda x: 2 / math.pi * np.arctan(x),
        sf=lambda x: 2 / math.pi * np.arctan2(1, x),
        ppf=lambda q: np.tan(math.pi / 2 * q),
        isf=lambda q: 1 / np.tan(math.pi / 2 * q),
    ),
    "truncnorm": Distribution(
        log_density=lambda x, a, b: -x * x / 2 - _LOG_ROOT_TAU - _compute_log_normal_mass(a, b),
        support=lambda a, b: (a, b),
        is_valid=lambda a, b: a < b,
        cdf=lambda x, a, b: np.exp(_compute_log_normal_mass(a, x) - _compute_log_normal_mass(a, b)),
        sf=lambda x, a, b: np.exp(_compute_log_normal_mass(x, b) - _compute_log_normal_mass(a, b)),
    ),
    "skewnorm": Distribution(
        log_density=lambda x, a: math.log(2) - _LOG_ROOT_TAU - x * x / 2 + special.log_ndtr(a * x),
        is_valid=np.isfinite,
    ),
    "gumbel_r": Distribution(
        log_density=lambda x: -x - np.exp(-x),
        cdf=lambda x: np.exp(-np.exp(-x)),
        sf=lambda x: -np.expm1(-np.exp(-x)),
        log_cdf=lambda x: -np.exp(-x),
        ppf=lambda q: -np.log(-np.log(q)),
        isf=lambda q: -np.log(-np.log1p(-q)),
        mean=lambda: np.euler_gamma,
        var=lambda: math.pi**2 / 6,
    ),
    "gamma": Distribution(
        log_density=_compute_gamma_log_density,
        support=_get_half_line,
        cdf=lambda x, a: special.gammainc(a, x),
        sf=lambda x, a: special.gammaincc(a, x),
        ppf=lambda q, a: special.gammaincinv(a, q),
        isf=lambda q, a: special.gammainccinv(a, q),
        mean=lambda a: a,
        var=lambda a: a,
        entropy=_compute_gamma_entropy,
    ),
    "chi2": Distribution(
        log_density=lambda x, df: _compute_gamma_log_density(x / 2, df / 2) - math.log(2),
        support=_get_half_line,
        cdf=lambda x, df: special.gammainc(df / 2, x / 2),
        sf=lambda x, df: special.gammaincc(df / 2, x / 2),
        ppf=lambda q, df: 2 * special.gammaincinv(df / 2, q),
        isf=lambda q, df: 2 * special.gammainccinv(df / 2, q),
        mean=lambda df: df,
        var=lambda df: 2 * df,
        entropy=lambda df: _compute_gamma_entropy(df / 2) + math.log(2),
    ),
    "invgamma": Distribution(
        log_density=lambda x, a: -(a + 1) * np.log(x) - 1 / x - special.gammaln(a),
        support=_get_half_line,
        is_open=True,
        cdf=lambda x, a: special.gammaincc(a, 1 / x),
        sf=lambda x, a: special.gammainc(a, 1 / x),
        ppf=lambda q, a: 1 / special.gammainccinv(a, q),
        isf=lambda q, a: 1 / special.gammaincinv(a, q),
    ),
    "beta": Distribution(
        log_density=lambda x, a, b: special.xlogy(a - 1, x) + special.xlog1py(b - 1, -x) - special.betaln(a, b),
        support=_get_unit_interval,
        cdf=lambda x, a, b: special.betainc(a, b, x),
        sf=lambda x, a, b: special.betaincc(a, b, x),
        ppf=lambda q, a, b: special.betaincinv(a, b, q),
        isf=lambda q, a, b: 1 - special.betaincinv(b, a, q),
        mean=lambda a, b: a / (a + b),
        var=lambda a, b: a * b / ((a + b) ** 2 * (a + b + 1)),
    ),
    "f": Distribution(
        log_density=lambda x, m, n: (
            special.xlogy(m / 2 - 1, x)
            + m / 2 * np.log(m / n)
            - (m + n) / 2 * np.log1p(m / n * x)
            - special.betaln(m / 2, n / 2)
        ),
        support=_get_half_line,
        cdf=lambda x, m, n: special.betainc(m / 2, n / 2, m * x / (m * x + n)),
        sf=lambda x, m, n: special.betainc(n / 2, m / 2, n / (m * x + n)),
    ),
    "vonmises": Distribution(
        log_density=lambda x, kappa: kappa * special.cosm1(x) - np.log(2 * math.pi * special.i0e(kappa)),
        is_valid=lambda kappa: kappa >= 0,
    ),
}
for _name, _distribution in _DISTRIBUTIONS.items():
    offer(_name, _distribution)
