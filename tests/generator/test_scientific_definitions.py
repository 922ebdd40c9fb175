"""NumPy in formulas, saved and constant outputs, joint gradients, and derivatives from real to complex."""

import itertools
import json

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special

import opwright as ow
from opwright.testing import verify_op

X = np.array([0.3, 1.1, 2.0])
KEPLER = """
import numpy as np

def kepler(mean, ecc):
    anomaly = mean + 0.85 * ecc * np.sign(np.sin(mean))
    for _ in range(50):
        anomaly = anomaly - (anomaly - ecc * np.sin(anomaly) - mean) / (1 - ecc * np.cos(anomaly))
    return anomaly, 1 / (1 - ecc * np.cos(anomaly))
"""


@pytest.fixture
def ops(project):
    project.copy_library("scientific")
    project.write("orbits/native.py", KEPLER)
    project.generate()
    return project.load()


def by_grad(f):
    return ow.grad(lambda x: np.sum(f(x)))


def by_jvp(f):
    return lambda x: ow.jvp(f, (x,), (np.ones_like(x),))[1]


def by_tape(f):
    def derivative(x):
        with ow.GradientTape() as tape:
            x = tape.watch(x)
            y = np.sum(f(x))
        return tape.gradient(y, x)

    return derivative


def in_cond(f):
    return ow.jit(lambda x: ow.cond(x[0] > 0, lambda: f(x), lambda: x))


def in_loop(f):
    return ow.jit(lambda x: ow.while_loop(lambda s: s[0] < x[0], lambda s: (s[0] + 1, f(s[1])), (0.0, x))[1])


def in_vmap(f):
    return lambda x: ow.vmap(f)(x[:, None])[:, 0]


MODES = (by_grad, by_jvp, by_tape)
WRAPPERS = (lambda f: f, ow.jit, ow.checkpoint, in_vmap, in_cond, in_loop)


def define(outputs="{y: T}", inputs="{x: T}", **fields):
    lines = [f"    {name}: {value}" for name, value in fields.items()]
    attrs = fields.get("attrs") or "{T: {type: dtype, allowed: [float32, float64]}}"
    head = ["ops:", "  Sample:", "    summary: A sample.", f"    inputs: {inputs}", f"    outputs: {outputs}"]
    return "\n".join([*head, *[f"    attrs: {attrs}"] * ("attrs" not in fields), *lines, ""])


def test_the_library_passes_verify(ops):
    reports = [verify_op(getattr(ops.raw, name)) for name in ops.raw.__all__]
    assert [str(report) for report in reports if not report.is_acceptable() or report.stubs] == []


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_what_numpy_makes_of_numbers_takes_the_dtype_of_the_arrays(ops, dtype):
    x = np.array([0.5, -1, 2], dtype)
    expected = np.tanh(x * np.cos(1e4 ** (-np.arange(3) / 3))) + (2 / np.pi) ** 0.5 * special.erf(x) * [1, 0.5, 1]
    for wrap in (lambda f: f, ow.jit, lambda f: lambda x: ow.vmap(f)(x[None])[0]):
        assert_allclose(wrap(ops.rotate)(x), expected, rtol=1e-5)
        assert wrap(ops.rotate)(x).dtype == wrap(by_grad(ops.rotate))(x).dtype == by_jvp(ops.rotate)(x).dtype == dtype


def test_a_plain_array_in_a_formula_takes_a_traced_index_or_argument(project):
    ops = project.build(
        define(
            inputs="{x: T, at: int64}",
            decomposition="x[at] + np.array([x.take(at), 0])[0] + np.arange(3)[at] + x.clip(at, 9)[0]",
        )
    )
    at = np.array([2, 0])
    assert_allclose(ow.vmap(lambda i: ops.sample(X, i))(at), 2 * X[at] + at + np.maximum(X[0], at))


@pytest.mark.parametrize(
    "formula",
    [
        "Mul(x, x * np.argmax(x) / np.maximum(np.sum(x > 0), 1))",
        "Mul(x, max(x, np.sqrt(0.3)) + np.finfo(x.dtype).eps)",
        "Mul(x, np.where(np.isnan(x), 0.0, 2.0))",
        "Mul(x, x @ np.eye(x.size, k=1) + np.arange(1, size(x) + 1) + np.ones(shape(x)))",
        "Mul(x, np.zeros(x.size) + np.full(x.shape, x[0]))",
    ],
)
def test_float32_stays_float32_between_ops_even_where_sizes_are_unknown(project, formula):
    ops, x = project.build(define(decomposition=formula)), X.astype(np.float32)
    scope = ow.Scope()
    fed = scope.placeholder("float32", shape=[None], name="x")
    [slope] = ow.gradients(ops.sample(fed), [fed])
    found = scope.graph.run(slope, {"x:0": x})
    assert found.dtype == np.float32
    assert_allclose(found, by_grad(ops.sample)(X), rtol=1e-5)


def test_a_saved_graph_holds_formulas_in_numpy_and_constant_outputs(ops):
    ow.save(lambda x: ops.rms_norm(x) + x * ops.squares(x).constant, "graph.pb", X)
    model = ow.load("graph.pb")
    assert_allclose(model.run("output", {"x": X}), X / np.sqrt(np.mean(X**2) + 1e-6) + X**3)
    assert_allclose(by_grad(lambda x: model.run("output", {"x": x}))(X), by_grad(ops.rms_norm)(X) + X**2)


def test_keplers_equation_has_a_first_derivative_and_no_second(ops):
    anomaly = ops.kepler(X, 0.3)
    assert_allclose(anomaly - 0.3 * np.sin(anomaly), X)
    slope = 1 / (1 - 0.3 * np.cos(anomaly))
    cases = [
        (lambda mean: ops.kepler(mean, 0.3), X, slope),
        (lambda ecc: ops.kepler(X, ecc), np.full(3, 0.3), slope * np.sin(anomaly)),
    ]
    for (function, point, expected), inner, outer in itertools.product(cases, MODES, MODES):
        assert_allclose(inner(function)(point), expected)
        with pytest.raises(ow.MissingGradientError, match="saved output `slope`"):
            outer(inner(function))(point)


def test_operators_keep_their_meaning_in_a_formula_without_numpy(project):
    ops = project.build(define("{y: int32}", "{x: int32}", decomposition="x / 2 * 2", attrs="{}"))
    assert ops.sample(np.int32(7)) == 6


def test_verify_names_a_function_that_cannot_be_traced(project):
    ops = project.build(define(decomposition="x if rank(x) < 9 else np.packbits(x)"))
    assert "`numpy.packbits`" in str(verify_op(ops.sample))


def test_callers_never_see_a_saved_output(ops, project):
    assert_allclose(ops.sine(X), np.sin(X))
    assert_allclose(ow.jit(ops.smooth_sine)(X), np.sin(X))
    assert ops.root(X)._fields == ow.vmap(ops.root)(X)._fields == ("root", "copy")
    assert "slope" not in ops.root.__doc__.partition("Returns")[2]
    shown = json.loads(project.run("show", "Root", "--source_dir=defs", "--json").stdout)
    assert [(o["saved"], o["differentiable"]) for o in shown["outputs"]] == [
        (False, True),
        (False, False),
        (True, True),
    ]


def test_derivatives_with_saved_outputs_in_every_mix_of_modes(ops):
    for wrap, inner in itertools.product(WRAPPERS, MODES):
        assert_allclose(inner(wrap(ops.sine))(X), np.cos(X))
        for outer in MODES:
            assert_allclose(outer(inner(wrap(ops.smooth_sine)))(X), -np.sin(X))
            with pytest.raises(ow.MissingGradientError, match="saved output `slope`"):
                outer(inner(wrap(ops.sine)))(X)


def test_a_transform_between_two_derivatives_does_not_hide_the_missing_slope(ops):
    for outer, wrap, inner in itertools.product(MODES[:2], WRAPPERS[1:], MODES[:2]):
        assert_allclose(wrap(inner(ops.sine))(X), np.cos(X))
        with pytest.raises(ow.MissingGradientError, match="saved output `slope`"):
            outer(wrap(inner(ops.sine)))(X)


def test_a_higher_derivative_that_does_not_need_the_slope_is_found(ops):
    for outer in MODES:
        assert_allclose(outer(lambda x: by_grad(lambda w: w * ops.sine(x))(X))(X), np.cos(X))


def test_the_kernel_runs_once_for_a_value_and_its_derivative(ops):
    calls = []
    ow.register_kernel(ops.sine)(lambda x: calls.append(x) or (np.sin(x), np.cos(x)))
    for derivative in (*(mode(ops.sine) for mode in MODES), ow.jit(by_grad(ops.sine))):
        calls.clear()
        derivative(X)
        assert len(calls) == 1


def test_a_registered_gradient_gets_the_visible_cotangent_and_the_saved_output(ops):
    ow.register_gradient(ops.smooth_sine)(lambda grad, slope: {"x": 2 * grad * slope})
    assert_allclose(by_grad(ops.smooth_sine)(X), 2 * np.cos(X))
    with pytest.raises(ow.MissingGradientError):
        by_jvp(by_grad(ops.smooth_sine))(X)


def test_a_registered_batching_rule_returns_saved_outputs_and_keeps_constants(ops):
    ow.register_batching(ops.sine)(lambda size, x: ops.sine(x))
    with pytest.raises(ow.OpValueError, match="saved outputs included"):
        ow.vmap(ops.sine)(X[:2])
    ow.register_batching(ops.sine)(lambda size, x: ow.op_of(ops.sine).function(x))
    assert_allclose(by_grad(ow.vmap(ops.sine))(X), np.cos(X))
    ow.register_batching(ops.squares)(lambda size, x: (x * x, x * x))
    assert_allclose(by_grad(lambda x: sum(ow.vmap(ops.squares)(x)))(X), 2 * X)


def test_a_constant_output_is_constant_under_every_transform(ops):
    for wrap, mode in itertools.product(WRAPPERS, MODES):
        assert_allclose(mode(wrap(lambda x: sum(ops.squares(x))))(X), 2 * X)
        assert_allclose(mode(wrap(lambda x: x * ops.root(x).copy))(X), X)


def test_saved_and_constant_outputs_in_a_scope(ops):
    scope = ow.Scope()
    x = scope.placeholder(np.float64, shape=[3], name="x")
    [slope] = ow.gradients(ops.sine(x), [x])
    assert_allclose(scope.graph.run(slope, {"x:0": X}), np.cos(X))
    assert ow.gradients(ops.root(x).copy, [x]) == [None]
    with pytest.raises(ow.MissingGradientError, match="saved output `slope`"):
        ow.gradients(slope, [x])


def test_a_joint_gradient_runs_its_adjoint_once(ops):
    calls = []
    ow.register_kernel(ops.solve)(lambda a, b: calls.append(a) or np.linalg.solve(a, b))
    point = np.array([[3.0, 1.0], [0.5, 2.0]]), X[:2]
    found, expected = (ow.vjp(solve, *point)[1](X[1:]) for solve in (ops.solve, np.linalg.solve))
    assert len(calls) == 2
    for pair in zip(found, expected, strict=True):
        assert_allclose(*pair)


def test_a_derivative_from_real_to_complex(ops):
    assert_allclose(by_jvp(lambda angle: ops.polar(2.0, angle))(X), 2j * np.exp(1j * X))
    assert_allclose(by_grad(lambda angle: ops.polar(2.0, angle).imag)(X), 2 * np.cos(X))


def test_an_output_whose_size_depends_on_the_data(ops):
    x = np.array([2.0, -1.0, 3.0])
    assert_allclose(ow.jit(by_grad(lambda x: ops.positives(x) ** 2))(x), [4, 0, 6])


def test_verify_says_how_to_pin_a_drawn_attr(project):
    fields = {
        "attrs": "{T: {type: dtype, allowed: [float64]}, max_iter: {type: int, default: 50, minimum: 1}}",
        "traits": "[elementwise]",
        "kernel": "x * (1 - 0.5**max_iter)",
        "derivative": "{x: 1}",
    }
    assert "`samples: [{max_iter: 50}]`" in str(verify_op(project.build(define(**fields)).sample))
    assert verify_op(project.build(define(**fields, samples="[{max_iter: 50}]")).sample).is_acceptable()


def test_compat_ignores_saved_outputs_but_not_a_lost_derivative(project):
    project.write("old/a.yaml", define(kernel="x"))
    project.write("saved/a.yaml", define("{s: {type: T, saved: true}, y: T}", kernel="x, x"))
    project.write("constant/a.yaml", define("{y: {type: T, differentiable: false}}", kernel="x"))
    project.run("compat", "old", "saved")
    project.run("compat", "saved", "old")
    assert "no longer differentiable" in project.run("compat", "old", "constant", status=1).output


SAVED = "{mean: T, s: {type: T, saved: true}}"
PAIR = "{x: T, w: T}"


@pytest.mark.parametrize(
    ("definition", "message"),
    [
        (define("{y: {type: T, saved: true}}", kernel="x"), "every output is saved"),
        (define("{y: T, s: {type: T, saved: true, differentiable: false}}", kernel="x, x"), "remove one of the two"),
        (define("{y: T, s: {type: T, savd: true}}", kernel="x, x"), "did you mean `saved`?"),
        (define(inputs="{x: {type: T, saved: true}}", kernel="x"), "`saved` is for outputs"),
        (define(inputs="{x: {type: T, differentiable: false}}", kernel="x"), "write `none`"),
        (define(SAVED, kernel="x, x", gradient="{x: grad.mean()}"), "write `np.mean(grad.mean)`"),
        (define(SAVED, decomposition="x * x"), "the saved ones included"),
        (define("{y: {type: T, differentiable: false}}", kernel="x", gradient="{x: grad}"), "needs no rule"),
        (define("{y: T, n: {type: T, differentiable: false}}", kernel="x, x", gradient="{x: grad.n}"), "no cotangent"),
        (define(SAVED, kernel="x, x", gradient="{x: grad.maen}"), "did you mean `mean`?"),
        (define(SAVED, kernel="x, x", gradient="{x: Sample(grad).s}"), "remove its `saved: true`"),
        (define(SAVED, kernel="x, x", examples="[{args: {x: 1}, returns: {s: 1}}]"), "`s` is saved"),
        (define(inputs=PAIR, kernel="x", gradient="grad, grad"), "as in `x, w: ...`"),
        (define(inputs=PAIR, kernel="x", gradient='{x, w: "grad, grad"}'), "quote a key"),
        (define(decomposition="x.summ()"), "did you mean `sum`?"),
        (define(decomposition="x.sum"), "call it"),
        (define(decomposition="x.T()"), "drop the brackets"),
        (define(decomposition="x.sort()"), "changes its array"),
        (define(decomposition="np.exp(x, out=x)"), "remove `out=`"),
        (define(decomposition="x + np.random.rand()"), "`RandomUniform`"),
        (define(decomposition="x if np.any(x) else -x"), "cannot depend on an array's value"),
        (define(inputs=PAIR, kernel="x", gradient='{"x, w": grad * x}'), "one cotangent for each of x, w"),
        (define(inputs=PAIR, kernel="x", gradient='{"x, ww": "grad, grad"}'), "unknown input `ww`"),
        (define(inputs=PAIR, kernel="x", gradient='{"x, w": "grad, grad", w: grad}'), "two rules"),
        (define(inputs=PAIR, kernel="x", derivative='{"x, w": "1, 1"}'), "a derivative is by one input"),
    ],
    ids=lambda value: value[:20],
)
def test_a_wrong_use_is_a_placed_fault(project, definition, message):
    first = project.faults(definition)[0]
    assert "a.yaml:" in first
    assert message in first


def test_a_formula_may_call_functions_of_scipy_that_are_not_ufuncs(project):
    project.write(
        "defs/mixtures.yaml",
        """
        imports: {scipy: scipy, special: scipy.special}
        ops:
          LogMixture:
            summary: The log density of a sum of normal densities.
            inputs: {x: float64}
            outputs: {y: float64}
            decomposition: special.logsumexp(scipy.stats.norm.logpdf(x, scale=2))
        """,
    )
    project.generate()
    log_mixture = project.load().log_mixture
    assert_allclose(ow.jit(ow.grad(log_mixture))(X), -X / 4 * special.softmax(-(X**2) / 8))
    assert not verify_op(log_mixture).failures
