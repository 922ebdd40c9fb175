"""Convolutions of signals."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.core.dtypes import Array
from opwright.system.lazy_imports import LazyModule

_scipy_signal = LazyModule("scipy.signal")

_MOST_DIRECT_PRODUCTS = 2**16
"""Up to this many products of vectors, SciPy takes about as long to choose a method as NumPy takes to sum them."""


def convolve(a: Array, b: Array, full: bool, method: str) -> Any:
    mode: Any = "full" if full else "valid"
    if a.ndim == 1 and method != "fft" and (a.size if full else a.size - b.size + 1) * b.size <= _MOST_DIRECT_PRODUCTS:
        return np.convolve(a, b, mode)
    return _scipy_signal.convolve(a, b, mode, method)
