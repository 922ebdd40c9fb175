"""Testing all of an array at once. On a few elements, NumPy's own ways take as long as a comparison does."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

_FEW = 2**14
_VERY_FEW = 256


def anywhere(mask: Any) -> Any:
    if not mask.ndim:
        return mask
    return 1 in mask.tobytes() if mask.size < _FEW else mask.any()


def everywhere(mask: Any) -> Any:
    if not mask.ndim:
        return mask
    return 0 not in mask.tobytes() if mask.size < _FEW else mask.all()


def has_nan(x: Any) -> Any:
    """For real numbers. `argmax` stops at a NaN."""
    return math.isnan(x.item(x.argmax())) if 0 < x.size <= _VERY_FEW else anywhere(np.isnan(x))


def all_above(x: Any, bound: Any) -> Any:
    """For real numbers. A NaN is not above anything, and `argmin` stops at one."""
    return x.item(x.argmin()) > bound if x.ndim and 0 < x.size <= _VERY_FEW else everywhere(x > bound)
