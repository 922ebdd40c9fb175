"""Derivatives of powers and trigonometric functions, arranged so that nothing overflows or cancels on the way."""

from __future__ import annotations

import functools
import math
from typing import Any

import numpy as np

from opwright.core.dtypes import DType, limits, widened
from opwright.core.tracers import Tracer
from opwright.kernels.shared.masks import anywhere
from opwright.rules.formulas import real
from opwright_ops import raw


def power_by_base(x: Any, y: Any) -> Any:
    """`y * x**(y - 1)`."""
    exponent, is_small = raw.Sub(y, 1), raw.Less(_magnitude(y), 1)
    if not isinstance(is_small, Tracer) and not anywhere(is_small):
        return raw.Mul(y, raw.Pow(x, exponent))
    # `x**0` is flat even where `1 / x` is infinite. Elsewhere the exponent stays, for the sake of mixed derivatives.
    is_zero = raw.Equal(y, 0)
    is_flat = raw.LogicalAnd(is_zero, raw.Less(_magnitude(x), float(limits(x.dtype).tiny)))
    # A small `y` can bring an overflowing power back into range, so that power is taken as two equal factors.
    is_split = raw.LogicalAnd(is_small, raw.LogicalNot(is_zero))
    factor = raw.Pow(x, raw.SelectV2(is_flat, y, raw.SelectV2(is_split, raw.Mul(exponent, 0.5), exponent)))
    return raw.Mul(raw.Mul(y, factor), raw.SelectV2(is_split, factor, 1))


def power_by_exponent(x: Any, y: Any, power: Any) -> Any:
    """`x**y * log(x)`, or its limit of zero where `x` is zero and `y` is positive."""
    is_level = raw.LogicalAnd(raw.Equal(x, 0), raw.Greater(real(y), 0))
    # The infinite logarithm is kept out of the product, where it would turn higher derivatives into NaN.
    slope = raw.MulNoNan(raw.Xlogy(1, raw.SelectV2(is_level, 1, x)), power)
    if not isinstance(x, Tracer):
        return slope
    # That would hide the infinite slope of `x * log(x)` at zero, so this case is written out.
    is_steep = raw.LogicalAnd(is_level, raw.Equal(y, 1))
    base = raw.SelectV2(is_steep, x, 1)
    return raw.SelectV2(is_steep, raw.Xlogy(base, base), slope)


def _magnitude(x: Any) -> Any:
    return raw.ComplexAbs(x) if x.dtype.kind == "c" else raw.Abs(x)


def plus_one(x: Any) -> Any:
    """Adding 1 + 0j would turn an imaginary -0 into +0, and so cross a branch cut. Subtracting does not."""
    return raw.Sub(x, -1)


def times_i(x: Any) -> Any:
    """A quarter turn that keeps infinities and the signs of zeros."""
    return raw.Complex(raw.Neg(raw.Imag(x)), raw.Real(x))


def cosine_from_sine(x: Any) -> Any:
    """`sqrt(1 - x**2)`."""
    one_minus = raw.Neg(raw.Sub(x, 1)) if x.dtype.kind == "c" else raw.Sub(1, x)
    return raw.Mul(raw.Sqrt(one_minus), raw.Sqrt(plus_one(x)))


def cosh_from_sinh(x: Any) -> Any:
    """`sqrt(1 + x**2)`."""
    if x.dtype.kind == "c":
        return cosine_from_sine(times_i(x))
    return raw.Cast(raw.ComplexAbs(raw.Complex(raw.Cast(x, widened(x.dtype)), 1)), x.dtype)


def atanh(x: Any) -> Any:
    return raw.Div(raw.Reciprocal(raw.Sub(1, x)), raw.AddV2(1, x))


def gap(x: Any, y: Any) -> Any:
    """`x - y`, but zero between equal infinities."""
    is_tied = raw.LogicalAnd(raw.IsInf(x), raw.Equal(x, y))
    return raw.Sub(raw.SelectV2(is_tied, 0, x), raw.SelectV2(is_tied, 0, y))


def tanh(x: Any) -> Any:
    """`1 / cosh(x)**2`. The usual `1 - tanh(x)**2` has no correct digit in the tails."""
    low, high = _range_of_cosh(x.dtype)
    if x.dtype.kind == "c":
        x = raw.Complex(raw.ClipByValue(raw.Real(x), low, high), raw.Imag(x))
    else:
        x = raw.ClipByValue(x, low, high)
    return raw.Square(raw.Reciprocal(raw.Cosh(x)))


@functools.cache
def _range_of_cosh(dtype: DType) -> tuple[Any, Any]:
    """Bounds within which cosh is finite, and beyond which its inverse square is zero anyway."""
    floats = limits(dtype)
    bound = 0.9 * math.log(floats.max)
    return np.asarray(-bound, floats.dtype), np.asarray(bound, floats.dtype)


def over_squared_radius(x: Any, y: Any) -> Any:
    """`x / (x**2 + y**2)`, the real part of `1 / (x + iy)`."""
    wide = widened(x.dtype)
    return raw.Cast(raw.Real(raw.Div(1, raw.Complex(raw.Cast(x, wide), raw.Cast(y, wide)))), x.dtype)
