"""The gamma and zeta functions, at the arguments that SciPy treats differently, slowly or not at all."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from scipy import special

from opwright.kernels.shared.piecewise import patch_where

_SMALLEST = float(np.finfo(np.float64).tiny)
_FAR_POLE = -1e30
"""Every float below this is a pole. Clipping to it makes minus infinity one too, which in SciPy it is not."""
_GAMMA_OVERFLOWS = 171
_TERMS = 80


def log_gamma(x: Any) -> Any:
    # SciPy's real function overflows on subnormal numbers, and cancels near its zeros. Its complex one does neither.
    result = special.gammaln(np.maximum(x, _FAR_POLE))
    if x.itemsize == 8:
        is_awkward = (abs(x) < _SMALLEST) & (x != 0) | (abs(abs(x - 1.5) - 0.5) < 1e-3)
        result = patch_where(result, is_awkward, lambda x: special.loggamma(x + 0j).real, x)
    return result


def digamma(x: Any) -> Any:
    return patch_where(special.psi(x), x <= 0, _digamma_by_reflection, x)


def _digamma_by_reflection(x: Any) -> Any:
    """Use the reflection formula with the exact distance to the nearest pole, which SciPy rounds away."""
    x = x.astype(np.float64)
    offset = x - np.rint(x)
    return np.where(offset == 0, np.nan, special.psi(1 - x) - np.pi / np.tan(np.pi * offset))


def broadcast_as_float64(first: Any, second: Any) -> tuple[Any, ...]:
    return np.broadcast_arrays(np.asarray(first, np.float64), np.asarray(second, np.float64))


def zeta(s: Any, q: Any) -> Any:
    result = patch_where(special.zeta(s, abs(q)), s == np.inf, lambda s, q: q**-s, s, q)
    return patch_where(result, q <= 0, _zeta_by_reflection, s, q)


def _zeta_by_reflection(s: Any, q: Any) -> Any:
    """Sum the terms with a negative base as a difference of two series. SciPy adds them one at a time."""
    s, q = broadcast_as_float64(s, q)
    below, above, sign = np.ceil(q) - q, q - np.floor(q), np.where(s % 2 == 0, 1, -1)
    total = special.zeta(s, above) + sign * special.zeta(s, below) - sign * special.zeta(s, 1 - q)
    conditions = [s == 1, ~(s > 1) | (s % 1 != 0), above == 0]
    return np.select(conditions, [np.inf, np.nan, np.where(sign > 0, np.inf, np.nan)], total)


def polygamma(order: Any, x: Any) -> Any:
    order, x = np.asarray(order, np.float64), np.asarray(x, np.float64)
    s = order + 1
    series = zeta(s, x)  # This is NaN for a negative order.
    is_out_of_range = ((series < _SMALLEST) | (s > _GAMMA_OVERFLOWS)) & (x > 0) & (x < np.inf)
    magnitude = patch_where(special.gamma(s) * series, is_out_of_range, _gamma_times_zeta, s, x)
    sign = -np.power(-1.0, np.fmod(order, 2))  # This is NaN for a fractional order.
    return patch_where(sign * magnitude, order == 0, digamma, x)


def _gamma_times_zeta(s: Any, x: Any) -> Any:
    """Multiply by adding logarithms, for when either factor is out of range. `x**s * zeta(s, x)` never is."""
    summed = sum((1 + k / x) ** -s for k in range(_TERMS))
    euler_maclaurin, term = x / (s - 1) + 0.5, s / x
    for k, bernoulli in enumerate(special.bernoulli(14)[2::2], 1):
        euler_maclaurin += bernoulli / math.factorial(2 * k) * term
        term = term * ((s + 2 * k - 1) / x) * ((s + 2 * k) / x)
    return np.exp(special.gammaln(s) - s * np.log(x) + np.log(np.where(x < 2 * s, summed, euler_maclaurin)))
