"""Special functions of large arguments, where SciPy's overflow early or miss their limits."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from scipy import special

from opwright.kernels.math.selection import where
from opwright.kernels.shared.constants import HALF, INFINITY, NAN, ZERO, Constant
from opwright.kernels.shared.masks import anywhere
from opwright.kernels.shared.piecewise import amended

_FAR_LEFT, _FAR_RIGHT = np.array(-1e17), np.array(1e17)
"""The ripple of a Fresnel integral is gone by here, long before `x**2` overflows in float64, in which SciPy works."""
_NEAR_OVERFLOW = Constant(700)


def unscaled(scaled: Any, x: Any) -> Any:
    """`scaled * exp(|x|)`, in two steps, since the exponential overflows before the product does."""
    half = np.exp(abs(x) * HALF[x.dtype])
    return amended(scaled * half * half, half == INFINITY[x.dtype], np.copysign, half, scaled)


def damped(wave: Any, x: Any) -> Any:
    """A wave that dies away, with its limit of zero where `x` is infinity."""
    return amended(wave, x == INFINITY[x.dtype], np.zeros_like, x)


def _fresnel(x: Any) -> Any:
    return special.fresnel(np.minimum(np.maximum(x, _FAR_LEFT), _FAR_RIGHT) if x.itemsize == 8 else x)


def fresnel_sin(x: Any) -> Any:
    return _fresnel(x)[0]


def fresnel_cos(x: Any) -> Any:
    return _fresnel(x)[1]


def spence(x: Any) -> Any:
    return amended(special.spence(x), x == INFINITY[x.dtype], np.negative, x)


def exponential_integral(x: Any) -> Any:
    is_negative = x < ZERO[x.dtype]
    values = special.expi(where(is_negative, NAN[x.dtype], x) if anywhere(is_negative) else x)
    return amended(values, x > _NEAR_OVERFLOW[x.dtype], _far_exponential_integral, x)


def _far_exponential_integral(x: Any) -> Any:
    return unscaled(sum(math.factorial(k) * x ** -(k + 1) for k in range(8)), x)
