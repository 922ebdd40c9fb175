"""Bessel functions of large arguments, where SciPy's overflow early or miss their limits."""

from __future__ import annotations

from typing import Any

import numpy as np


def unscaled(scaled: Any, x: Any) -> Any:
    """`scaled * exp(|x|)`, in two steps, since the exponential overflows before the product does."""
    half = np.exp(abs(x) / 2)
    return np.where(half == np.inf, np.copysign(half, scaled), scaled * half * half)


def damped(wave: Any, x: Any) -> Any:
    return np.where(np.isinf(x), 0, wave)
