"""Activations without a branch per element: `np.where` is many times slower when signs are unpredictable."""

from __future__ import annotations

from typing import Any

import numpy as np

# The constants that make the activation preserve a mean of 0 and a variance of 1 (Klambauer et al., 2017).
SELU_SCALE = 1.0507009873554804934193349852946
SELU_FLOOR = 1.7580993408473768599402175208123

_BITS = {size: np.dtype(f"i{size}") for size in (1, 2, 4, 8)}
_VECTOR_CLIP = 2048
"""Against a scalar NumPy vectorises `clip` but not `maximum`. From this size on that repays its slower call."""


def positive_part(x: Any) -> Any:
    return np.maximum(x, 0) if x.size < _VECTOR_CLIP or x.dtype.kind != "f" else x.clip(0, np.inf)


def negative_part(x: Any) -> Any:
    return np.minimum(x, 0) if x.size < _VECTOR_CLIP else x.clip(-np.inf, 0)


def kept(mask: Any, x: Any) -> Any:
    """`x` where `mask` holds and zero elsewhere, even where `x` is not finite."""
    return (x.view(_BITS[x.itemsize]) * mask).view(x.dtype)


def chosen(mask: Any, x: Any, otherwise: Any) -> Any:
    if x.size < _VECTOR_CLIP:
        return np.where(mask, x, otherwise)
    bits = _BITS[x.itemsize]
    base = otherwise.view(bits)
    return (((x.view(bits) ^ base) * mask) ^ base).view(x.dtype)


def leaky_relu(x: Any, alpha: float) -> Any:
    slope = np.float32(alpha)
    if not slope:
        return positive_part(x)
    return np.maximum(x, x * slope) if slope <= 1 else np.minimum(x, x * slope)
