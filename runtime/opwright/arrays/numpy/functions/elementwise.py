"""Elementwise functions that are more than one op. Ufuncs get their operands already promoted."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from opwright.arrays.numpy.promotion import as_inexact, as_known, as_type, operand, promote, strip_derivatives
from opwright.arrays.numpy.table import implement_all, implements
from opwright.core.dtypes import limits, widened
from opwright.core.errors import OpTypeError, OpValueError
from opwright.core.tracers import Readable, TracedNumber, Tracer
from opwright.dispatch.conversion import as_operand
from opwright.rules import formulas
from opwright_ops import raw

implement_all(
    {
        "positive": raw.Identity,
        "reciprocal": lambda x: as_type(raw.Reciprocal(as_inexact(x)), x.dtype),
        "float_power": raw.Pow,
        "logical_xor": raw.NotEqual,
        "conjugate": formulas.conj,
        "exp2": lambda x: raw.Pow(2, x),
        "divmod": lambda x, y: (x // y, x % y),
        "heaviside": lambda x, at_zero: raw.SelectV2(raw.Equal(x, 0), at_zero, raw.Maximum(raw.Sign(x), 0)),
        "left_shift": lambda x, y: raw.SelectV2(_keeps_bits(y), raw.LeftShift(x, y), 0),
        "right_shift": lambda x, y: np.where(_keeps_bits(y), raw.RightShift(x, y), np.minimum(np.sign(x), 0)),
        "bitwise_and": lambda x, y: (raw.LogicalAnd if x.dtype == bool else raw.BitwiseAnd)(x, y),
        "bitwise_or": lambda x, y: (raw.LogicalOr if x.dtype == bool else raw.BitwiseOr)(x, y),
        "bitwise_xor": lambda x, y: (raw.NotEqual if x.dtype == bool else raw.BitwiseXor)(x, y),
        "invert": lambda x: (raw.LogicalNot if x.dtype == bool else raw.Invert)(x),
        "real": lambda val: formulas.real(as_operand(val)),
        "imag": lambda val: (raw.Imag if val.dtype.kind == "c" else raw.ZerosLike)(val),
        "copy": lambda a: raw.Snapshot(a),
        "astype": lambda x, dtype, copy=True: as_type(x, dtype),
        "iscomplexobj": lambda x: x.dtype.kind == "c",
        "isposinf": lambda x: _equals_infinity(x, np.inf),
        "isneginf": lambda x: _equals_infinity(x, -np.inf),
        "fmax": lambda x, y: np.maximum(_fill_nan(x, y), _fill_nan(y, x)),
        "fmin": lambda x, y: np.minimum(_fill_nan(x, y), _fill_nan(y, x)),
        "isrealobj": lambda x: x.dtype.kind != "c",
    }
)
implements("deg2rad", "radians")(lambda x: raw.Mul(x, math.pi / 180))
implements("rad2deg", "degrees")(lambda x: raw.Mul(x, 180 / math.pi))


def _equals_infinity(x: Any, infinity: float) -> Any:
    if x.dtype.kind == "c":
        raise OpTypeError("a complex infinity has no sign; test its `.real` or its `.imag`")
    return x == infinity


def _fill_nan(x: Any, other: Any) -> Any:
    return raw.SelectV2(raw.NotEqual(x, x), other, x)


@implements("result_type")
def result_type(*values: Any) -> Any:
    def describe(value: Any) -> Any:
        if isinstance(value, TracedNumber):  # It stands for a Python number, which adapts to what it meets.
            return value.dtype.type(0).item()
        return as_operand(value).dtype if isinstance(value, (Tracer, Readable)) else value

    return np.result_type(*map(describe, values))


def _keeps_bits(shift: Any) -> Any:
    """The ops clamp a shift to the dtype's width, where NumPy shifts every bit out."""
    return (shift >= 0) & (shift < 8 * shift.dtype.itemsize)


@implements("floor_divide")
def floor_divide(x: Any, y: Any) -> Any:
    """`FloorDiv` rounds the quotient first, so for it 1 // 0.1 is 10. NumPy's is 9, which agrees with `%`."""
    if (wide := widened(x.dtype)) != x.dtype:
        return as_type(floor_divide(as_type(x, wide), as_type(y, wide)), x.dtype)
    x, y = strip_derivatives(x), strip_derivatives(y)
    rest = raw.TruncateMod(x, y)
    whole = raw.Rint((x - rest) / y) - as_type((rest != 0) & ((rest < 0) != (y < 0)), x.dtype)
    # The op gives the infinities of a division by zero, and the sign of a zero.
    return raw.SelectV2((y == 0) | (whole == 0), raw.FloorDiv(x, y) * as_type(y == 0, x.dtype), whole)


@implements("trunc", "fix")
def truncated(x: Any) -> Any:
    return x if x.dtype.kind in "biu" else raw.SelectV2(raw.Less(x, 0), raw.Ceil(x), raw.Floor(x))


@implements("isclose")
def isclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: bool = False) -> Any:
    a, b = map(strip_derivatives, promote(a, b, 1.0)[:2])
    is_finite = np.isfinite(np.abs(b))
    finite = np.where(is_finite, b, 0)
    is_close = ((np.abs(a - finite) <= atol + rtol * np.abs(finite)) & is_finite) | (a == b)
    return is_close | ((a != a) & (b != b)) if equal_nan else is_close  # noqa: PLR0124


@implements("allclose")
def allclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: bool = False) -> Any:
    return np.all(isclose(a, b, rtol, atol, equal_nan))


@implements("absolute", "fabs")
def absolute(x: Any) -> Any:
    return raw.ComplexAbs(x) if x.dtype.kind == "c" else x if x.dtype.kind in "bu" else raw.Abs(x)


@implements("hypot")
def hypot(x: Any, y: Any) -> Any:
    wide = np.promote_types(x.dtype, np.float32)
    return as_type(raw.ComplexAbs(raw.Complex(as_type(x, wide), as_type(y, wide))), x.dtype)


@implements("logaddexp2")
def logaddexp2(x: Any, y: Any) -> Any:
    return raw.Div(raw.LogAddExp(raw.Mul(x, math.log(2)), raw.Mul(y, math.log(2))), math.log(2))


@implements("copysign")
def copysign(x: Any, y: Any) -> Any:
    return raw.SelectV2(signbit(y), raw.Neg(raw.Abs(x)), raw.Abs(x))


@implements("signbit")
def signbit(x: Any) -> Any:
    return raw.Less(raw.Atan2(strip_derivatives(x), -1), 0)  # This is true of -0.0 too.


@implements("modf")
def modf(x: Any) -> tuple[Any, Any]:
    whole = truncated(x)
    return raw.SelectV2(raw.IsInf(x), 0, x - whole), whole


@implements("ldexp")
def ldexp(x: Any, exponent: Any) -> Any:
    """The power is applied in three parts, since the whole of it may overflow where the product does not."""
    exponent = np.clip(as_type(exponent, np.int64), -3000, 3000)
    third, wide = exponent // 3, as_type(x, float)
    for part in (third, third, exponent - 2 * third):
        wide = wide * np.exp2(as_type(part, float))
    return as_type(wide, x.dtype)


@implements("i0")
def i0(x: Any) -> Any:
    if x.dtype.kind == "c":
        raise OpTypeError("np.i0 does not take complex numbers")
    return raw.BesselI0(as_inexact(x))


@implements("real_if_close")
def real_if_close(a: Any, tol: float = 100) -> Any:
    is_real = a.dtype.kind != "c" or np.isrealobj(np.real_if_close(as_known(a, "real_if_close"), tol))
    return formulas.real(a) if is_real else a


def _extend_to_complex(name: str, ufunc: np.ufunc, is_outside: Callable[[Any], Any]) -> None:
    """Trace the function of `np.emath`, whose result is complex if an element is outside the real domain."""

    def extended(x: Any) -> Any:
        is_complex = x.dtype.kind == "c" or is_outside(as_known(x, f"emath.{name}")).any()
        return ufunc(as_type(x, np.result_type(x.dtype, np.complex64)) if is_complex else x)

    implements(f"emath.{name}")(extended)


for _name in ("sqrt", "log", "log2", "log10"):
    _extend_to_complex(_name, getattr(np, _name), lambda x: x < 0)
for _name in ("arccos", "arcsin", "arctanh"):
    _extend_to_complex(_name, getattr(np, _name), lambda x: abs(x) > 1)


@implements("angle")
def angle(z: Any, deg: bool = False) -> Any:
    radians = raw.Angle(z) if z.dtype.kind == "c" else np.arctan2(0, z)
    return raw.Mul(radians, 180 / math.pi) if deg else radians


@implements("sinc")
def sinc(x: Any) -> Any:
    turns = raw.Mul(as_inexact(x), math.pi)
    # Near zero the quotient's derivatives cancel, so the series takes over.
    is_small = raw.Less(absolute(turns), 0.01)
    safe, square = raw.SelectV2(is_small, 1, turns), raw.Square(raw.SelectV2(is_small, turns, 0))
    return raw.SelectV2(is_small, 1 - square / 6 * (1 - square / 20 * (1 - square / 42)), raw.Sin(safe) / safe)


@implements("where")
def where(condition: Any, *choices: Any) -> Any:
    if not choices:
        return np.nonzero(condition)
    if len(choices) != 2:
        raise OpValueError("np.where takes either both of its choices or neither")
    return raw.SelectV2(as_type(condition, bool), *promote(*choices))


@implements("select")
def select(condlist: Any, choicelist: Any, default: Any = 0) -> Any:
    if len(condlist) != len(choicelist) or not len(condlist):
        raise OpValueError(f"np.select needs a choice for each condition, got {len(choicelist)} for {len(condlist)}")
    conditions = [as_operand(condition) for condition in condlist]
    dtype = result_type(*map(operand, (*choicelist, default)))
    choices, result = [as_type(choice, dtype) for choice in choicelist], as_type(as_operand(default), dtype)
    # NumPy reports shapes that do not broadcast before it looks at dtypes.
    for arrays in (conditions, [*choices, result]):
        formulas.broadcast(*map(formulas.shape, arrays))
    if any(condition.dtype != bool for condition in conditions):
        raise OpTypeError("the conditions of np.select must be arrays of booleans")
    for condition, choice in zip(conditions[::-1], choices[::-1], strict=True):
        result = raw.SelectV2(condition, choice, result)
    return result


@implements("clip")
def clip(a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    if min is not None or max is not None:
        if a_min is not None or a_max is not None:
            raise OpValueError("np.clip takes either `a_min` and `a_max`, or `min` and `max`")
        a_min, a_max = min, max
    a = as_operand(a)
    if a.dtype.kind in "iu":  # A Python integer that the dtype cannot pass is no bound.
        a_min = None if type(a_min) is int and a_min <= np.iinfo(a.dtype).min else a_min
        a_max = None if type(a_max) is int and a_max >= np.iinfo(a.dtype).max else a_max
    given = {limit: bound for limit, bound in ((np.maximum, a_min), (np.minimum, a_max)) if bound is not None}
    a, *bounds = promote(a, *given.values())
    for limit, bound in zip(given, bounds, strict=True):
        a = limit(a, bound)
    return a if given else np.positive(a)


@implements("round", "around")
def rounded(a: Any, decimals: int = 0) -> Any:
    if a.dtype.kind in "iu" and decimals >= 0:
        return a
    if not decimals:
        return np.rint(a)
    if a.dtype == bool:
        raise OpTypeError("booleans cannot be rounded to a number of decimals")
    if a.dtype.kind == "c":
        return raw.Complex(rounded(a.real, decimals), rounded(a.imag, decimals))
    scale = 10.0 ** abs(decimals)
    return as_type(np.rint(a * scale) / scale if decimals >= 0 else np.rint(a / scale) * scale, a.dtype)


@implements("nan_to_num")
def nan_to_num(x: Any, copy: bool = True, nan: float = 0.0, posinf: Any = None, neginf: Any = None) -> Any:
    if x.dtype.kind in "biu":
        return x
    if x.dtype.kind == "c":
        return raw.Complex(*(nan_to_num(part, copy, nan, posinf, neginf) for part in (x.real, x.imag)))
    largest = float(limits(x.dtype).max)
    replacements = (
        (raw.IsNan(x), nan),
        (raw.Equal(x, np.inf), largest if posinf is None else posinf),
        (raw.Equal(x, -np.inf), -largest if neginf is None else neginf),
    )
    for is_replaced, replacement in replacements:
        x = raw.SelectV2(is_replaced, as_type(replacement, x.dtype), x)
    return x
