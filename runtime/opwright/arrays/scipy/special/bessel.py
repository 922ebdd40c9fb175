"""The Bessel functions that are not ufuncs: the spherical ones, and the derivatives."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from opwright.arrays.numpy.promotion import as_type
from opwright.arrays.scipy import bare_special as special
from opwright.arrays.scipy.checks import as_double
from opwright.arrays.scipy.table import implement_all
from opwright.core.errors import OpValueError
from opwright.dispatch.conversion import as_operand
from opwright.rules.special.bessel_orders import spherical_derivative
from opwright_ops import raw


def _differentiate(function: np.ufunc, below_sign: int, above_sign: int, v: Any, z: Any, n: int = 1) -> Any:
    """The derivative of order `n`. One derivative is half the signed sum of the two neighbouring orders."""
    if operator.index(n) < 0:
        raise OpValueError("n must be a non-negative integer")
    v = as_operand(v) if n else v
    weights = [math.comb(n, k) * below_sign ** (n - k) * above_sign**k / 2**n for k in range(n + 1)]
    return sum(weight * function(v - n + 2 * k, z) for k, weight in enumerate(weights))


def _spherical(op: Callable[..., Any], signs: tuple[int, int], n: Any, z: Any, derivative: bool = False) -> Any:
    n, z = as_type(n, np.int64), as_double(z)
    return spherical_derivative(n, op(np.maximum(n - 1, 0), z), op(n + 1, z), *signs) if derivative else op(n, z)


implement_all(
    "special",
    {
        "jvp": functools.partial(_differentiate, special.jv, 1, -1),
        "yvp": functools.partial(_differentiate, special.yv, 1, -1),
        "h1vp": functools.partial(_differentiate, special.hankel1, 1, -1),
        "h2vp": functools.partial(_differentiate, special.hankel2, 1, -1),
        "ivp": functools.partial(_differentiate, special.iv, 1, 1),
        "kvp": functools.partial(_differentiate, special.kv, -1, -1),
        "spherical_jn": functools.partial(_spherical, raw.SphericalBesselJ, (1, -1)),
        "spherical_yn": functools.partial(_spherical, raw.SphericalBesselY, (1, -1)),
        "spherical_in": functools.partial(_spherical, raw.SphericalBesselI, (1, 1)),
        "spherical_kn": functools.partial(_spherical, raw.SphericalBesselK, (-1, -1)),
    },
)
