"""Second derivatives where a magnitude is zero."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import opwright as ow
import opwright_ops as ops

ZERO = np.zeros(2)
MAGNITUDES = {
    "norm": np.linalg.norm,
    "op": lambda x: ops.euclidean_norm(x, 0),
    "rows": lambda x: np.linalg.norm(np.stack([x, 2 * x]), axis=1),
    "complex": lambda x: abs(x[0] + 1j * x[1]),
    "hypot": lambda x: np.hypot(x[0], x[1]),
}


def forward(f):
    return lambda x: np.stack([ow.jvp(f, (x,), (unit,))[1] for unit in np.eye(len(x))])


def reverse(f):
    return lambda x: np.stack([ow.grad(lambda x, i=i: f(x)[i])(x) for i in range(len(x))])


HESSIANS = {
    "hessian": ow.hessian,
    "jit": lambda f: ow.jit(ow.hessian(f)),
    "vmap": lambda f: lambda x: ow.vmap(ow.hessian(f))(np.stack([x + 1, x, x - 1]))[1],
    "reverse over reverse": lambda f: reverse(ow.grad(f)),
    "forward over reverse": lambda f: forward(ow.grad(f)),
    "reverse over jit": lambda f: reverse(ow.jit(ow.grad(f))),
    "forward over forward": lambda f: forward(forward(f)),
    "reverse over forward": lambda f: reverse(forward(f)),
}


@pytest.mark.parametrize("mode", HESSIANS)
@pytest.mark.parametrize("name", MAGNITUDES)
def test_a_smooth_function_of_a_magnitude_does_not_seem_flat(name, mode):
    for smooth in (np.square, np.cos):
        assert np.isnan(np.diag(HESSIANS[mode](lambda x, f=smooth: np.sum(f(MAGNITUDES[name](x))))(ZERO))).all()


@pytest.mark.parametrize("name", MAGNITUDES)
def test_first_derivatives_are_still_zero(name):
    def square(x):
        return ow.cond(x[0] < 1, lambda: np.sum(MAGNITUDES[name](x) ** 2), lambda: x[0])

    for gradient in (ow.grad(square), ow.jit(ow.grad(square)), forward(square), ow.jit(forward(square))):
        assert_array_equal(gradient(ZERO), ZERO)


@pytest.mark.parametrize("mode", HESSIANS)
def test_zeros_that_do_not_move_cost_nothing(mode):
    def squared_distances(x):
        return np.sum(np.linalg.norm((x[:, None] - x)[..., None], axis=-1) ** 2)

    assert_allclose(HESSIANS[mode](squared_distances)(np.array([1.0, 3.0])), [[4, -4], [-4, 4]])
    assert_allclose(HESSIANS[mode](lambda x: np.linalg.norm(x, 3) ** 2)(np.array([0.0, 1.0])), [[0, 0], [0, 2]])


@pytest.mark.parametrize("mode", list(HESSIANS)[:6])
def test_a_true_kink_and_a_branch_not_taken_keep_their_curvature(mode):
    assert_array_equal(HESSIANS[mode](lambda x: np.sum(np.abs(x) + x * x))(ZERO), 2 * np.eye(2))
    assert_array_equal(HESSIANS[mode](lambda x: np.sum(np.where(abs(x) < 1, x * x / 2, abs(x) - 0.5)))(ZERO), np.eye(2))


@pytest.mark.parametrize("mode", HESSIANS)
def test_piecewise_functions_of_a_real_magnitude_are_exact_at_zero(mode):
    def huber(x):
        return np.where(abs(x) < 1, x * x / 2, abs(x) - 0.5)

    x = np.array([0.0, 2.0])
    assert_allclose(HESSIANS[mode](lambda x: np.log1p(np.sum(huber(x))))(x), [[0.4, 0], [0, -0.16]])
    assert_allclose(HESSIANS[mode](lambda x: np.sum(np.maximum(abs(x) - 1, 0) ** 2))(x), [[0, 0], [0, 2]])
    assert_allclose(HESSIANS[mode](lambda x: np.sum(abs(x) ** 3))(x), [[0, 0], [0, 12]])


SQUARES = [
    *("abs(x) ** 2", "np.abs(x) ** 2.0", "np.square(np.fabs(x))", "abs(x) * abs(x)", "(r := abs(x)) * r"),
    *("np.power(abs(x), 2)", "abs(x) ** np.full(2, 2)", "ops.square(ops.abs(x))", "ops.pow(ops.abs(x), 2, name='p')"),
    *("abs(-x) ** 2", "ow.vmap(lambda x: abs(x) ** 2)(x)", "ow.jit(lambda x: abs(x) ** 2)(x)"),
    "ow.checkpoint(lambda x: abs(x) ** 2)(x)",
    "np.where((r := abs(x)) < 5, r**2, r)",
]


@pytest.mark.parametrize("mode", HESSIANS)
@pytest.mark.parametrize("square", SQUARES)
def test_the_square_of_a_real_magnitude_has_its_curvature_at_zero(square, mode):
    function = eval(f"lambda x: np.sum({square})")
    assert_array_equal(HESSIANS[mode](function)(np.array([0.0, -3.0])), 2 * np.eye(2))


@pytest.mark.parametrize("mode", HESSIANS)
def test_other_products_of_magnitudes_are_not_taken_for_squares(mode):
    assert_allclose(HESSIANS[mode](lambda x: abs(x[0]) * abs(x[1]))(np.array([2.0, -3.0])), [[0, -1], [-1, 0]])
    expected = HESSIANS[mode](lambda x: (-x[0]) ** x[1])(np.array([-3.0, 2.0]))
    assert_allclose(HESSIANS[mode](lambda x: abs(x[0]) ** x[1])(np.array([-3.0, 2.0])), expected)


def test_a_magnitude_that_is_squared_keeps_its_own_gradient():
    x = ow.Variable(-3.0)
    with ow.GradientTape() as outer:
        with ow.GradientTape() as tape:
            magnitude = abs(x)
            square = magnitude**2
        slope = tape.gradient(square, magnitude)
    assert outer.gradient(slope, x) == -2


def test_a_graph_finds_the_curvature_of_a_squared_magnitude():
    root = ow.Scope()
    x = root.placeholder("float64", name="x")
    [curvature] = ow.gradients(ow.gradients(ops.square(ops.abs(x)), x), x)
    assert root.graph.run(curvature, {"x:0": 0.0}) == 2


@pytest.mark.parametrize(
    ("function", "expected"), [(ops.abs, [4.0, 6.0]), (ops.square, [-1.0, 1.0])], ids=["abs", "square"]
)
def test_the_square_of_an_absolute_value_keeps_a_registered_gradient(function, expected, monkeypatch):
    for name in ("gradient", "rules"):
        monkeypatch.setattr(function.op.bindings, name, None)
    ow.register_gradient(function)(lambda grad: {"x": grad})

    def f(x):
        return ops.square(ops.abs(x)).sum()

    for derivative in (ow.grad(f), ow.jit(ow.grad(f)), forward(f)):
        assert_array_equal(derivative(np.array([-2.0, 3.0])), expected)
