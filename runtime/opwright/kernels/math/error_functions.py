"""The error function and its complement.

Models need them for GELU, and importing SciPy takes longer than loading and running a small model. So float32 has
polynomials of its own. They are minimax fits, weighted by the relative error of the result.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from opwright.kernels.math.polynomials import evaluate_polynomial
from opwright.system.lazy_imports import LazyModule

_special = LazyModule("scipy.special")

_FEW_ELEMENTS = 96
"""Up to this size Python's functions are used. With the polynomials, a small call takes five to ten times as long."""
_ATANH_OF_ERF = (1.1283792, 0.102769054, -1.9183091e-4, -6.197846e-4, 8.76373e-5, -5.6684726e-6, 1.4185207e-7)
"""`atanh(erf(x)) / x`, in powers of `x**2`."""
_SCALED_ERFC = (
    0.28208634,
    0.28237867,
    0.24307936,
    0.2027827,
    -0.026850631,
    0.2783915,
    -0.48748153,
    0.28471008,
    -0.059096474,
)
"""`erfc(x) * exp(x**2) / t`, in powers of `t = 2 / (x + 2)`."""
_ERF_IS_ONE, _ERFC_IS_ZERO = 4.2, 10.2
_COARSE = 2.0**15
"""Adding and then subtracting this rounds a float32 to eight binary places, so that its square is exact."""


def _map_elements(function: Callable[[float], float], x: Any) -> Any:
    return np.fromiter(map(function, x.ravel().tolist()), x.dtype, x.size).reshape(x.shape)


def erf(x: Any) -> Any:
    if x.size <= _FEW_ELEMENTS:
        return _map_elements(math.erf, x)
    if x.dtype != np.float32:
        return _special.erf(x)
    x = x.clip(-_ERF_IS_ONE, _ERF_IS_ONE)
    return np.tanh(evaluate_polynomial(_ATANH_OF_ERF, x * x) * x)


def erfc(x: Any) -> Any:
    if x.size <= _FEW_ELEMENTS:
        return _map_elements(math.erfc, x)
    if x.dtype != np.float32:
        return _special.erfc(x)
    size = np.abs(x).clip(0, _ERFC_IS_ZERO)
    t = 2 / (size + 2)
    scaled = evaluate_polynomial(_SCALED_ERFC, t) * t
    # The exponential would magnify the rounding of `size**2`, so the square is split into an exact and a small part.
    rounded = size + _COARSE - _COARSE
    tail = scaled * np.exp((rounded - size) * (rounded + size)) * np.exp(-rounded * rounded)
    return np.abs((x < 0).astype(np.float32) * 2 - tail)
