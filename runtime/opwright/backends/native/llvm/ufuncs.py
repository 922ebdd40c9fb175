"""NumPy's ufuncs and casts as LLVM instructions, with NumPy's results for NaN, infinities and signed zeros."""

from __future__ import annotations

import math
import struct
import sys
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from opwright.backends.native.llvm.builder import Builder, Operand, get_element_type
from opwright.backends.native.llvm.transcendentals import VECTOR_FUNCTIONS, call_per_lane
from opwright.core.dtypes import DType

Emitter: TypeAlias = Callable[..., Operand]
"""It takes the builder, then the operands."""

_LARGEST_MULTIPLIED = 16
"""A constant power up to this one is a few products, and loses about as many roundings as its exponent."""


def _binary(instruction: str) -> Emitter:
    return lambda b, x, y: b.binary(instruction, x, y)


def _intrinsic(name: str) -> Emitter:
    return lambda b, *operands: b.intrinsic(name, *operands)


def _unchanged(b: Builder, x: Operand) -> Operand:
    return x


def _from_library(name: str) -> Emitter:
    def emit(b: Builder, *operands: Operand) -> Operand:
        if operands[0].lanes > 1 and name in VECTOR_FUNCTIONS:
            return VECTOR_FUNCTIONS[name](b, *operands)
        return call_per_lane(b, name, *operands)

    return emit


def _choose(comparison: str, keeps_nan: bool) -> Emitter:
    """`maximum`, `fmax` or the like."""

    def emit(b: Builder, x: Operand, y: Operand) -> Operand:
        x, y = (y, x) if not y.name.startswith("%") else (x, y)  # LLVM then drops the test of a constant for NaN.
        chosen = b.select(b.binary(f"fcmp {comparison}", x, y), x, y)
        return b.select(b.binary("fcmp uno", x if keeps_nan else y, 0.0), x, chosen)

    return emit


def _float_sign(b: Builder, x: Operand) -> Operand:
    is_positive, is_negative = b.binary("fcmp ogt", x, 0.0), b.binary("fcmp olt", x, 0.0)
    return b.select(is_positive, 1.0, b.select(is_negative, -1.0, b.intrinsic("fabs", x)))


def _float_remainder(b: Builder, x: Operand, y: Operand) -> Operand:
    left = call_per_lane(b, "fmod", x, y)
    signs_differ = b.binary("xor", b.binary("fcmp olt", y, 0.0), b.binary("fcmp olt", left, 0.0))
    moved = b.select(signs_differ, b.binary("fadd", left, y), left)
    return b.select(b.binary("fcmp oeq", left, 0.0), b.intrinsic("copysign", 0.0, y), moved)


def _float_power(b: Builder, x: Operand, y: Operand) -> Operand:
    exponent = math.nan if y.name.startswith("%") or y.lanes > 1 else struct.unpack(">d", bytes.fromhex(y.name[2:]))[0]
    if not (0 < abs(exponent) <= _LARGEST_MULTIPLIED and (2 * exponent).is_integer()):
        return _from_library("pow")(b, *b.match(x, y))
    result, factor = None, x if exponent > 0 else b.binary("fdiv", 1.0, x)
    if not exponent.is_integer():  # The power of -0 and of -inf is that of their magnitude.
        is_edge = b.binary("or", b.binary("fcmp oeq", x, 0.0), b.binary("fcmp oeq", x, -math.inf))
        x, factor = (b.select(is_edge, b.intrinsic("fabs", value), value) for value in (x, factor))
        result = b.intrinsic("sqrt", x) if exponent > 0 else b.binary("fdiv", 1.0, b.intrinsic("sqrt", x))
    for digit in reversed(f"{int(abs(exponent)):b}"):
        if digit == "1":
            result = b.binary("fmul", result, factor) if result else factor
        factor = b.binary("fmul", factor, factor)
    assert result
    return result


def _expit(b: Builder, x: Operand) -> Operand:
    return b.binary("fdiv", 1.0, b.binary("fadd", _from_library("exp")(b, b.binary("fmul", x, -1.0)), 1.0))


def _divide_signed(b: Builder, x: Operand, y: Operand) -> tuple[Operand, Operand]:
    """The truncated quotient and its remainder. The processor would trap on a divisor of 0, and on some of -1."""
    is_special = b.binary("icmp ule", b.binary("add", y, 1), 1)
    divisor = b.select(is_special, 1, y)
    return b.select(is_special, b.binary("mul", x, y), b.binary("sdiv", x, divisor)), b.binary("srem", x, divisor)


def _floor_signed(b: Builder, x: Operand, y: Operand) -> tuple[Operand, Operand]:
    quotient, left = _divide_signed(b, x, y)
    is_above = b.binary("and", b.binary("icmp ne", left, 0), b.binary("icmp slt", b.binary("xor", left, y), 0))
    floored = b.select(is_above, b.binary("sub", quotient, 1), quotient)
    return floored, b.select(is_above, b.binary("add", left, y), left)


def _divide_unsigned(instruction: str) -> Emitter:
    return lambda b, x, y: b.select(b.binary("icmp eq", y, 0), 0, b.binary(instruction, x, b.intrinsic("umax", y, 1)))


def _shift(instruction: str) -> Emitter:
    def emit(b: Builder, x: Operand, y: Operand) -> Operand:
        last = int(x.element[1:]) - 1
        shifted = b.binary(instruction, x, b.intrinsic("umin", y, last))
        return shifted if instruction == "ashr" else b.select(b.binary("icmp ugt", y, last), 0, shifted)

    return emit


def _compare_integers(sign: str) -> dict[str, Emitter]:
    orders = {"less": "lt", "less_equal": "le", "greater": "gt", "greater_equal": "ge"}
    return {
        **{name: _binary(f"icmp {sign}{order}") for name, order in orders.items()},
        "equal": _binary("icmp eq"),
        "not_equal": _binary("icmp ne"),
        **{name: _intrinsic(f"{sign}max") for name in ("maximum", "fmax")},
        **{name: _intrinsic(f"{sign}min") for name in ("minimum", "fmin")},
        **{f"bitwise_{name}": _binary(name) for name in ("and", "or", "xor")},
        "invert": lambda b, x: b.binary("xor", x, -1),
    }


_C_FUNCTIONS = {
    **{name: name for name in ("exp", "expm1", "exp2", "log", "log1p", "log2", "log10", "cbrt", "hypot", "fmod")},
    **{name: name for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh", "nextafter", "erf", "erfc")},
    **{f"arc{name}": f"a{name}" for name in ("sin", "cos", "tan", "tan2", "sinh", "cosh", "tanh")},
}
_FLOAT: dict[str, Emitter] = {
    **{name: _from_library(symbol) for name, symbol in _C_FUNCTIONS.items()},
    **{name: _intrinsic(name) for name in ("sqrt", "floor", "ceil", "trunc", "rint", "copysign", "fabs")},
    "add": _binary("fadd"),
    "subtract": _binary("fsub"),
    "multiply": _binary("fmul"),
    "divide": _binary("fdiv"),
    "less": _binary("fcmp olt"),
    "less_equal": _binary("fcmp ole"),
    "equal": _binary("fcmp oeq"),
    "greater": _binary("fcmp ogt"),
    "greater_equal": _binary("fcmp oge"),
    "not_equal": _binary("fcmp une"),
    "maximum": _choose("ogt", True),
    "minimum": _choose("olt", True),
    "fmax": _choose("ogt", False),
    "fmin": _choose("olt", False),
    "positive": _unchanged,
    "conjugate": _unchanged,
    "absolute": _intrinsic("fabs"),
    "sign": _float_sign,
    "remainder": _float_remainder,
    "power": _float_power,
    "expit": _expit,
    "negative": lambda b, x: b.compute(x.element, x.lanes, f"fneg {x}", x),
    "square": lambda b, x: b.binary("fmul", x, x),
    "reciprocal": lambda b, x: b.binary("fdiv", 1.0, x),
    "isnan": lambda b, x: b.binary("fcmp uno", x, 0.0),
    "isinf": lambda b, x: b.binary("fcmp oeq", b.intrinsic("fabs", x), math.inf),
    "isfinite": lambda b, x: b.binary("fcmp one", b.intrinsic("fabs", x), math.inf),
    "signbit": lambda b, x: b.binary("fcmp olt", b.intrinsic("copysign", 1.0, x), 0.0),
}
_INTEGER: dict[str, Emitter] = {
    "add": _binary("add"),
    "subtract": _binary("sub"),
    "multiply": _binary("mul"),
    "left_shift": _shift("shl"),
    **dict.fromkeys(("positive", "conjugate", "floor", "ceil", "trunc"), _unchanged),
    "negative": lambda b, x: b.binary("sub", 0, x),
    "square": lambda b, x: b.binary("mul", x, x),
}
_BY_KIND: dict[str, dict[str, Any]] = {
    "f": _FLOAT,
    "i": {
        **_INTEGER,
        **_compare_integers("s"),
        "right_shift": _shift("ashr"),
        "absolute": lambda b, x: b.intrinsic("smax", x, b.binary("sub", 0, x)),
        "sign": lambda b, x: b.intrinsic("smax", b.intrinsic("smin", x, 1), -1),
        "floor_divide": lambda b, x, y: _floor_signed(b, x, y)[0],
        "remainder": lambda b, x, y: _floor_signed(b, x, y)[1],
        "fmod": lambda b, x, y: _divide_signed(b, x, y)[1],
    },
    "u": {
        **_INTEGER,
        **_compare_integers("u"),
        "right_shift": _shift("lshr"),
        "absolute": _unchanged,
        "sign": lambda b, x: b.intrinsic("umin", x, 1),
        "floor_divide": _divide_unsigned("udiv"),
        "remainder": _divide_unsigned("urem"),
        "fmod": _divide_unsigned("urem"),
    },
    "b": {
        **_compare_integers("u"),
        **{f"logical_{name}": _binary(name) for name in ("and", "or", "xor")},
        "add": _binary("or"),
        "multiply": _binary("and"),
        "logical_not": lambda b, x: b.binary("xor", x, 1),
    },
}


def find_emitter(function: np.ufunc, dtype: DType) -> Emitter | None:
    """What computes the ufunc on operands of `dtype`. Another library's ufunc may have the name of one of these."""
    name = function.__name__
    is_known = any(getattr(sys.modules.get(home), name, None) is function for home in ("numpy", "scipy.special"))
    emitter: Emitter | None = _BY_KIND[dtype.kind].get(name) if is_known else None
    return emitter


def emit_ufunc(b: Builder, function: np.ufunc, dtype: DType, *operands: Any) -> Operand:
    emitter = find_emitter(function, dtype)
    assert emitter
    return emitter(b, *operands)


def emit_cast(b: Builder, x: Operand, source: DType, target: DType) -> Operand:
    element, sign = get_element_type(target), "s" if source.kind == "i" else "u"
    if target.kind == "b":
        return b.binary("fcmp une" if source.kind == "f" else "icmp ne", x, 0)
    if element == x.element:
        return x
    if target.kind == "f":
        resize = "fpext" if element == "double" else "fptrunc"
        return b.convert(resize if source.kind == "f" else f"{sign}itofp", x, element)
    if source.kind != "f":
        is_narrower = source.kind != "b" and target.itemsize < source.itemsize
        return b.convert("trunc" if is_narrower else "sext" if sign == "s" else "zext", x, element)

    def truncate(instruction: str, integer: str) -> Operand:
        """NaN or a number out of range gives what the processor makes of it, as in NumPy."""
        converted = b.convert(instruction, x, integer)
        # Unfrozen, such a result would let LLVM drop the checks of an index that is made from it.
        return b.compute(integer, x.lanes, f"freeze {converted}", converted)

    if target == np.uint64:
        return b.select(b.binary("fcmp olt", x, 0.0), truncate("fptosi", "i64"), truncate("fptoui", "i64"))
    wide = truncate("fptosi", "i32" if np.can_cast(target, np.int32) else "i64")
    return wide if wide.element == element else b.convert("trunc", wide, element)
