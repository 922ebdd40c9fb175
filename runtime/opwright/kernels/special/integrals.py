"""Functions defined by integrals, at the arguments where SciPy's overflow too early or miss their limits."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from scipy import special

from opwright.kernels.shared.piecewise import patch_where
from opwright.kernels.special.bessel import undo_scaling

_FAR = 1e17
"""A Fresnel integral has reached its limit here, long before `x**2` overflows in float64, in which SciPy works."""
_NEAR_OVERFLOW = 700


def fresnel(x: Any) -> Any:
    """Return the sine integral and the cosine integral."""
    return special.fresnel(x.clip(-_FAR, _FAR))


def exponential_integral(x: Any) -> Any:
    values = special.expi(np.where(x < 0, np.nan, x))
    return patch_where(values, x > _NEAR_OVERFLOW, _sum_asymptotic_series, x)


def _sum_asymptotic_series(x: Any) -> Any:
    return undo_scaling(sum(math.factorial(k) * x ** -(k + 1) for k in range(8)), x)
