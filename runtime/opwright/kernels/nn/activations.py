"""Activation functions."""

from __future__ import annotations

from typing import Any

import numpy as np

# The constants that make the activation preserve a mean of 0 and a variance of 1 (Klambauer et al., 2017).
SELU_SCALE = 1.0507009873554804934193349852946
SELU_FLOOR = 1.7580993408473768599402175208123


def leaky_relu(x: Any, alpha: float) -> Any:
    slope = np.array(alpha, np.float32)
    if not slope:
        return np.maximum(x, 0)
    return np.maximum(x, x * slope) if alpha <= 1 else np.minimum(x, x * slope)
