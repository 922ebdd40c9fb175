"""The error function and its complement. Models need them for GELU, so in float32 they do without SciPy.

The polynomials are minimax fits, weighted by the relative error of the result.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from opwright.system.lazy_imports import LazyModule

_special = LazyModule("scipy.special")

_QUICKER_ONE_BY_ONE = 96


def _singles(*numbers: float) -> list[Any]:
    return [np.array(number, np.float32) for number in numbers]


_ATANH_OF_ERF = _singles(1.1283792, 0.102769054, -1.9183091e-4, -6.197846e-4, 8.76373e-5, -5.6684726e-6, 1.4185207e-7)
"""`atanh(erf(x)) / x`, in powers of `x**2`."""
_SCALED_ERFC = _singles(
    0.28208634, 0.28237867, 0.24307936, 0.2027827, -0.026850631, 0.2783915, -0.48748153, 0.28471008, -0.059096474
)
"""`erfc(x) * exp(x**2) / t`, in powers of `t = 2 / (x + 2)`."""
_ERF_IS_ONE, _ERFC_IS_ZERO = 4.2, 10.2
_COARSE = 2.0**15
"""Adding this leaves eight bits after the point, few enough that the square is exact."""


def _polynomial(coefficients: Sequence[Any], x: Any) -> Any:
    total = coefficients[-1]
    for coefficient in coefficients[-2::-1]:
        total = total * x + coefficient
    return total


def _one_by_one(function: Callable[[float], float], x: Any) -> Any:
    return np.fromiter(map(function, x.ravel().tolist()), x.dtype, x.size).reshape(x.shape)


def erf(x: Any) -> Any:
    if x.size <= _QUICKER_ONE_BY_ONE:
        return _one_by_one(math.erf, x)
    if x.dtype != np.float32:
        return _special.erf(x)
    x = x.clip(-_ERF_IS_ONE, _ERF_IS_ONE)
    return np.tanh(_polynomial(_ATANH_OF_ERF, x * x) * x)


def erfc(x: Any) -> Any:
    if x.size <= _QUICKER_ONE_BY_ONE:
        return _one_by_one(math.erfc, x)
    if x.dtype != np.float32:
        return _special.erfc(x)
    size = np.abs(x).clip(0, _ERFC_IS_ZERO)
    t = 2 / (size + 2)
    scaled = _polynomial(_SCALED_ERFC, t) * t
    # The exponential would magnify the rounding of `size**2`, so that is taken in two parts.
    rounded = size + _COARSE - _COARSE
    tail = scaled * np.exp((rounded - size) * (rounded + size)) * np.exp(-rounded * rounded)
    return np.abs((x < 0).astype(np.float32) * 2 - tail)
