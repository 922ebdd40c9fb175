"""The functions of the gamma family that are not ufuncs."""

from __future__ import annotations

import math
import operator
from typing import Any

import numpy as np

from opwright.arrays.numpy.promotion import as_type, promote_arrays, strip_derivatives
from opwright.arrays.scipy import bare_special as special
from opwright.arrays.scipy.checks import as_double, as_real, require
from opwright.arrays.scipy.table import implements
from opwright.core.errors import OpValueError
from opwright.dispatch.conversion import as_operand
from opwright_ops import raw


@implements("special.polygamma")
def polygamma(n: Any, x: Any) -> Any:
    return raw.Polygamma(as_type(n, np.float64), as_double(x))


@implements("special.zeta")
def zeta(x: Any, q: Any) -> Any:
    return raw.Zeta(*promote_arrays(as_real(x), q, np.float32(0))[:2])


@implements("special.multigammaln")
def multigammaln(a: Any, d: Any) -> Any:
    if np.ndim(d) or math.floor(d) != d:
        raise OpValueError("d should be a positive integer (dimension)")
    a, d = as_real(a), operator.index(d)
    a = require(a, ~(strip_derivatives(a) <= (d - 1) / 2), f"`a` must be greater than (d - 1) / 2 = {(d - 1) / 2}")
    return np.float64(d * (d - 1) / 4 * math.log(math.pi)) + sum(special.gammaln(a - j / 2) for j in range(d))


@implements("special.factorial")
def factorial(n: Any) -> Any:
    n = as_double(n)
    return np.where(n < 0, 0, special.gamma(np.where(n < 0, 0, n) + 1))


def _count_choices(count: Any, n: Any, k: Any) -> Any:
    """`count(n, k)` where `k` of `n` things can be chosen, and otherwise zero."""
    n, k = as_operand(n), as_operand(k)
    is_possible = (k <= n) & (k >= 0)
    return np.where(is_possible, count(np.where(is_possible, n, 0), np.where(is_possible, k, 0)), 0)


@implements("special.comb")
def comb(N: Any, k: Any) -> Any:
    return _count_choices(special.binom, N, k)


@implements("special.perm")
def perm(N: Any, k: Any) -> Any:
    return _count_choices(lambda n, k: special.poch(n - k + 1, k), N, k)
