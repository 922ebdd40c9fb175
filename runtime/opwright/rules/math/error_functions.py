"""The derivative of the error function."""

from __future__ import annotations

import math
from typing import Any

from opwright_ops import raw


def erf_derivative(x: Any) -> Any:
    bounded = raw.ClipByValue(x, -30, 30)  # Further out the result is zero, and the square might overflow.
    return raw.Mul(raw.Exp(raw.Neg(raw.Square(bounded))), 2 / math.sqrt(math.pi))
