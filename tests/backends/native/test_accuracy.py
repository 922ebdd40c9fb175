"""Native code is about as accurate as NumPy, on each kind of processor, and keeps NaN, infinities and signed zeros."""

import math
import platform

import mpmath
import numpy as np
import pytest
from scipy import special

import opwright as ow
import opwright_ops as ops
from opwright.backends.native.llvm import processor, ufuncs
from opwright.backends.primitives import build
from tests.backends.native.programs import run_primitives
from tests.backends.native.random_programs import draw_program
from tests.backends.native.test_random_programs import compare_back_ends

X86 = {
    "AVX-512": ("skylake-avx512", "+avx,+avx2,+fma,+avx512f,+avx512vl,+avx512bw,+avx512dq"),
    "AVX2": ("haswell", "+avx,+avx2,+fma"),
    "no extension": ("x86-64", ""),
}
EXACT = {
    np.exp: mpmath.exp,
    np.expm1: mpmath.expm1,
    np.log: mpmath.log,
    np.log1p: mpmath.log1p,
    np.tanh: mpmath.tanh,
    np.cosh: mpmath.cosh,
    np.sin: mpmath.sin,
    np.cos: mpmath.cos,
    special.expit: lambda x: 1 / (1 + mpmath.exp(-x)),
}
FLOATS = [np.float32, np.float64]


@pytest.fixture(params=X86 if platform.machine() in ("x86_64", "AMD64") else [None])
def each_processor(request, monkeypatch):
    if request.param:
        host = processor.get_host()
        target = processor.Processor(host.triple, *X86[request.param])
        if not all(host.has(feature[1:]) for feature in target.features.split(",") if feature):
            pytest.skip(f"this processor lacks {request.param}")
        monkeypatch.setattr(processor, "get_host", lambda: target)


def list_edges(dtype):
    """Numbers at and beside which some function overflows, vanishes or changes its method, with both signs."""
    info = np.finfo(dtype)
    logs = [math.log(x) for x in (info.max, info.tiny, info.smallest_subnormal, info.eps, 2)]
    turns = [math.pi / 2 * n for n in (0.5, 1, 2, 3, 29, 1000, 204551, 333771)]
    middles = [info.tiny, info.eps, info.eps / 4, 0.5**0.5, 1, 2**0.5, 22, 2**19, 1e22, logs[0] + logs[-1]]
    middles = np.abs(np.array([*middles, *logs, logs[-1] / 2, *turns], dtype))
    others = np.array([0, info.smallest_subnormal, info.max, np.inf, np.nan], dtype)
    x = np.concatenate([middles, np.nextafter(middles, 0), np.nextafter(middles, np.inf), others])
    return np.concatenate([x, -x])


def apply_natively(function, *arrays):
    return run_primitives(lambda *values: [build.ufunc(function, *values)], *arrays)[0]


def assert_within_roundings(found, expected, count, *inputs):
    with np.errstate(all="ignore"):
        is_close = np.abs(found - expected) <= count * np.spacing(np.abs(expected) / 2) * 2
    is_same = (found == expected) | (np.isnan(found) & np.isnan(expected))
    is_right = np.where(is_same, (np.signbit(found) == np.signbit(expected)) | np.isnan(found), is_close)
    assert is_right.all(), [x[~is_right][:4] for x in np.broadcast_arrays(*inputs, found, expected)]


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("function", EXACT, ids=lambda function: function.__name__)
def test_vector_functions_against_mpmath(each_processor, function, dtype):
    random = np.random.default_rng(0)
    x = np.concatenate([list_edges(dtype), (random.normal(size=300) * 10 ** random.uniform(-4, 2, 300)).astype(dtype)])
    with np.errstate(all="ignore"), mpmath.workprec(200):
        expected = function(x)
        for place in np.flatnonzero(np.isfinite(expected) & (expected != 0) & (np.abs(x) < 1e30)):
            expected[place] = float(EXACT[function](mpmath.mpf(float(x[place]))))
    assert_within_roundings(apply_natively(function, x), expected, 4, x)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("exponent", [-16, -2.5, -2, -1, -0.5, 0, 0.3, 0.5, 1, 1.5, 2, 3, 7, 15.5, 16, 17, np.inf])
def test_constant_powers(exponent, dtype):
    x = list_edges(dtype)
    with np.errstate(all="ignore"):
        expected = np.power(x, np.full_like(x, exponent))  # For a scalar, NumPy takes short cuts of its own.
    [found] = run_primitives(lambda x: [build.ufunc(np.power, x, exponent)], x)
    assert_within_roundings(found, expected, 32, x)


@pytest.mark.parametrize("dtype", [*FLOATS, np.int8, np.int64, np.uint8, np.uint64, np.bool_])
def test_every_ufunc_agrees_with_numpy_at_the_edges(dtype):
    kind = np.dtype(dtype).kind
    if kind == "f":
        x = np.concatenate([list_edges(dtype)[::5], np.array([0, -0.0, 1, -1, 2, -3, np.inf, -np.inf, np.nan], dtype)])
    else:
        x = np.array([0, 1, 2, 7, 8, 63, 64, 127, 128, 2**63 - 1, -(2**63), -7, -2, -1]).astype(dtype)
    for name in ufuncs._BY_KIND[kind]:
        function = getattr(np, name, None) or getattr(special, name)
        operands = [x[:, None], x][-function.nin :]
        with np.errstate(all="ignore"):
            expected = function(*operands)
        found = apply_natively(function, *operands)
        if expected.dtype.kind != "f" or name in ("maximum", "minimum", "fmax", "fmin"):  # Either zero may win.
            np.testing.assert_array_equal(found, expected, name, strict=True)
        else:
            assert_within_roundings(found, expected, {"power": 32, "erfc": 1000}.get(name, 6), *operands, name)


@pytest.mark.parametrize("source", FLOATS)
@pytest.mark.parametrize("target", ["bool", "int8", "uint8", "int16", "int32", "uint32", "int64", "uint64"])
def test_casts_of_floats(source, target):
    x = np.linspace(0, 1 if target == "bool" else np.iinfo(target).max * 0.999, 40).astype(source)
    x = np.concatenate([x, -x] if target.startswith("int") else [x])
    np.testing.assert_array_equal(ow.jit(lambda x: ops.cast(x, target), backend="native")(x), x.astype(target))


@pytest.mark.parametrize(
    ("shape", "compute"),
    [
        ((3_000_001,), np.sum),
        ((3, 1_000_001), lambda x: np.sum(x, 1)),
        ((1_000_001, 3), lambda x: np.sum(x, 0)),
        ((100_001, 33), lambda x: np.mean(x, 0)),
        ((3000, 5, 200), lambda x: np.sum(x, (0, 2))),
        ((3_000_001,), lambda x: np.sum(x[::7])),
        ((3_000_001,), lambda x: x @ x),
    ],
)
def test_long_sums_lose_no_more_than_pairwise_ones(shape, compute):
    x = np.full(shape, 0.1, np.float32)  # Equal terms all round the same way, so their errors add up.
    found = ow.jit(compute, backend="native")(x)
    np.testing.assert_allclose(found, compute(x.astype(np.float64)), rtol=2e-6)


@pytest.mark.parametrize("seed", range(8))
def test_random_programs_run_on_each_processor(each_processor, seed):
    compare_back_ends(seed)


@pytest.mark.parametrize("triple", ["aarch64-unknown-linux-gnu", "arm64-apple-darwin"])
def test_the_code_compiles_for_aarch64(triple, monkeypatch):
    target, assemblies = processor.Processor(triple, "generic", "+neon"), []

    class Assembly:
        def __init__(self, source, target):
            processor.optimise(module := processor.llvm.parse_assembly(source), machine := target.make_target_machine())
            assemblies.append(machine.emit_assembly(module))
            self.addresses = {"main": 0}

    monkeypatch.setattr(processor, "get_host", lambda: target)
    monkeypatch.setattr(processor, "MachineCode", Assembly)
    programs = [draw_program(seed)[:2] for seed in range(10)]
    programs.append((lambda x: [function(x @ x) for function in EXACT], [np.ones((99, 99), np.float32)]))
    for function, arguments in programs:
        ow.jit(function, backend="native").explain(*arguments)
    assert len(assemblies) >= len(programs)
    assert "fmla" in "".join(assemblies)
