"""The native back end with the rest of Opwright: transforms, state, users' ops, and nodes that run on NumPy."""

import importlib

import numpy as np
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose, assert_array_equal

import opwright as ow
import opwright_ops as ops
from opwright.backends.primitives import build, reduces, reduction
from opwright.testing import verify_op
from opwright_gen.cli import main

ALL_NATIVE = "Every node is machine code."
X = np.linspace(0.1, 2, 40)
LIBRARY = """
category: custom
ops:
  Swish: &swish
    summary: Is seen to call ufuncs.
    inputs: {x: float64}
    outputs: {y: float64}
    traits: [elementwise]
    kernel: x / (1 + np.exp(-x))
  CheckedLog:
    <<: *swish
    domain: {x > 0: x must be positive}
    kernel: np.log(x)
    derivative: {x: 1 / x}
  Scale:
    summary: Has a condition on the value of a static input.
    inputs: {x: float64, factor: {type: int32, static: true}}
    outputs: {y: float64}
    traits: [elementwise]
    requires: {factor > 0: the factor must be positive}
    kernel: x * factor
  Centre: &centre
    summary: Has a decomposition.
    inputs: {x: float64}
    outputs: {y: float64}
    requires: {rank(x) == 1: x must be a vector}
    shape: shape(x)
    decomposition: x - Mean(x, 0)
  Sorted:
    summary: Has only a kernel.
    inputs: {x: float64}
    outputs: {y: float64}
    shape: shape(x)
    kernel: np.sort(x)
  Flipped:
    summary: Is given a rule.
    inputs: {x: float64}
    outputs: {y: float64}
    shape: shape(x)
    kernel: np.flip(x)
  Finite:
    <<: *centre
    traits: [validates]
    kernel: np.asarray_chkfinite(x)
    decomposition: Identity(x)
  Liar:
    summary: Returns fewer elements than its shape rule says.
    inputs: {x: float64}
    outputs: {y: float64}
    shape: "[1000000]"
    kernel: x
"""


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("library")
    (folder / "defs").mkdir()
    (folder / "defs" / "custom.yaml").write_text(LIBRARY)
    result = CliRunner().invoke(main, ["generate", f"--source_dir={folder}/defs", f"--output_dir={folder}/native_ops"])
    assert result.exit_code == 0, result.output
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        yield importlib.import_module("native_ops")


def native(function):
    return ow.jit(function, backend="native")


def recur(x):
    return np.sum(ow.scan(lambda carry, each: (np.tanh(carry * each + 1), carry**2), x[0], x)[1])


@pytest.mark.parametrize(
    "transform",
    [
        ow.grad,
        ow.hessian,
        lambda f: lambda x: ow.vmap(ow.grad(f))(x.reshape(4, 10)),
        lambda f: lambda x: ow.jvp(f, (x,), (x,))[1],
        lambda f: ow.grad(ow.checkpoint(f)),
        ow.jit,
    ],
)
def test_transforms_inside_and_outside(transform):
    expected = transform(recur)(X[:12] if transform is ow.hessian else X)
    for function in (native(transform(recur)), transform(native(recur))):
        assert_allclose(function(X[:12] if transform is ow.hessian else X), expected, atol=1e-12)


def test_variables_are_read_and_written_once_for_each_call():
    weights = ow.Variable(X.copy())

    def step(index):
        weights.assign_add(np.ones(40))
        return (weights * 2)[index]

    function = native(step)
    assert_allclose([function(0), function(0)], [2.2, 4.2])
    with pytest.raises(ow.OpError):
        function(40)
    assert_allclose(weights.numpy(), X + 3)


def test_random_ops_draw_as_they_do_on_numpy():
    def walk(x):
        return ow.while_loop(
            lambda s: s[0] < 3, lambda s: (s[0] + 1, s[1] * 2 + ops.random_uniform([40], "float64", seed=1)), (0, x)
        )[1]

    results = []
    for function in (ow.jit(walk), native(walk)):
        ow.restart_random_streams()
        results.append([function(X), function(X)])
    assert_allclose(*results)
    assert not np.allclose(*results[1])


def test_writes_reach_the_caller():
    def write(x):
        x[1::2] += x[::2]

    native(write)(found := X.copy())
    write(expected := X.copy())
    assert_array_equal(found, expected)


def test_debug_nans_sees_inside():
    with ow.debug_nans(), pytest.raises(ow.NonFiniteError), np.errstate(all="ignore"):
        native(lambda x: np.log(-x))(X)


def test_a_users_ops_become_machine_code(library):
    def function(x):
        return library.centre(library.swish(library.checked_log(x)))

    assert_allclose(native(function)(X), function(X))
    assert native(function).explain(X) == ALL_NATIVE


def test_explain_names_each_node_that_runs_on_numpy_and_why(library):
    def function(x):
        return ops.cast(library.sorted(np.sin(5 * x), name="order") + 1, "float16")

    assert_allclose(native(function)(X), function(X))
    lines = native(function).explain(X).splitlines()
    assert lines[:2] == [
        "Machine code in 2 parts. These nodes run on NumPy:",
        "  order (Sorted): Sorted has no decomposition",
    ]
    assert lines[2] == "  Cast (Cast): machine code has no float16"
    assert "native" in ow.jit(function).explain(X)


def test_a_size_that_depends_on_the_data_runs_on_numpy():
    function = native(lambda x: np.sum(ops.unique(np.floor(x))[0] * 2))
    assert [function(X), function(X * 2)] == [6, 20]
    assert "a size depends on the data" in function.explain(X)


def test_a_rule_makes_an_op_machine_code_and_verify_checks_it(library, monkeypatch):
    monkeypatch.setattr(reduction, "_RULES", dict(reduction._RULES))

    @reduces(library.flipped)
    def flip(result, x):
        return build.strided_slice(x, [size - 1 for size in x.shape], [-1] * x.ndim, x.shape)

    assert_array_equal(native(library.flipped)(X), X[::-1])
    assert native(library.flipped).explain(X) == ALL_NATIVE
    assert not verify_op(library.flipped).failures
    reduces(library.flipped)(lambda result, x: x)
    assert [failure.check for failure in verify_op(library.flipped).failures] == ["native"]


def test_a_kernel_that_is_registered_later_is_used(borrowed):
    function = native(lambda x: ops.sqrt(x) + 1)
    assert function.explain(X) == ALL_NATIVE
    ow.register_kernel(borrowed(ops.sqrt))(lambda x: x * 0)
    assert_array_equal(function(X), np.ones(40))
    assert "Sqrt has a registered kernel" in function.explain(X)


@pytest.mark.parametrize("is_beside_numpy", [False, True])
@pytest.mark.parametrize(
    ("message", "call"),
    [
        ("x must be positive", lambda library, x, n: library.checked_log(x * n)),
        ("x must be positive", lambda library, x, n: ow.grad(lambda x: np.sum(library.checked_log(x)))(x * n)),
        ("x must be positive", lambda library, x, n: [library.checked_log(x * n), x][1]),
        ("x must be positive", lambda library, x, n: ow.cond(x[0] > 0, library.checked_log, lambda x: x, x * n)),
        ("factor must be positive", lambda library, x, n: library.scale(x, n)),
        ("infs or NaNs", lambda library, x, n: library.finite(x / (n + 1))),
        ("infs or NaNs", lambda library, x, n: [library.finite(x / (n + 1)), x][1]),
    ],
)
def test_a_users_checks_hold(library, message, call, is_beside_numpy):
    function = native(lambda x, n: call(library, library.sorted(x) if is_beside_numpy else x, n))
    assert_allclose(function(X, np.int32(2)), call(library, X, np.int32(2)))
    with pytest.raises(ow.OpError, match=f"made at .*{message}"):
        function(X, np.int32(-1))


def test_a_shape_rule_that_is_wrong_does_not_lead_outside_the_array(library, monkeypatch):
    monkeypatch.undo()  # NumPy has to take over here.
    assert native(lambda x: np.sum(library.liar(x) * 2))(np.ones(3)) == 6


def test_an_unknown_back_end_is_refused():
    with pytest.raises(ow.OpError, match="'numpy' or 'native'"):
        ow.jit(recur, backend="llvm")
