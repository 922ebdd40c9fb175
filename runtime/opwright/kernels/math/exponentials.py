"""Exponentials and logarithms that NumPy lacks, or computes inaccurately for complex numbers."""

from __future__ import annotations

from typing import Any

import numpy as np


def log1p(x: Any) -> Any:
    if x.dtype.kind != "c":
        return np.log1p(x)
    from scipy import special

    return special.log1p(x)


def complex_expm1(x: Any) -> Any:
    # Far from zero nothing cancels, and `exp` alone copes with a modulus that overflows when neither part does.
    is_large = x.real > 1
    return np.where(is_large, np.exp(x) - 1, np.expm1(np.where(is_large, 0, x)))


def sigmoid(x: Any) -> Any:
    if x.dtype.kind != "c":
        return np.reciprocal(np.exp(-x) + 1)
    is_left = x.real < 0
    small = np.exp(np.where(is_left, x, -x))
    return np.where(is_left, small, 1) / (1 + small)
