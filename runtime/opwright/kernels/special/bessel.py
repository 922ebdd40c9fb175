"""Bessel functions of large arguments, where SciPy's overflow too early or miss their limits."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.kernels.shared.piecewise import patch_where


def undo_scaling(scaled: Any, x: Any) -> Any:
    """Multiply by `exp(|x|)` in two steps, since the exponential alone overflows before the product does."""
    half = np.exp(abs(x) * 0.5)
    return patch_where(scaled * half * half, half == np.inf, np.copysign, half, scaled)
