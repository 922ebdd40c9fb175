"""The gamma and zeta functions, at the arguments that SciPy treats differently, slowly or not at all."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from scipy import special

from opwright.kernels.amending import amended
from opwright.kernels.constants import INFINITY, ZERO

_SMALLEST = float(np.finfo(np.float64).tiny)
_TERMS = 80


def log_gamma(x: Any) -> Any:
    # SciPy's real function overflows on subnormal numbers, and cancels near its zeros. Its complex one does neither.
    result = special.gammaln(x)
    if x.itemsize == 8:
        is_awkward = (abs(x) < _SMALLEST) & (x != 0) | (abs(abs(x - 1.5) - 0.5) < 1e-3)
        result = amended(result, is_awkward, lambda x: special.loggamma(x + 0j).real, x)
    return amended(result, np.isinf(x), abs, x)


def digamma(x: Any) -> Any:
    return amended(special.psi(x), x <= ZERO[x.dtype], _digamma_by_reflection, x)


def _digamma_by_reflection(x: Any) -> Any:
    """From the distance to the nearest pole, which SciPy rounds away on one side."""
    x = x.astype(np.float64)
    offset = x - np.rint(x)
    return np.where(offset == 0, np.nan, special.psi(1 - x) - np.pi / np.tan(np.pi * offset))


def doubles(*arrays: Any) -> tuple[Any, ...]:
    wide = tuple([np.asarray(array, np.float64) for array in arrays])
    return wide if len({array.shape for array in wide}) == 1 else np.broadcast_arrays(*wide)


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
