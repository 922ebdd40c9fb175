"""Division, where TensorFlow rounds integers differently from NumPy and refuses to divide them by zero."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.kernels.shared.complex_numbers import divide_complex


def check_divisor(x: Any, y: Any) -> Any:
    """Return `y`, after checking that no integer is to be divided by zero."""
    if y.dtype.kind in "iu" and np.count_nonzero(y) < y.size and x.size:
        raise ZeroDivisionError("integer division by zero")
    return y


def divide(x: Any, y: Any) -> Any:
    """Divide `x` by `y`, rounding integer quotients toward zero."""
    kind = x.dtype.kind
    if kind not in "iuc":
        return x / y
    if kind == "c":
        return divide_complex(x, y)
    return (x - np.fmod(x, check_divisor(x, y))) // y
