"""The derivative of the digamma function."""

from __future__ import annotations

from typing import Any

from opwright.rules.shared.approximation import in_float64
from opwright_ops import raw


@in_float64
def trigamma(x: Any) -> Any:
    return raw.Zeta(2, x)
