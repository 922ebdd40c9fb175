"""The gamma and zeta functions, at the arguments that SciPy treats differently, slowly or not at all."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from scipy import special

from opwright.kernels.shared.constants import INFINITY, ONE, TWO, ZERO, Constant
from opwright.kernels.shared.masks import anywhere
from opwright.kernels.shared.piecewise import amended

_SMALLEST = float(np.finfo(np.float64).tiny)
_FAR_POLE = Constant(-1e30)
"""Every number below this is a pole too, though SciPy does not take minus infinity for one."""
_MINUS_ONE, _LEAST_NORMAL, _GAMMA_OVERFLOWS = map(Constant, (-1, _SMALLEST, 171))
_FLOAT64 = np.dtype(np.float64)
_TERMS = 80


def log_gamma(x: Any) -> Any:
    # SciPy's real function overflows on subnormal numbers, and cancels near its zeros. Its complex one does neither.
    result = special.gammaln(np.maximum(x, _FAR_POLE[x.dtype]))
    if x.itemsize == 8:
        is_awkward = (abs(x) < _SMALLEST) & (x != 0) | (abs(abs(x - 1.5) - 0.5) < 1e-3)
        result = amended(result, is_awkward, lambda x: special.loggamma(x + 0j).real, x)
    return result


def digamma(x: Any) -> Any:
    return amended(special.psi(x), x <= ZERO[x.dtype], _digamma_by_reflection, x)


def _digamma_by_reflection(x: Any) -> Any:
    """From the distance to the nearest pole, which SciPy rounds away on one side."""
    x = x.astype(np.float64)
    offset = x - np.rint(x)
    return np.where(offset == 0, np.nan, special.psi(1 - x) - np.pi / np.tan(np.pi * offset))


def doubles(first: Any, second: Any) -> tuple[Any, ...]:
    wide = np.asarray(first, _FLOAT64), np.asarray(second, _FLOAT64)
    return wide if first.shape == second.shape else np.broadcast_arrays(*wide)


def zeta(s: Any, q: Any) -> Any:
    result = amended(special.zeta(s, abs(q)), s == INFINITY[s.dtype], lambda s, q: q**-s, s, q)
    return amended(result, q <= ZERO[q.dtype], _zeta_by_reflection, s, q)


def _zeta_by_reflection(s: Any, q: Any) -> Any:
    """SciPy walks up from a negative `q` one term at a time. Here the negative terms are a difference of two sums."""
    s, q = doubles(s, q)
    below, above, sign = np.ceil(q) - q, q - np.floor(q), np.where(s % 2 == 0, 1, -1)
    total = special.zeta(s, above) + sign * special.zeta(s, below) - sign * special.zeta(s, 1 - q)
    conditions = [s == 1, ~(s > 1) | (s % 1 != 0), above == 0]
    return np.select(conditions, [np.inf, np.nan, np.where(sign > 0, np.inf, np.nan)], total)


def polygamma(order: Any, x: Any) -> Any:
    order, x, zero = np.asarray(order, _FLOAT64), np.asarray(x, _FLOAT64), ZERO[_FLOAT64]
    s = order + ONE[_FLOAT64]
    total = zeta(s, x)  # which is NaN for a negative order
    magnitude = special.gamma(s) * total
    out_of_range = (total < _LEAST_NORMAL[_FLOAT64]) | (s > _GAMMA_OVERFLOWS[_FLOAT64])
    if anywhere(out_of_range):
        magnitude = amended(magnitude, out_of_range & (x > 0) & (x < np.inf), _gamma_times_zeta, s, x)
    sign = -(_MINUS_ONE[_FLOAT64] ** np.fmod(order, TWO[_FLOAT64]))  # NaN for a fractional order
    return amended(sign * magnitude, order == zero, digamma, x)


def _gamma_times_zeta(s: Any, x: Any) -> Any:
    """By logarithms, for when either factor is out of range. `x**s * zeta(s, x)` never is."""
    summed = sum((1 + k / x) ** -s for k in range(_TERMS))
    euler_maclaurin, term = x / (s - 1) + 0.5, s / x
    for k, bernoulli in enumerate(special.bernoulli(14)[2::2], 1):
        euler_maclaurin += bernoulli / math.factorial(2 * k) * term
        term = term * ((s + 2 * k - 1) / x) * ((s + 2 * k) / x)
    return np.exp(special.gammaln(s) - s * np.log(x) + np.log(np.where(x < 2 * s, summed, euler_maclaurin)))
