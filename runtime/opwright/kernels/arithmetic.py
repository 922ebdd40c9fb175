"""Division, where NumPy's differs from TensorFlow's."""

from __future__ import annotations

from typing import Any

import numpy as np


def divide(x: Any, y: Any) -> Any:
    if x.dtype.kind not in "iu":
        return x / y
    if not y.all() and x.size:
        raise ZeroDivisionError("integer division by zero")
    with np.errstate(over="ignore"):
        return (x - np.fmod(x, y)) // y
