"""Special functions of large arguments, where SciPy's overflow early or miss their limits."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from scipy import special

from opwright.kernels.amending import amended
from opwright.kernels.constants import HALF, INFINITY


def unscaled(scaled: Any, x: Any) -> Any:
    """`scaled * exp(|x|)`, in two steps, since the exponential overflows before the product does."""
    half = np.exp(abs(x) * HALF[x.dtype])
    return amended(scaled * half * half, half == INFINITY[x.dtype], np.copysign, half, scaled)


def damped(wave: Any, x: Any) -> Any:
    """A wave that dies away, with its limit of zero where `x` is infinity."""
    return amended(wave, x == INFINITY[x.dtype], np.zeros_like, x)


def fresnel(x: Any) -> Any:
    return special.fresnel(np.minimum(np.maximum(x, -1e17), 1e17))  # the ripple is gone long before x**2 overflows


def exponential_integral(x: Any) -> Any:
    def asymptotic(x: Any) -> Any:
        return unscaled(sum(math.factorial(k) * x ** -(k + 1) for k in range(8)), x)

    return amended(np.where(x < 0, np.nan, special.expi(x)), x > 700, asymptotic, x)
