"""Clipping elements to a range."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.kernels.shared.complex_numbers import make_complex


def clip(x: Any, low: Any, high: Any) -> Any:
    """Clip `x`, and for complex numbers each part separately. If the bounds cross, `low` wins."""
    if x.dtype.kind == "c":
        return make_complex(clip(x.real, low.real, high.real), clip(x.imag, low.imag, high.imag))
    return np.maximum(np.minimum(x, high), low)
