"""Activations without a branch per element: `np.where` is many times slower when signs are unpredictable."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.kernels.math.selection import where

# The constants that make the activation preserve a mean of 0 and a variance of 1 (Klambauer et al., 2017).
SELU_SCALE = 1.0507009873554804934193349852946
SELU_FLOOR = 1.7580993408473768599402175208123

_VECTOR_CLIP = 2048
"""Against a scalar NumPy vectorises `clip` but not `maximum`. From this size on that repays its slower call."""


def positive_part(x: Any) -> Any:
    return np.maximum(x, 0) if x.size < _VECTOR_CLIP or x.dtype.kind != "f" else x.clip(0, np.inf)


def negative_part(x: Any) -> Any:
    return np.minimum(x, 0) if x.size < _VECTOR_CLIP else x.clip(-np.inf, 0)


def selu(x: Any) -> Any:
    return SELU_FLOOR * np.expm1(negative_part(x)) + SELU_SCALE * positive_part(x)


def selu_slope(y: Any) -> Any:
    """The derivative, given the result."""
    return where(y < 0, y + SELU_FLOOR, np.array(SELU_SCALE, y.dtype))


def softsign(x: Any) -> Any:
    finite = x.clip(-1e30, 1e30)
    return finite / (1 + abs(finite))


def leaky_relu(x: Any, alpha: float) -> Any:
    slope = np.array(alpha, np.float32)
    if not slope:
        return positive_part(x)
    return np.maximum(x, x * slope) if alpha <= 1 else np.minimum(x, x * slope)
