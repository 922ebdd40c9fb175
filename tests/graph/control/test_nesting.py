"""Transforms around staged control flow that reads a variable, in every order."""

import itertools

import numpy as np
import pytest

import opwright as ow
import opwright_ops as ops

V = ow.Variable(1.3)
PROGRAMS = {
    "cond": lambda x: ow.cond(x > 0.5, lambda: np.sin(x * V), lambda: x * x),
    "while": lambda x: ow.while_loop(lambda s: s < 2, lambda s: s * V + x * x, x),
    "scan": lambda x: ow.scan(lambda c, a: (np.sin(c * a * V), c * x), x, np.stack([x, x * 2]))[1].sum(),
}


def by_tape(f):
    def derivative(x):
        with ow.GradientTape() as tape:
            x = tape.watch(x)
            y = f(x)
        return tape.gradient(y, x)

    return derivative


DERIVATIVES = {"grad": ow.grad, "jvp": lambda f: lambda x: ow.jvp(f, (x,), (1.0,))[1], "tape": by_tape}
STAGERS = {"jit": ow.jit, "vmap": lambda f: lambda x: ow.vmap(f)(np.stack([x * 0.3, x]))[1]}
REPLAYS = {
    "checkpoint": ow.checkpoint,
    "closure": lambda f: lambda x: ow.checkpoint(lambda: f(x))(),
    "custom": lambda f: ow.custom_gradient(lambda x: (f(x), lambda grad: grad * ow.grad(f)(x))),
}


@pytest.mark.parametrize(("program", "replay", "stager"), list(itertools.product(PROGRAMS, REPLAYS, STAGERS)))
def test_a_function_that_is_run_again_keeps_its_gradient(program, replay, stager):
    x, function, stage = np.float64(0.7), REPLAYS[replay](PROGRAMS[program]), STAGERS[stager]
    expected = pytest.approx(ow.grad(PROGRAMS[program])(x))
    for derivative in DERIVATIVES.values():
        assert stage(derivative(function))(x) == expected
        assert derivative(stage(function))(x) == expected


@pytest.mark.parametrize("program", PROGRAMS)
@pytest.mark.parametrize("stager", STAGERS)
def test_the_variable_keeps_its_gradient_too(program, stager):
    def slope(function):
        with ow.GradientTape() as tape:
            y = function(np.float64(0.7))
        return tape.gradient(y, V)

    assert slope(STAGERS[stager](ow.checkpoint(PROGRAMS[program]))) == pytest.approx(slope(PROGRAMS[program]))


def test_a_loop_that_cannot_be_run_again_is_refused():
    noisy = ow.checkpoint(lambda x: ow.scan(lambda c, _: (c * ops.random_uniform([], "float64"), None), x, length=2)[0])
    for function in (ow.jit(ow.grad(noisy)), ow.grad(ow.jit(noisy))):
        with pytest.raises(ow.MissingGradientError, match="checkpoint inside"):
            function(1.0)


SHARED_PATHS = [
    lambda x, n: ow.cond(n > 1, lambda: (np.sin(x * V), n), lambda: (np.ones(3), n + 1))[0],
    lambda x, n: ow.while_loop(lambda s: s[0] < n, lambda s: (s[0] + 1, np.sin(s[1] * V) + x), (0, np.ones(3)))[1],
    lambda x, n: ow.while_loop(
        lambda s: s[0] < n, lambda s: (s[0] + 1, ow.cond(s[0] > 0, np.sin, np.cos, s[1] * V)), (0, x)
    )[1],
    lambda x, n: ow.scan(lambda c, a: (np.sin(c * V + a), c * n), 0.0, x, reverse=True)[1],
    lambda x, n: ow.scan(lambda c, a: ((c[0] + 1, c[1] * a + c[0] * x), c[0]), (0, x), np.arange(4.0))[0][1],
    lambda x, n: ow.scan(lambda c, _: (c, ow.scan(lambda d, a: (d * a, d), c, x)[1]), x[0], length=2)[1],
]


@pytest.mark.parametrize("function", SHARED_PATHS)
def test_vmap_runs_once_what_all_examples_do_alike(function):
    batched, xs = ow.jit(ow.vmap(function, (0, None))), np.linspace(0, 1, 30).reshape(10, 3)
    for n in (0, 3):
        np.testing.assert_allclose(batched(xs, n), [function(x, n) for x in xs])
    assert sum(bool(node.functions) for node in batched.graph(xs, 3).nodes) == 1
    ow.check_gradients(lambda xs: batched(xs, 3), xs[:2], order=1)


def test_vmap_of_a_branch_over_no_examples():
    assert ow.vmap(lambda x: ow.cond(x.sum() > 0, lambda: x, lambda: -x))(np.ones((0, 2))).shape == (0, 2)
