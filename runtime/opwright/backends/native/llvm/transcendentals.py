"""Exponentials, logarithms and sines of vectors. They are within a few roundings, and keep NaN, infinities and zeros.

Each reduces its argument to a short interval, and sums a series there.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from opwright.backends.native.llvm.builder import Builder, Operand, mangle


class _Format(NamedTuple):
    integer: str
    digits: int
    """How many bits the fraction has."""
    bias: int
    exp_terms: int
    log_terms: int

    @property
    def rounder(self) -> float:
        """Adding this rounds a number to an integer, which the sum's lowest bits then hold."""
        return 1.5 * 2.0**self.digits

    def split_log_of_two(self) -> tuple[float, float]:
        """Two numbers that add up to it. The first has so few digits that its product with an exponent is exact."""
        scale = 2 ** (self.digits - 12)
        high = math.floor(math.log(2) * scale) / scale
        return high, math.log(2) - high + 2.3190468138462996e-17


_FORMATS = {"float": _Format("i32", 23, 127, 7, 5), "double": _Format("i64", 52, 1023, 13, 11)}
_HALF_PI_PARTS = (1.5707963267341256, 6.077100506303966e-11, 2.0222662487111665e-21, 8.4784276603689e-32)
"""These add up to half of pi. The first three have only 33 bits each, so that their multiples are exact."""
_LARGEST_REDUCED = 2.0**19


def call_per_lane(b: Builder, name: str, *operands: Operand) -> Operand:
    """The C library's function, on one lane at a time."""
    operands = tuple(b.match(*operands))
    first = operands[0]
    name += "f" * (first.element == "float")
    if first.lanes == 1:
        return b.call(name, *operands)
    result = first
    for lane in range(first.lanes):
        value = b.call(name, *(b.shuffle(operand, 1, lane, 1) for operand in operands))
        result = b.compute(first.element, first.lanes, f"insertelement {result}, {value}, i32 {lane}", result, value)
    return result


def _sum_series(b: Builder, x: Operand, coefficients: Sequence[float]) -> Operand:
    total = b.intrinsic("fmuladd", coefficients[-1], x, coefficients[-2])
    for coefficient in coefficients[-3::-1]:
        total = b.intrinsic("fmuladd", total, x, coefficient)
    return total


def _clamp(b: Builder, x: Operand, low: float, high: float) -> Operand:
    """NaN stays."""
    x = b.select(b.binary("fcmp ogt", low, x), low, x)
    return b.select(b.binary("fcmp olt", high, x), high, x)


def _make_power_of_two(b: Builder, rounded: Operand, shift: int = 0) -> Operand:
    """2 ** (n + shift), given n plus the format's `rounder`."""
    format = _FORMATS[rounded.element]
    exponent = b.binary("add", b.convert("bitcast", rounded, format.integer), format.bias + shift)
    return b.convert("bitcast", b.binary("shl", exponent, format.digits), rounded.element)


def _reduce_exponential(b: Builder, x: Operand) -> tuple[Operand, Operand]:
    """With `exp(x) = 2**n * (1 + p)`, n plus the format's `rounder`, and p."""
    format = _FORMATS[x.element]
    rounded = b.intrinsic("fmuladd", x, 1 / math.log(2), format.rounder)
    for part in format.split_log_of_two():
        x = b.intrinsic("fmuladd", b.binary("fsub", rounded, format.rounder), -part, x)
    series = _sum_series(b, x, [1 / math.factorial(n) for n in range(2, format.exp_terms + 1)])
    return rounded, b.intrinsic("fmuladd", b.binary("fmul", x, x), series, x)


def exp(b: Builder, x: Operand) -> Operand:
    format = _FORMATS[x.element]
    limit = (format.bias + format.digits + 3) * math.log(2)
    rounded, p = _reduce_exponential(b, _clamp(b, x, -limit, limit))
    # The power is applied in two halves, as it may itself be out of range where the result is not.
    n = b.binary("fsub", rounded, format.rounder)
    half = b.intrinsic("fmuladd", n, 0.5, format.rounder)
    rest = b.binary("fsub", rounded, b.binary("fsub", half, format.rounder))
    first = _make_power_of_two(b, half)
    return b.binary("fmul", b.intrinsic("fmuladd", first, p, first), _make_power_of_two(b, rest))


def expm1(b: Builder, x: Operand) -> Operand:
    format = _FORMATS[x.element]
    rounded, p = _reduce_exponential(b, _clamp(b, x, -2.0 * format.digits, (format.bias + 1.4) * math.log(2)))
    half = _make_power_of_two(b, rounded, -1)
    result = b.binary("fmul", b.intrinsic("fmuladd", half, p, b.binary("fsub", half, 0.5)), 2.0)
    return b.select(b.binary("fcmp olt", b.intrinsic("fabs", x), 2.0 ** -(format.digits + 2)), x, result)


def tanh(b: Builder, x: Operand) -> Operand:
    doubled = b.binary("fmul", b.intrinsic("fabs", x), 2.0)
    rounded, p = _reduce_exponential(b, b.select(b.binary("fcmp olt", 44.0, doubled), 44.0, doubled))
    power = _make_power_of_two(b, rounded)
    grown = b.intrinsic("fmuladd", power, p, b.binary("fsub", power, 1.0))
    return b.intrinsic("copysign", b.binary("fdiv", grown, b.binary("fadd", grown, 2.0)), x)


def cosh(b: Builder, x: Operand) -> Operand:
    root = exp(b, b.binary("fmul", b.intrinsic("fabs", x), 0.5))  # exp(x) overflows a little before cosh(x) does.
    half = b.binary("fmul", b.binary("fmul", root, 0.5), root)
    return b.binary("fadd", half, b.binary("fdiv", 0.25, half))


def log(b: Builder, x: Operand) -> Operand:
    format = _FORMATS[x.element]
    is_subnormal = b.binary("fcmp olt", x, 2.0 ** (1 - format.bias))
    bits = b.convert("bitcast", b.select(is_subnormal, b.binary("fmul", x, 2.0**format.digits), x), format.integer)
    # x is 2**n * m, with m within a factor of the square root of two from 1.
    lowest = ((format.bias - 1) << format.digits) + round((math.sqrt(2) - 1) * 2**format.digits)
    exponent = b.binary("ashr", b.binary("sub", bits, lowest), format.digits)
    m = b.convert("bitcast", b.binary("sub", bits, b.binary("shl", exponent, format.digits)), x.element)
    n = b.convert("sitofp", exponent if format.integer == "i32" else b.convert("trunc", exponent, "i32"), x.element)
    n = b.select(is_subnormal, b.binary("fsub", n, format.digits), n)
    f = b.binary("fsub", m, 1.0)
    s = b.binary("fdiv", f, b.binary("fadd", m, 1.0))
    square = b.binary("fmul", s, s)
    series = _sum_series(b, square, [2 / (2 * k + 1) for k in range(1, format.log_terms)])
    high, low = format.split_log_of_two()
    excess = b.binary("fsub", b.binary("fmul", square, series), f)
    correction = b.intrinsic("fmuladd", s, excess, b.binary("fmul", n, low))
    result = b.intrinsic("fmuladd", n, high, b.binary("fadd", f, correction))
    result = b.select(b.binary("fcmp ueq", x, math.inf), x, result)
    result = b.select(b.binary("fcmp oeq", x, 0.0), -math.inf, result)
    return b.select(b.binary("fcmp olt", x, 0.0), math.nan, result)


def log1p(b: Builder, x: Operand) -> Operand:
    total = b.binary("fadd", x, 1.0)
    result = log(b, total)
    lost = b.binary("fdiv", b.binary("fsub", x, b.binary("fsub", total, 1.0)), total)
    is_finite = b.binary("fcmp one", b.intrinsic("fabs", result), math.inf)
    result = b.select(is_finite, b.binary("fadd", result, lost), result)
    return b.select(b.binary("fcmp oeq", total, 1.0), x, result)


def _compute_sine(b: Builder, x: Operand, quarter_turns: int) -> Operand:
    """`sin(x + quarter_turns * pi / 2)`, for float64s up to `_LARGEST_REDUCED`."""
    rounder = _FORMATS["double"].rounder
    rounded, r = b.intrinsic("fmuladd", x, 2 / math.pi, rounder), x
    for part in _HALF_PI_PARTS:
        r = b.intrinsic("fmuladd", b.binary("fsub", rounded, rounder), -part, r)
    square = b.binary("fmul", r, r)
    sine = _sum_series(b, square, [(-1) ** k / math.factorial(2 * k + 1) for k in range(1, 9)])
    sine = b.intrinsic("fmuladd", b.binary("fmul", r, square), sine, r)
    cosine = _sum_series(b, square, [(-1) ** k / math.factorial(2 * k) for k in range(9)])
    quadrant = b.binary("add", b.convert("bitcast", rounded, "i64"), quarter_turns)
    result = b.select(b.binary("icmp eq", b.binary("and", quadrant, 1), 0), sine, cosine)
    result = b.select(b.binary("icmp eq", b.binary("and", quadrant, 2), 0), result, b.binary("fmul", result, -1.0))
    return result if quarter_turns else b.select(b.binary("fcmp oeq", x, 0.0), x, result)


def _with_library_for_hard_lanes(
    name: str, compute: Callable[..., Operand], is_hard: Callable[..., Operand]
) -> Callable[..., Operand]:
    """`compute`, in float64, but the C library's function in the lanes where `is_hard`."""

    def call(b: Builder, *operands: Operand) -> Operand:
        first = operands[0]
        if (symbol := f"{name}.{mangle(first)}") not in b.definitions:  # It has a branch, so it is a function.
            inner = Builder(b.definitions)
            given = [Operand(first.element, f"%x{place}", first.lanes) for place in range(len(operands))]
            wide = [x if x.element == "double" else inner.convert("fpext", x, "double") for x in given]
            hard, quick = is_hard(inner, *wide), compute(inner, *wide)
            quick = quick if first.element == "double" else inner.convert("fptrunc", quick, "float")
            any_hard = inner.run("i1", inner.declare("i1", f"llvm.vector.reduce.or.{mangle(hard)}", hard))
            inner.write(f"br {any_hard}, label %hard, label %easy", "easy:", f"ret {quick}", "hard:")
            inner.write(f"ret {inner.select(hard, call_per_lane(inner, name, *given), quick)}")
            b.definitions[symbol] = inner.finish(f"internal {first.type} @{symbol}({', '.join(map(str, given))})")
        return b.call(symbol, *operands)

    return call


def _is_large_angle(b: Builder, x: Operand) -> Operand:
    return b.binary("fcmp ogt", b.intrinsic("fabs", x), _LARGEST_REDUCED)


def _compute_logarithm_of_power(b: Builder, x: Operand, y: Operand) -> Operand:
    return b.binary("fmul", y, log(b, x))


def _is_hard_power(b: Builder, x: Operand, y: Operand) -> Operand:
    """The error of `exp(y * log(x))` grows with the product. A whole power may have to be exact."""
    is_large = b.binary("fcmp ugt", b.intrinsic("fabs", _compute_logarithm_of_power(b, x, y)), 16.0)
    return b.binary("or", is_large, b.binary("fcmp oeq", b.intrinsic("rint", y), y))


VECTOR_FUNCTIONS: dict[str, Callable[..., Operand]] = {
    **{function.__name__: function for function in (exp, expm1, tanh, cosh, log, log1p)},
    "sin": _with_library_for_hard_lanes("sin", lambda b, x: _compute_sine(b, x, 0), _is_large_angle),
    "cos": _with_library_for_hard_lanes("cos", lambda b, x: _compute_sine(b, x, 1), _is_large_angle),
    "pow": _with_library_for_hard_lanes(
        "pow", lambda b, *xy: exp(b, _compute_logarithm_of_power(b, *xy)), _is_hard_power
    ),
}
