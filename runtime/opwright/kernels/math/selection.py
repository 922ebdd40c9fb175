"""Choosing elements from two arrays, and clipping elements to a range."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.core.dtypes import Array
from opwright.kernels.bitwise.bits import view_as_unsigned
from opwright.kernels.shared.complex_numbers import make_complex


def select(condition: Array, chosen: Array, other: Array) -> Any:
    """Choose single elements, or whole rows if `condition` has fewer axes."""
    missing = chosen.ndim - condition.ndim
    if missing or chosen.dtype.hasobject or chosen.itemsize > 8:
        return np.where(condition.reshape(condition.shape + (1,) * missing), chosen, other)
    # `np.where` branches on each element, which on a large array takes up to ten times as long as masking the bits.
    first, second = view_as_unsigned(chosen), view_as_unsigned(other)
    return (((first ^ second) * condition) ^ second).view(chosen.dtype)


def clip(x: Any, low: Any, high: Any) -> Any:
    """Clip `x`, and for complex numbers each part separately. If the bounds cross, `low` wins."""
    if x.dtype.kind == "c":
        return make_complex(clip(x.real, low.real, high.real), clip(x.imag, low.imag, high.imag))
    return np.maximum(np.minimum(x, high), low)
