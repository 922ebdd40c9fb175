"""Each elementwise op and its derivatives against mpmath, at the arguments where formulas overflow or cancel."""

import functools
import itertools

import mpmath as mp
import numpy as np
import pytest
from numpy import inf

import opwright as ow
from opwright_ops import raw

TOLERANCE = {"float32": 3e-5, "complex64": 3e-5, "float64": 2e-12, "complex128": 2e-12}

# Each op with its function and derivative.
ELEMENTARY = {
    "Square": (lambda x: x * x, lambda x: 2 * x),
    "Reciprocal": (lambda x: 1 / x, lambda x: -1 / x**2),
    "Sqrt": (mp.sqrt, lambda x: 0.5 / mp.sqrt(x)),
    "Rsqrt": (lambda x: 1 / mp.sqrt(x), lambda x: -0.5 / mp.sqrt(x) ** 3),
    "Exp": (mp.exp, mp.exp),
    "Expm1": (mp.expm1, mp.exp),
    "Log": (mp.log, lambda x: 1 / x),
    "Log1p": (mp.log1p, lambda x: 1 / (1 + x)),
    "Sigmoid": (lambda x: 1 / (1 + mp.exp(-x)), lambda x: mp.sech(x / 2) ** 2 / 4),
    "Sin": (mp.sin, mp.cos),
    "Cos": (mp.cos, lambda x: -mp.sin(x)),
    "Tan": (mp.tan, lambda x: mp.sec(x) ** 2),
    "Sinh": (mp.sinh, mp.cosh),
    "Cosh": (mp.cosh, mp.sinh),
    "Tanh": (mp.tanh, lambda x: mp.sech(x) ** 2),
    "Asin": (mp.asin, lambda x: 1 / mp.sqrt(1 - x * x)),
    "Acos": (mp.acos, lambda x: -1 / mp.sqrt(1 - x * x)),
    "Atan": (mp.atan, lambda x: 1 / (1 + x * x)),
    "Asinh": (mp.asinh, lambda x: 1 / mp.sqrt(1 + x * x)),
    "Acosh": (mp.acosh, lambda x: 1 / (mp.sqrt(x - 1) * mp.sqrt(x + 1))),
    "Atanh": (mp.atanh, lambda x: 1 / (1 - x * x)),
}


def scaled_i(order, x):
    return mp.besseli(order, x) * mp.exp(-abs(x))


@functools.cache
def bessel_k(order, x):
    """Four ops need each value, and mpmath is slow at whole orders."""
    return mp.besselk(order, x)


def scaled_k(order, x):
    return bessel_k(order, x) * mp.exp(x)


def normal_quantile(p):
    if not 0 < p < 1:
        return mp.nan
    return mp.findroot(lambda y: mp.log(mp.ncdf(y) / p), -mp.sqrt(-2 * mp.log(p)))


def trigamma(x):
    return mp.psi(1, x) if x > 0 else (mp.pi / mp.sinpi(x)) ** 2 - mp.psi(1, 1 - x)


# These also give the arguments to try: oscillating functions of huge ones have no digit that rounding leaves alone.
ALL, POSITIVE, WAVE = (-inf, inf), (0, inf), (-1e3, 1e3)
SPECIAL = {
    "Erf": (mp.erf, lambda x: 2 * mp.exp(-x * x) / mp.sqrt(mp.pi), ALL),
    "Erfc": (lambda x: mp.erfc(min(x, 99)), lambda x: -2 * mp.exp(-x * x) / mp.sqrt(mp.pi), ALL),
    "Erfinv": (mp.erfinv, lambda x: mp.exp(mp.erfinv(x) ** 2) * mp.sqrt(mp.pi) / 2, (-1, 1)),
    "Ndtri": (normal_quantile, lambda x: 1 / mp.npdf(normal_quantile(x)), (0, 1)),
    "Lgamma": (lambda x: mp.loggamma(x).real, mp.digamma, (-1e3, inf)),
    "Digamma": (mp.digamma, trigamma, (-1e3, inf)),
    "BesselI0": (lambda x: mp.besseli(0, x), lambda x: mp.besseli(1, x), ALL),
    "BesselI1": (lambda x: mp.besseli(1, x), lambda x: mp.besseli(0, x) - mp.besseli(1, x) / x, ALL),
    "BesselI0e": (lambda x: scaled_i(0, x), lambda x: scaled_i(1, x) - mp.sign(x) * scaled_i(0, x), ALL),
    "BesselI1e": (lambda x: scaled_i(1, x), lambda x: scaled_i(0, x) - (mp.sign(x) + 1 / x) * scaled_i(1, x), ALL),
    "BesselJ0": (mp.j0, lambda x: -mp.j1(x), WAVE),
    "BesselJ1": (mp.j1, lambda x: mp.besselj(1, x, derivative=1), WAVE),
    "BesselK0": (lambda x: bessel_k(0, x), lambda x: -bessel_k(1, x), POSITIVE),
    "BesselK1": (lambda x: bessel_k(1, x), lambda x: -bessel_k(0, x) - bessel_k(1, x) / x, POSITIVE),
    "BesselK0e": (lambda x: scaled_k(0, x), lambda x: scaled_k(0, x) - scaled_k(1, x), POSITIVE),
    "BesselK1e": (lambda x: scaled_k(1, x), lambda x: scaled_k(1, x) * (1 - 1 / x) - scaled_k(0, x), POSITIVE),
    "BesselY0": (lambda x: mp.bessely(0, x), lambda x: -mp.bessely(1, x), (0, 1e3)),
    "BesselY1": (lambda x: mp.bessely(1, x), lambda x: mp.bessely(0, x) - mp.bessely(1, x) / x, (0, 1e3)),
    "Dawsn": (lambda x: x * mp.hyp1f1(1, 1.5, -x * x), lambda x: mp.hyp1f1(1, 0.5, -x * x), ALL),
    "Expint": (mp.ei, lambda x: mp.exp(x) / x, POSITIVE),
    "FresnelCos": (mp.fresnelc, lambda x: mp.cospi(x * x / 2), ALL),
    "FresnelSin": (mp.fresnels, lambda x: mp.sinpi(x * x / 2), ALL),
    "Spence": (lambda x: mp.polylog(2, 1 - x).real, lambda x: mp.log(x) / (1 - x) if x != 1 else -1, POSITIVE),
}


def extremes(dtype):
    """Magnitudes whose squares, sums or reciprocals are out of range."""
    info = np.finfo(dtype)
    tiny, huge = float(info.tiny), float(info.max)
    return [tiny / 64, tiny * 3, tiny**0.6, huge**0.6, huge * 0.9]


def reals(dtype):
    info = np.finfo(dtype)
    overflow = float(np.log(info.max))
    magnitudes = [1e-10, 5e-4, 0.3, 1 - float(info.eps), 1, 1 + float(info.eps), 2.5, 9.25, 20.25, 40.5, 600.25]
    magnitudes += [overflow - 9, overflow + 0.4, overflow + 3, 1e7, *extremes(dtype)]
    return [sign * magnitude for magnitude in magnitudes for sign in (1, -1)]


def complexes(dtype):
    """All four quadrants, and both sides of each axis."""
    subnormal, _, small, large, huge = extremes(dtype)
    overflow = float(np.log(np.finfo(dtype).max))
    pairs = [(2, 0), (0.5, 0), (2, 1), (1, 1e-9), (1e-5, 1e-5), (20, 1), (overflow + 0.1, 0.8), (1e3, 1), (large, 1)]
    pairs += [(small, small), (subnormal, subnormal), (huge, huge)]
    signs = (1.0, -1.0)
    return [complex(s * a, t * b) for pair in pairs for a, b in {pair, pair[::-1]} for s in signs for t in signs]


def exactly(number):
    if not isinstance(number, complex):
        return mp.mpf(number)
    nudge = mp.mpf(2) ** -80  # mpmath has no signed zero to tell the sides of a cut apart
    return mp.mpc(*(part or nudge * np.copysign(1, part) for part in (number.real, number.imag)))


def mismatches(computed, truth, arguments):
    """Where the truth is representable, the result must be near it; where a real one is too large, infinite."""
    info, tolerance = np.finfo(computed.dtype), TOLERANCE[computed.dtype.name]
    is_complex = computed.dtype.kind == "c"
    for result, *point in zip(computed.tolist(), *(array.tolist() for array in arguments), strict=True):
        # Formulas cancel about as many digits as a huge argument has, and complex ones as many as a tiny one's inverse.
        decades = [np.log10(max(abs(x.real), abs(x.imag))) for x in point if x]
        with mp.workdps(50 + int(max(map(abs, decades)) if is_complex else max(0, *decades))):
            try:
                expected = truth(*map(exactly, point))
            except (ZeroDivisionError, ValueError):  # a pole
                continue
            if not mp.isfinite(expected) or (expected.imag and not is_complex):
                continue
            if max(abs(expected.real), abs(expected.imag)) > float(info.max):
                is_right = is_complex or result == inf * mp.sign(expected.real)
            else:
                is_right = abs(result - expected) <= tolerance * abs(expected) + float(info.tiny)
            if not is_right:
                yield f"at {point}: {result}, not {mp.nstr(expected, 15)}"


def value_and_derivatives(name, arguments, by):
    """For complex numbers the gradient is the conjugate of the derivative."""
    op = getattr(raw, name)
    with np.errstate(all="ignore"):
        results = [op(*arguments)]
        for index in by:
            _, pullback = ow.vjp(lambda x, i=index: op(*arguments[:i], x, *arguments[i + 1 :]), arguments[index])
            results.append(np.conj(pullback(np.ones_like(results[0]))[0]))
    return results


def check(name, points, dtype, function, *derivatives):
    arguments = tuple(np.array(points, dtype).reshape(len(points), -1).T)
    by = [index for index, derivative in enumerate(derivatives) if derivative]
    truths = [function, *filter(None, derivatives)]
    results = zip(["value", *by], value_and_derivatives(name, arguments, by), truths, strict=True)
    faults = [f"{label} {fault}" for label, result, truth in results for fault in mismatches(result, truth, arguments)]
    assert not faults, f"{len(faults)} wrong:\n" + "\n".join(faults[:: 1 + len(faults) // 8])


real_dtypes = pytest.mark.parametrize("dtype", ["float32", "float64"])
complex_dtypes = pytest.mark.parametrize("dtype", ["complex64", "complex128"])


@real_dtypes
@pytest.mark.parametrize("name", ELEMENTARY)
def test_elementary_functions(name, dtype):
    function, derivative = ELEMENTARY[name]
    check(name, reals(dtype), dtype, function, lambda x: mp.nan if function(x).imag else derivative(x))


@complex_dtypes
@pytest.mark.parametrize("name", ELEMENTARY)
def test_elementary_functions_of_complex_numbers(name, dtype):
    check(name, complexes(dtype), dtype, *ELEMENTARY[name])


@real_dtypes
@pytest.mark.parametrize("name", SPECIAL)
def test_special_functions(name, dtype):
    function, derivative, (low, high) = SPECIAL[name]
    check(name, [x for x in reals(dtype) if low < x < high], dtype, function, derivative)


QUOTIENT = (lambda x, y: x / y, lambda x, y: 1 / y, lambda x, y: -x / y**2)
BINARY = {
    "Div": QUOTIENT,
    "RealDiv": QUOTIENT,
    "DivNoNan": QUOTIENT,
    "Xdivy": QUOTIENT,
    "Xlogy": (lambda x, y: x * mp.log(y), lambda x, y: mp.log(y), lambda x, y: x / y),
    "Xlog1py": (lambda x, y: x * mp.log1p(y), lambda x, y: mp.log1p(y), lambda x, y: x / (1 + y)),
    "Atan2": (mp.atan2, lambda y, x: x / (x * x + y * y), lambda y, x: -y / (x * x + y * y)),
}


@real_dtypes
@pytest.mark.parametrize("name", BINARY)
def test_binary_functions(name, dtype):
    magnitudes = [0.7, *extremes(dtype)]
    check(name, list(itertools.product([-3, *magnitudes], magnitudes)), dtype, *BINARY[name])


@complex_dtypes
@pytest.mark.parametrize("name", ["Div", "RealDiv", "DivNoNan", "Xdivy"])
def test_complex_quotients(name, dtype):
    magnitudes = [0.7, *extremes(dtype)]
    points = [(x * (1 + 1j), y * (1 - 0.75j)) for x, y in itertools.product(magnitudes, repeat=2)]
    check(name, points, dtype, *QUOTIENT)


@real_dtypes
def test_powers(dtype):
    points = list(itertools.product([0.7, 1, 3, *extremes(dtype)], [-2, -0.5, 0, 2.0**-20, 0.5, 1, 2, 40]))
    check("Pow", points, dtype, mp.power, lambda x, y: y * x ** (y - 1), lambda x, y: x**y * mp.log(x))


@complex_dtypes
def test_polar_parts(dtype):
    check("ComplexAbs", complexes(dtype), dtype, abs, lambda x: abs(x) / x)
    check("Sign", complexes(dtype), dtype, mp.sign)
    check("Angle", [z for z in complexes(dtype) if z.imag], dtype, mp.arg, lambda x: -1j / x)


def tail_by_shape(a, x, order=1):
    """Of the smaller tail, as that has the digits."""
    if x < a:
        return mp.diff(
            lambda a: x**a * mp.exp(-x) * mp.rgamma(a + 1) * mp.hyp1f1(1, a + 1, x, maxterms=10**6), a, order
        )
    return -mp.diff(lambda a: mp.gammainc(a, x, regularized=True), a, order)


@real_dtypes
def test_incomplete_gamma(dtype):
    points = list(itertools.product([1e-8, 0.5, 3.5, 39.5, 150.5], [1e-30, 0.9, 1.1, 5, 38, 41, 160, 500]))

    def density(a, x):
        return x ** (a - 1) * mp.exp(-x) / mp.gamma(a)

    check("Igamma", points, dtype, lambda a, x: mp.gammainc(a, 0, x, regularized=True), tail_by_shape, density)
    check("Igammac", points, dtype, lambda a, x: mp.gammainc(a, x, regularized=True), None, lambda a, x: -density(a, x))
    check("IgammaGradA", [(1e6 + 0.5, 1e6 - 500), (3000.5, 3100)], dtype, tail_by_shape)


@pytest.mark.parametrize(("a", "x"), [(1e-8, 2.0), (0.5, 1e-30), (3.5, 5.0), (39.5, 41.0), (99.5, 400.0), (1e4, 9.8e3)])
def test_the_second_derivative_of_incomplete_gamma_by_its_shape(a, x):
    with mp.workdps(30):
        expected = float(tail_by_shape(mp.mpf(a), mp.mpf(x), order=2))
    np.testing.assert_allclose(ow.grad(ow.grad(raw.Igamma))(a, x), expected, rtol=1e-8)


@real_dtypes
def test_incomplete_beta(dtype):
    def density(a, b, x):
        return x ** (a - 1) * (1 - x) ** (b - 1) / mp.beta(a, b)

    points = list(itertools.product([1e-5, 1, 200], [0.5, 30], [1e-30, 0.3, 1 - 2.0**-20]))
    check("Betainc", points, dtype, lambda a, b, x: mp.betainc(a, b, 0, x, regularized=True), None, None, density)


@real_dtypes
def test_polygamma_and_zeta(dtype):
    points = [*itertools.product([0, 1, 2, 30], [1e-9, 0.5, 50, 1e30, -1e-9, -3.25]), (100, 1e4), (200, 90), (200, 500)]
    check("Polygamma", points, dtype, lambda n, x: mp.psi(int(n), x), None, lambda n, x: mp.psi(int(n) + 1, x))
    points = [*itertools.product([1 + 2.0**-20, 2.5, 20], [1e-9, 0.5, 1e12]), (2, -3.25), (3, -3.25)]
    check("Zeta", points, dtype, mp.zeta, None, lambda s, q: -s * mp.zeta(s + 1, q))


# The op, the argument, and the limits of its value and derivative there.
LIMITS = [
    ("Exp", -inf, 0, 0), ("Expm1", -inf, -1, 0), ("Expm1", 0, 0, 1), ("Log", 0, -inf, inf), ("Log", inf, inf, 0),
    ("Log1p", -1, -inf, inf), ("Sqrt", 0, 0, inf), ("Sqrt", inf, inf, 0), ("Rsqrt", 0, inf, -inf), ("Rsqrt", inf, 0, 0),
    ("Reciprocal", 0, inf, -inf), ("Reciprocal", inf, 0, 0), ("Abs", 0, 0, 0), ("Abs", -inf, inf, -1),
    ("Sigmoid", -inf, 0, 0), ("Sigmoid", inf, 1, 0), ("Sigmoid", 0, 0.5, 0.25), ("Tanh", -inf, -1, 0),
    ("Asin", 1, np.pi / 2, inf), ("Acos", -1, np.pi, -inf), ("Atan", inf, np.pi / 2, 0), ("Asinh", -inf, -inf, 0),
    ("Acosh", 1, 0, inf), ("Acosh", inf, inf, 0), ("Atanh", 1, inf, inf), ("Atanh", -1, -inf, inf),
    ("Erf", -inf, -1, 0), ("Erfc", inf, 0, 0), ("Erfinv", 1, inf, inf), ("Ndtri", 0, -inf, inf),
    ("Lgamma", inf, inf, inf), ("Digamma", inf, inf, 0), ("Tanh", 0, 0, 1),
    ("BesselI0", 0, 1, 0), ("BesselI0", -inf, inf, -inf), ("BesselI1", 0, 0, 0.5), ("BesselI1", -inf, -inf, inf),
    ("BesselI0e", 0, 1, 0), ("BesselI0e", inf, 0, 0), ("BesselI1e", 0, 0, 0.5), ("BesselI1e", -inf, 0, 0),
    ("BesselJ0", 0, 1, 0), ("BesselJ0", inf, 0, 0), ("BesselJ1", 0, 0, 0.5), ("BesselJ1", inf, 0, 0),
    *((f"BesselK{kind}", *limit) for kind in ("0", "1", "0e", "1e") for limit in [(0, inf, -inf), (inf, 0, 0)]),
    *((f"BesselY{kind}", *limit) for kind in "01" for limit in [(0, -inf, inf), (inf, 0, 0)]),
    ("Dawsn", 0, 0, 1), ("Dawsn", inf, 0, 0), ("Expint", 0, -inf, inf), ("Expint", inf, inf, inf),
    ("FresnelCos", 0, 0, 1), ("FresnelSin", 0, 0, 0), ("Spence", 0, np.pi**2 / 6, -inf), ("Spence", inf, -inf, 0),
]  # fmt: skip


@pytest.mark.parametrize(("name", "x", "value", "slope"), LIMITS)
def test_limits(name, x, value, slope):
    for dtype in ("float32", "float64"):
        results = value_and_derivatives(name, (np.array(x, dtype),), [0])
        np.testing.assert_allclose(results, [value, slope], rtol=1e-6, atol=1e-300)
