"""The multivariate normal, Student, Dirichlet and multinomial distributions."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import stats

from opwright.arrays.numpy.promotion import as_type, strip_derivatives
from opwright.arrays.scipy import bare_special as special
from opwright.arrays.scipy.checks import as_double, require, require_finite
from opwright.arrays.scipy.stats.objects import offer_multivariate
from opwright.core.errors import OpValueError
from opwright_ops import raw

_LOG_TAU = math.log(2 * math.pi)
_RANK_TOLERANCE = 1e6 * np.finfo(np.float64).eps
"""SciPy takes an eigenvalue of a covariance for zero if it is at most this share of the largest."""


def _read_mean_and_covariance(mean: Any, cov: Any) -> tuple[Any, Any]:
    cov = as_double(cov.covariance if isinstance(cov, stats.Covariance) else 1 if cov is None else cov)
    mean = np.zeros(cov.shape[0] if cov.ndim > 1 else 1) if mean is None else as_double(mean)
    size = mean.size
    if size == 1:
        return mean.reshape(1), require_finite(cov.reshape(1, 1))
    if mean.ndim != 1:
        raise OpValueError(f"the mean must be a vector, got shape {mean.shape}")
    matrix = cov * np.eye(size) if cov.ndim == 0 else np.diag(cov) if cov.ndim == 1 else cov
    if matrix.shape != (size, size):
        raise OpValueError(f"a covariance of shape {cov.shape} does not fit a mean of length {size}")
    return mean, require_finite(matrix)


def _subtract_mean(x: Any, mean: Any) -> Any:
    x = as_double(x)
    return (x[:, None] if x.ndim == 1 and mean.size == 1 else x) - mean


def _measure(deviations: Any, cov: Any) -> tuple[Any, Any]:
    """The squared Mahalanobis lengths of the deviations, and the logarithm of the covariance's determinant."""
    factor = raw.CholeskyFactor(cov, lower=True)
    whitened = raw.MatrixTriangularSolve(factor, deviations.reshape(-1, cov.shape[0]).T)
    return np.sum(np.square(whitened), 0).reshape(deviations.shape[:-1]), 2 * np.sum(np.log(np.diagonal(factor)))


def _measure_singular(cov: Any) -> tuple[Any, Any, Any]:
    """The rank, the logarithm of the product of the eigenvalues that are not zero, and the tolerance for zero."""
    values = np.linalg.eigvalsh(cov)
    tolerance = _RANK_TOLERANCE * np.max(np.abs(strip_derivatives(values)))
    values = require(values, values >= -tolerance, "the covariance must be positive semidefinite")
    is_kept = values > tolerance
    return np.sum(is_kept), np.sum(np.log(np.where(is_kept, values, 1))), tolerance


def _compute_normal_log_density(x: Any, mean: Any = None, cov: Any = 1, allow_singular: bool = False) -> Any:
    mean, cov = _read_mean_and_covariance(mean, cov)
    deviations = _subtract_mean(x, mean)
    if not allow_singular:
        distances, log_determinant = _measure(deviations, cov)
        return np.squeeze(-0.5 * (distances + (log_determinant + mean.size * _LOG_TAU)))
    rank, log_determinant, tolerance = _measure_singular(cov)
    cov = np.tril(cov) + np.tril(cov, -1).T
    weighted = deviations @ np.linalg.pinv(cov, _RANK_TOLERANCE)
    is_outside = (rank < mean.size) & (np.linalg.norm(deviations - weighted @ cov, axis=-1) >= 1e3 * tolerance)
    result = -0.5 * (np.sum(weighted * deviations, -1) + log_determinant + rank * _LOG_TAU)
    return np.squeeze(np.where(is_outside, -np.inf, result))


def _compute_normal_entropy(mean: Any = None, cov: Any = 1) -> Any:
    if np.ndim(cov) == np.ndim(mean) == 1 and len(mean) > 1:  # SciPy counts the variances, and ignores the mean.
        mean = np.zeros(len(cov))
    mean, cov = _read_mean_and_covariance(mean, cov)
    rank, log_determinant, _ = _measure_singular(cov)
    return 0.5 * (rank * (_LOG_TAU + 1) + log_determinant)


def _compute_student_log_density(x: Any, loc: Any = None, shape: Any = 1, df: Any = 1) -> Any:
    (loc, shape), df = _read_mean_and_covariance(loc, shape), as_double(1 if df is None else df)
    distances, log_determinant = _measure(_subtract_mean(x, loc), shape)
    is_normal = np.isinf(df)
    df, half = np.where(is_normal, 1, require(df, df > 0, "`df` must be greater than zero")), loc.size / 2
    constant = special.gammaln(df / 2 + half) - special.gammaln(df / 2) - half * np.log(df * math.pi)
    result = np.where(
        is_normal, -distances / 2 - half * _LOG_TAU, constant - (df / 2 + half) * np.log1p(distances / df)
    )
    return np.squeeze(result - log_determinant / 2)


def _read_concentrations(alpha: Any) -> Any:
    alpha = as_double(alpha)
    if alpha.ndim != 1:
        raise OpValueError(f"`alpha` must be a vector, got shape {alpha.shape}")
    return require(alpha, ~(alpha <= 0), "every element of `alpha` must be greater than 0")


def _compute_log_beta(alpha: Any) -> Any:
    return np.sum(special.gammaln(alpha)) - special.gammaln(np.sum(alpha))


def _compute_dirichlet_log_density(x: Any, alpha: Any) -> Any:
    x, alpha = as_double(x), _read_concentrations(alpha)
    if x.ndim not in (1, 2) or x.shape[0] not in (alpha.size, alpha.size - 1):
        raise OpValueError(f"`x` needs {alpha.size} or {alpha.size - 1} entries along its first axis, got {x.shape}")
    points = (x if x.shape[0] == alpha.size else np.concatenate([x, 1 - np.sum(x, 0, keepdims=True)])).T
    plain = strip_derivatives(points)
    is_off = (plain < 0) | (plain > 1) | (np.abs(np.sum(plain, -1, keepdims=True) - 1) > 1e-9)
    points = require(points, ~is_off, "the entries of `x` must lie between 0 and 1, and add up to 1")
    points = require(points, ~((plain == 0) & (alpha < 1)), "an entry of `x` must be positive if its alpha is below 1")
    return np.squeeze(np.sum(special.xlogy(alpha - 1, points), -1) - _compute_log_beta(alpha))


def _compute_dirichlet_entropy(alpha: Any) -> Any:
    alpha = _read_concentrations(alpha)
    return _compute_log_beta(alpha) + np.sum((alpha - 1) * (special.digamma(np.sum(alpha)) - special.digamma(alpha)))


def _compute_dirichlet_mean(alpha: Any) -> Any:
    alpha = _read_concentrations(alpha)
    return np.squeeze(alpha / np.sum(alpha))


def _compute_dirichlet_variance(alpha: Any) -> Any:
    mean = _compute_dirichlet_mean(alpha)
    return mean * (1 - mean) / (np.sum(as_double(alpha)) + 1)


def _compute_multinomial_log_mass(x: Any, n: Any, p: Any) -> Any:
    """As in SciPy, the last probability is replaced by what the others leave, unless the row adds up to one."""
    x, n, p = strip_derivatives(as_double(x)), as_type(n, np.int64), as_double(p)
    if not x.ndim or x.shape[-1:] != p.shape[-1:]:
        raise OpValueError(f"the last axes of `x` and `p` must be equally long, got shapes {x.shape} and {p.shape}")
    is_normalized = np.abs(1 - np.sum(p, -1, keepdims=True)) <= 10 * np.finfo(np.float64).eps
    rest = 1 - np.sum(p[..., :-1], -1, keepdims=True)
    p = np.concatenate([p[..., :-1], rest + strip_derivatives(np.where(is_normalized, p[..., -1:] - rest, 0))], -1)
    result = special.gammaln(n + 1) + np.sum(special.xlogy(x, p) - special.gammaln(x + 1), -1)
    is_possible = np.all((x >= 0) & (np.floor(x) == x), -1) & (np.sum(x, -1) == n)
    return np.where(is_possible, result, -np.inf) * np.where((n < 0) | np.any((p < 0) | (p > 1), -1), np.nan, 1)


def _pair_with_density(name: str, log_density: Callable[..., Any]) -> dict[str, Callable[..., Any]]:
    return {f"log{name}": log_density, name: lambda *args, **kwargs: np.exp(log_density(*args, **kwargs))}


offer_multivariate(
    "multivariate_normal", _pair_with_density("pdf", _compute_normal_log_density) | {"entropy": _compute_normal_entropy}
)
offer_multivariate("multivariate_t", _pair_with_density("pdf", _compute_student_log_density))
offer_multivariate(
    "dirichlet",
    _pair_with_density("pdf", _compute_dirichlet_log_density)
    | {"entropy": _compute_dirichlet_entropy, "mean": _compute_dirichlet_mean, "var": _compute_dirichlet_variance},
)
offer_multivariate("multinomial", _pair_with_density("pmf", _compute_multinomial_log_mass))
