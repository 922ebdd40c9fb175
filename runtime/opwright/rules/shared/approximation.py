"""Building blocks for derivatives whose closed forms lose digits."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from opwright.dispatch.execution import is_watched
from opwright.rules.formulas import in_dtype
from opwright.system.lazy_imports import LazyModule
from opwright_ops import raw

_interpolation = LazyModule("opwright.kernels.shared.interpolation")

Function = Callable[..., Any]


def in_float64(function: Function) -> Function:
    @functools.wraps(function)
    def widened(*arguments: Any) -> Any:
        return in_dtype(function(*[in_dtype(x, np.float64) for x in arguments]), arguments[0].dtype)

    return widened


def tabulated(slope: Function) -> Function:
    """`in_float64(slope)`, but from cubics fitted to it if it is given many float32 numbers that nothing traces."""
    exact = in_float64(slope)

    @functools.wraps(slope)
    def fitted(x: Any) -> Any:
        # Fitting calls ops at poles and overflows, which `debug_nans` would take for the caller's.
        return _interpolation.tabulated(exact, x) if type(x) is np.ndarray and not is_watched() else exact(x)

    return fitted


def piecewise(x: Any, is_special: Any, special: Function, usual: Function, harmless: float) -> Any:
    """One of two functions for each element.

    Each sees `harmless` in place of the other's elements, since an infinity there would make derivatives NaN.
    """
    if isinstance(is_special, (np.ndarray, np.generic)) and not is_special.any():
        return usual(x)
    chosen, others = raw.SelectV2(is_special, x, harmless), raw.SelectV2(is_special, harmless, x)
    return raw.SelectV2(is_special, special(chosen), usual(others))


def polynomial(coefficients: Sequence[float], x: Any) -> Any:
    """With the constant term first."""
    total: Any = coefficients[-1]
    for coefficient in reversed(coefficients[:-1]):
        total = raw.AddV2(raw.Mul(total, x), coefficient)
    return total
