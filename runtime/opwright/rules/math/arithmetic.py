"""Derivatives of powers, arranged so that nothing overflows on the way."""

from __future__ import annotations

from typing import Any

from opwright.core.dtypes import limits
from opwright.core.tracers import Tracer
from opwright.rules.formulas import absolute, real
from opwright_ops import raw


def power_by_base(x: Any, y: Any) -> Any:
    """Compute `y * x**(y - 1)`."""
    exponent, is_small = raw.Sub(y, 1), raw.Less(absolute(y), 1)
    if not isinstance(is_small, Tracer) and not is_small.any():
        return raw.Mul(y, raw.Pow(x, exponent))
    # `x**0` is flat even where `1 / x` is infinite. Elsewhere the exponent stays, for the sake of mixed derivatives.
    is_zero = raw.Equal(y, 0)
    is_flat = raw.LogicalAnd(is_zero, raw.Less(absolute(x), float(limits(x.dtype).tiny)))
    # A small `y` can bring an overflowing power back into range, so that power is taken as two equal factors.
    is_split = raw.LogicalAnd(is_small, raw.LogicalNot(is_zero))
    factor = raw.Pow(x, raw.SelectV2(is_flat, y, raw.SelectV2(is_split, raw.Mul(exponent, 0.5), exponent)))
    return raw.Mul(raw.Mul(y, factor), raw.SelectV2(is_split, factor, 1))


def power_by_exponent(x: Any, y: Any, power: Any) -> Any:
    """Compute `x**y * log(x)`, or its limit of zero where `x` is zero and `y` is positive."""
    is_level = raw.LogicalAnd(raw.Equal(x, 0), raw.Greater(real(y), 0))
    # The infinite logarithm is kept out of the product, where it would turn higher derivatives into NaN.
    slope = raw.MulNoNan(raw.Xlogy(1, raw.SelectV2(is_level, 1, x)), power)
    if not isinstance(x, Tracer):
        return slope
    # That substitution would hide the infinite slope of `x * log(x)` at zero, so this case is written out.
    is_steep = raw.LogicalAnd(is_level, raw.Equal(y, 1))
    base = raw.SelectV2(is_steep, x, 1)
    return raw.SelectV2(is_steep, raw.Xlogy(base, base), slope)
