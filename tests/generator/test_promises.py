"""What a definition says holds on every route: eagerly, under transforms, in graphs, and on large arrays."""

import numpy as np
import pytest
import yaml
from scipy import special

import opwright as ow
from opwright.dispatch.pointwise import is_thread_safe
from opwright.testing import verify_op

FLOATING = {"type": "dtype", "allowed": ["floating"]}
UNARY = {"summary": "An op.", "inputs": {"x": "T"}, "outputs": {"y": "T"}, "attrs": {"T": FLOATING}}
DOUBLE = UNARY | {"traits": ["elementwise"], "derivative": {"x": "2"}}
BY_HAND = """
import threading, time
import numpy as np

calls, busy = [], threading.Lock()

def scratch(x):
    is_alone = busy.acquire(blocking=False)
    calls.append((threading.get_ident(), is_alone))
    time.sleep(0.002)
    if is_alone:
        busy.release()
    return np.asarray(x) * 2

def in_c_order(x):
    y = np.empty_like(x)
    y.ravel("K")[:] = x.ravel() * 2
    return y

def ignoring_strides(x):
    return x * (2 + (min(x.strides, default=0) < 0))

def short_counter(x):
    y = np.zeros(x.shape, x.dtype)
    y.flat[: 2**16] = x.flat[: 2**16] * 2
    return y

def apply(trace, op, inputs, attrs, name, device):
    return trace.apply(op, inputs, attrs, name, device)

def count(x):
    calls.append(x)
    return x.tolist()
"""


def build(project, imports=None, **definitions):
    project.write("by_hand.py", BY_HAND)
    return project.build(yaml.safe_dump({"imports": imports or {}, "ops": definitions}, sort_keys=False))


@pytest.mark.parametrize("rule", [{}, {"batching": "x * Rsqrt(Mean(x * x, -1, True))"}])
def test_widen_holds_for_a_decomposition_on_every_route(project, rule):
    definition = UNARY | {"traits": ["widen"], "decomposition": "x * Rsqrt(Mean(x * x, -1, True))"} | rule
    norm, x = build(project, Norm=definition).norm, np.float16([300, 400])
    ow.save(lambda x: norm(x), project.root / "norm.pb", x)
    model = ow.load(project.root / "norm.pb")
    routes = [norm, norm, ow.jit(norm), lambda x: ow.vmap(norm)(x[None])[0], lambda x: model.run("output", {"x": x})]
    for route in routes:
        np.testing.assert_array_equal(route(x), np.float16([0.8485, 1.1314]), strict=True)
    slope = ow.grad(lambda x: norm(x)[0])
    for route in (slope, ow.jit(slope)):
        np.testing.assert_array_equal(route(x), slope(np.float32(x)).astype(np.float16), strict=True)


@pytest.mark.parametrize("size", [3, 2**18])
def test_a_quiet_decomposition_is_quiet_under_jit_and_its_neighbours_are_not(project, size):
    ops, x = build(project, Inverse=UNARY | {"traits": ["quiet"], "decomposition": "1 / Log(x)"}), np.zeros(size)
    with np.errstate(all="raise"):
        np.testing.assert_array_equal(ow.jit(ops.inverse)(x), x)
        with pytest.raises(FloatingPointError):
            ow.jit(lambda x: np.log(ops.inverse(x)))(x)


@pytest.fixture
def three_threads():
    before = ow.get_num_threads()
    ow.set_num_threads(3)
    yield
    ow.set_num_threads(before)


def on_chunks(function):
    array = pytest.importorskip("dask.array")
    return lambda x: function(array.from_array(x, x.size // 8)).compute(scheduler="threads", num_workers=3)


ROUTES = {"eager": lambda f: f, "fused": lambda f: ow.jit(lambda x: f(x + 0.0) - 1 + 1), "dask": on_chunks}


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("kind", ["plain", "thread_safe", "registered"])
def test_only_a_thread_safe_kernel_runs_on_several_threads_at_once(project, three_threads, route, kind):
    traits = ["elementwise", *["thread_safe"] * (kind != "plain")]
    ops, x = build(project, Double=DOUBLE | {"traits": traits, "kernel": "by_hand:scratch"}), np.arange(3e6)
    import by_hand

    if kind == "registered":
        ow.register_kernel(ops.double)(by_hand.scratch)
    np.testing.assert_array_equal(ROUTES[route](ops.double)(x), 2 * x)
    assert all(is_alone for _, is_alone in by_hand.calls) == (kind != "thread_safe")


def test_scipys_ufuncs_are_thread_safe_and_those_of_other_libraries_are_not(project, monkeypatch):
    ops = build(project, {"hand": "by_hand"}, Squash=DOUBLE | {"kernel": "hand.ufunc(np.tanh(x))"})
    monkeypatch.setattr("by_hand.ufunc", special.erf, raising=False)
    assert is_thread_safe(ops.squash.op, (np.ones(1),), {})
    monkeypatch.delattr(special, "erf")  # the same ufunc is now a stranger's
    assert not is_thread_safe(ops.squash.op, (np.ones(1),), {})


def test_losing_thread_safety_is_a_breaking_change(project):
    for folder, traits in {"old": ["elementwise", "thread_safe"], "new": ["elementwise"]}.items():
        project.write(
            f"{folder}/a.yaml", yaml.safe_dump({"ops": {"Twice": DOUBLE | {"traits": traits, "kernel": "2 * x"}}})
        )
    assert "no longer `thread_safe`" in project.run("compat", "old", "new", status=1).output
    project.run("compat", "new", "old")


@pytest.mark.parametrize(
    ("kernel", "traits", "check"),
    [
        ("in_c_order", [], "memory layout"),
        ("ignoring_strides", [], "memory layout"),
        ("short_counter", ["elementwise"], "large arrays"),
        ("short_counter", ["batchwise"], "large arrays"),
    ],
)
def test_verify_tries_other_layouts_and_large_sizes(project, kernel, traits, check):
    definition = UNARY | {"traits": traits, "kernel": f"by_hand:{kernel}", "gradient": {"x": "2 * grad"}}
    assert check in [failure.check for failure in verify_op(build(project, Double=definition).double).failures]


@pytest.mark.parametrize(
    ("fields", "name"),
    [
        ({"kernel": "np.expp(x)"}, "numpy:expp"),
        ({"kernel": "2 * x if rank(x) < 99 else np.linalg.nrom(x)"}, "numpy:linalg.nrom"),
        ({"kernel": "special.erff(x)"}, "scipy.special:erff"),
        ({"kernel": "by_hand:absent"}, "by_hand:absent"),
        ({"kernel": "2 * x", "batching": "no_such_module:rule"}, "no_such_module:rule"),
        ({"kernel": "2 * x", "numpy": "nonsense"}, "numpy.nonsense"),
    ],
)
def test_a_missing_name_is_a_placed_fault_that_spares_the_other_ops(project, fields, name):
    ops = build(project, {"special": "scipy.special"}, Bad=DOUBLE | fields, Good=DOUBLE | {"kernel": "2 * x"})
    assert ops.good(1.0) == 2
    output = project.run("verify", "my_ops", status=1).output
    assert f"a.yaml:4: Bad: FAILED definition: `{name}` cannot be found" in output
    assert "1 passed, 1 failed" in output


def test_a_numpy_name_may_use_an_alias_but_not_an_unknown_module(project):
    definition = DOUBLE | {"kernel": "special.exp2(x)", "derivative": {"x": "y * Log(2.0)"}}
    [fault] = project.faults(yaml.safe_dump({"ops": {"Twice": DOUBLE | {"kernel": "x", "numpy": "nonsense.name"}}}))
    assert "`nonsense` is not a module of NumPy" in fault
    build(project, {"special": "scipy.special"}, PowerOfTwo=definition | {"numpy": "special.exp2"})
    assert ow.grad(special.exp2)(1.0) == pytest.approx(2 * np.log(2))


@pytest.mark.parametrize(
    ("default", "x", "expected"),
    [
        ("real(T)", np.complex64(1), "float32"),
        ("real(T)", 1j, "float64"),
        ("complex(T)", np.float32(1), "complex64"),
        ("T", np.float16(1), "float16"),
        ("T", np.int8(1), "float64"),
    ],
)
def test_a_python_number_takes_the_default_that_follows_from_another_input(project, default, x, expected):
    attrs = {"T": "dtype", "R": {"type": "dtype", "default": default}}
    ops = build(
        project, Pick=UNARY | {"inputs": {"r": "R", "x": "T"}, "outputs": {"y": "R"}, "attrs": attrs, "kernel": "r"}
    )
    for route in (ops.pick, ops.pick, ow.jit(ops.pick)):
        assert route(0.5, x).dtype == expected
    assert ops.pick(np.float64(0.5), x).dtype == "float64"


def test_a_tracing_function_may_just_apply_the_op(project):
    ops = build(
        project,
        Double=DOUBLE | {"kernel": "2 * x", "tracing": "by_hand:apply"},
        Run=UNARY | {"attrs": {"T": FLOATING, "f": "function"}, "kernel": "f(x)", "tracing": "by_hand:apply"},
        Count=UNARY | {"traits": ["stateful"], "kernel": "by_hand:count", "tracing": "by_hand:apply"},
    )
    import by_hand

    x = np.float32([1, 2])
    for route in (ow.jit, ow.vmap, lambda f: ow.jit(ow.vmap(f))):
        np.testing.assert_array_equal(route(ops.double)(x), 2 * x, strict=True)
    assert ow.jit(ow.grad(ops.double))(1.0) == 2
    np.testing.assert_array_equal(ow.jit(lambda x: ops.run(x, np.negative))(x), -x)
    with pytest.raises(ow.MissingGradientError):
        ow.grad(ops.run)(1.0, np.negative)
    np.testing.assert_array_equal(ow.jit(lambda x: [ops.count(x), ops.count(x)][1])(x), x, strict=True)
    assert len(by_hand.calls) == 2
