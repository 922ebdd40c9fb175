"""A Jacobian is found by rows or by columns, whichever is cheaper, in memory that is bounded by its size."""

import numpy as np
import pytest

import opwright as ow
from tests.memory import traced_memory

T = np.linspace(0.1, 1, 5000)
P = np.array([2.0, -0.5])


def decay(p, t=T):
    return p[0] * np.exp(p[1] * t)


def slopes(p, t=T):
    return np.stack([np.exp(p[1] * t), t * decay(p, t)], -1)


def by_tape(function):
    def jacobian(p):
        variable, unused = ow.Variable(p), ow.Variable(1.0)
        with ow.GradientTape() as tape:
            y = function(variable)
        found, unconnected = tape.jacobian(y, [variable, unused])
        assert unconnected is None
        return found

    return jacobian


@pytest.mark.parametrize("jacobian", [ow.jacobian, by_tape, lambda f: ow.jit(ow.jacobian(f))])
def test_many_outputs_of_few_parameters_take_little_memory(jacobian):
    jacobian(lambda p: decay(p, T[:200]))(P)  # so that imports are not counted
    with traced_memory() as memory:
        found = jacobian(decay)(P)
    np.testing.assert_allclose(found, slopes(P), strict=True)
    assert memory.peak < 2e6


def test_so_does_their_hessian():
    ow.hessian(lambda p: decay(p, T[:200]))(P)
    with traced_memory() as memory:
        found = ow.hessian(decay)(P)
    np.testing.assert_allclose(found[:, 1], T[:, None] * slopes(P))
    np.testing.assert_allclose(found[:, 0], slopes(P)[:, :1] * np.stack([0 * T, T], -1))
    assert memory.peak < 4e6


def test_blocks_have_the_nesting_and_dtypes_of_the_arguments_from_one_run():
    runs, t = [], T[:600].reshape(200, 3)
    p = {"scale": np.float32(2), "rates": np.ones((1, 3)), "unused": np.ones(2)}
    found = ow.jacobian(lambda p: runs.append(1) or p["scale"] * p["rates"] * t)(p)
    np.testing.assert_allclose(found["scale"], t.astype(np.float32), rtol=1e-6, strict=True)
    np.testing.assert_allclose(found["rates"], 2 * t[:, :, None, None] * np.eye(3)[:, None], strict=True)
    np.testing.assert_array_equal(found["unused"], np.zeros((200, 3, 2)), strict=True)
    assert runs == [1]


def test_a_square_jacobian_takes_little_more_than_itself():
    x = np.linspace(0, 1, 3000)
    with traced_memory() as memory:
        found = ow.jacobian(lambda x: np.sin(x) * x[::-1])(x)
    np.testing.assert_allclose(found, np.diag(np.cos(x) * x[::-1]) + np.diag(np.sin(x))[:, ::-1])
    assert memory.peak < 1.8 * found.nbytes


def in_loop(function):
    return lambda y: ow.scan(lambda carry, _: (function(carry), None), y, length=1)[0]


RULES = {
    "clipped": (lambda g: np.clip(g, -0.5, 0.5), lambda rows: rows / 2),
    "shifted": (lambda g: g + 1, lambda rows: rows + rows.sum(0)),
    "doubled": (lambda g: g * 2, lambda rows: rows * 2),
    "untraceable": (lambda g: np.asarray(g) * 2, lambda rows: rows * 2),
}


@pytest.mark.parametrize("rule", RULES)
def test_a_custom_gradient_means_what_it_does_in_reverse_mode(rule):
    (backward, expected), t = RULES[rule], T[:150]
    custom = ow.custom_gradient(lambda y: (y, backward))
    functions = [jacobian(lambda p: custom(decay(p, t))) for jacobian in (ow.jacobian, by_tape)]
    if rule != "untraceable":
        functions += [ow.jit(functions[0]), ow.jit(ow.jacobian(lambda p: in_loop(custom)(decay(p, t))))]
    for function in functions:
        np.testing.assert_allclose(function(P), expected(slopes(P, t)))


def test_the_steps_of_a_staged_loop_are_transposed_too():
    jacobian = ow.jit(ow.jacobian(lambda p: ow.scan(lambda y, _: (y * p[1], y), p[0], length=1000)[1]))
    with traced_memory() as memory:
        found = jacobian(np.array([3.0, 1.0]))
    np.testing.assert_allclose(found, np.stack([np.ones(1000), 3 * np.arange(1000)], -1))
    assert memory.peak < 8e6
