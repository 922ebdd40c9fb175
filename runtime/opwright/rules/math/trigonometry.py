"""Derivatives of trigonometric and hyperbolic functions, arranged so that nothing overflows or cancels on the way."""

from __future__ import annotations

import math
from typing import Any

from opwright.core.dtypes import limits, widened
from opwright_ops import raw


def add_one(x: Any) -> Any:
    """Add one by subtracting -1. Adding `1 + 0j` would turn an imaginary -0 into +0, and so cross a branch cut."""
    return raw.Sub(x, -1)


def multiply_by_i(x: Any) -> Any:
    """Multiply by `1j` in a way that keeps infinities and the signs of zeros."""
    return raw.Complex(raw.Neg(raw.Imag(x)), raw.Real(x))


def cosine_from_sine(x: Any) -> Any:
    """Compute `sqrt(1 - x**2)`."""
    one_minus = raw.Neg(raw.Sub(x, 1)) if x.dtype.kind == "c" else raw.Sub(1, x)
    return raw.Mul(raw.Sqrt(one_minus), raw.Sqrt(add_one(x)))


def cosh_from_sinh(x: Any) -> Any:
    """Compute `sqrt(1 + x**2)`."""
    if x.dtype.kind == "c":
        return cosine_from_sine(multiply_by_i(x))
    return raw.Cast(raw.ComplexAbs(raw.Complex(raw.Cast(x, widened(x.dtype)), 1)), x.dtype)


def atanh_derivative(x: Any) -> Any:
    return raw.Div(raw.Reciprocal(raw.Sub(1, x)), raw.AddV2(1, x))


def tanh_derivative(x: Any) -> Any:
    """Compute `1 / cosh(x)**2`. The usual `1 - tanh(x)**2` has no correct digit in the tails."""
    # Within this bound cosh is finite, and beyond it the inverse square is zero anyway.
    bound = 0.9 * math.log(limits(x.dtype).max)
    if x.dtype.kind == "c":
        x = raw.Complex(raw.ClipByValue(raw.Real(x), -bound, bound), raw.Imag(x))
    else:
        x = raw.ClipByValue(x, -bound, bound)
    return raw.Square(raw.Reciprocal(raw.Cosh(x)))


def divide_by_squared_radius(x: Any, y: Any) -> Any:
    """Compute `x / (x**2 + y**2)` as the real part of `1 / (x + iy)`, so that no square overflows."""
    wide = widened(x.dtype)
    return raw.Cast(raw.Real(raw.Div(1, raw.Complex(raw.Cast(x, wide), raw.Cast(y, wide)))), x.dtype)
