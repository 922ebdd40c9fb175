"""Exponentials and logarithms that NumPy computes inaccurately."""

from __future__ import annotations

from typing import Any

import numpy as np


def log1p(x: Any) -> Any:
    if x.dtype.kind != "c":
        return np.log1p(x)
    from scipy import special

    return special.log1p(x)
