"""Building blocks for derivatives whose closed forms lose digits."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from opwright.rules.formulas import in_dtype
from opwright_ops import raw

Function = Callable[..., Any]


def in_float64(function: Function) -> Function:
    """Make `function` compute in float64, and return the dtype of its first argument."""

    @functools.wraps(function)
    def widened(*arguments: Any) -> Any:
        return in_dtype(function(*[in_dtype(x, np.float64) for x in arguments]), arguments[0].dtype)

    return widened


def evaluate_piecewise(x: Any, is_special: Any, special: Function, usual: Function, harmless: float) -> Any:
    """Apply `special` where `is_special` is true, and `usual` elsewhere.

    Each function is given `harmless` in place of the other's elements, since an infinity there would make
    derivatives NaN.
    """
    if isinstance(is_special, (np.ndarray, np.generic)) and not is_special.any():
        return usual(x)
    chosen, others = raw.SelectV2(is_special, x, harmless), raw.SelectV2(is_special, harmless, x)
    return raw.SelectV2(is_special, special(chosen), usual(others))
