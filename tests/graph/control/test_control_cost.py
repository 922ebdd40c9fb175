"""Staged control flow costs no more than its job, however deeply it is nested and whatever transforms it."""

import sys

import numpy as np
import pytest

import opwright as ow
import opwright_ops as ops
from opwright.graph.ir import every_function

HALF = np.array([0.5], np.float32)
LEVELS = {
    "scan": lambda f: lambda x: ow.scan(lambda c, _: (f(c), None), x, length=1)[0],
    "scan from a number": lambda f: lambda x: ow.scan(lambda c, a: (c + f(x * a), c), 0.0, HALF)[0],
    "scan with ys": lambda f: lambda x: ow.scan(lambda c, a: (c, f(a)), 0, x[None])[1].sum(),
    "while": lambda f: lambda x: ow.while_loop(lambda s: s[0] < 1, lambda s: (s[0] + 1, f(s[1])), (0, x))[1],
    "cond": lambda f: lambda x: ow.cond(x > 0, lambda: {"y": x, "n": 1.0}, lambda: {"n": 0, "y": f(x)})["y"],
    "checkpoint": lambda f: ow.checkpoint(lambda x: ow.scan(lambda c, _: (f(c), None), x, length=1)[0]),
}


def nest(level, depth, function=np.sin):
    for _ in range(depth):
        function = LEVELS[level](function)
    return function


def count_calls(function, *args):
    """How many Python functions a call runs."""
    count = 0

    def profile(frame, event, arg):
        nonlocal count
        count += event == "call"

    sys.setprofile(profile)
    try:
        function(*args)
    finally:
        sys.setprofile(None)
    return count


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("level", LEVELS)
def test_the_innermost_function_is_traced_once(level, dtype):
    calls, x = [], dtype(-0.3)
    found = ow.jit(nest(level, 8, lambda x: calls.append(x) or np.sin(x)))(x)
    assert len(calls) == 1
    np.testing.assert_allclose(found, nest(level, 8)(x), rtol=1e-6, strict=True)


@pytest.mark.parametrize("level", LEVELS)
def test_compiling_does_not_grow_exponentially_with_the_depth(level):
    x = np.float64(-0.3)
    assert ow.jit(ow.grad(nest(level, 4)))(x) == pytest.approx(ow.grad(nest(level, 4))(x))
    # Each level saves values for all the levels inside it, so a gradient's graph is itself quadratic.
    for transform, growth in ((lambda f: f, 2.6), (ow.grad, 5)):
        shallow, deep = (count_calls(ow.jit(transform(nest(level, depth))), x) for depth in (4, 8))
        assert deep < growth * shallow


STEPS = np.linspace(0.5, 1.5, 12).reshape(4, 3)


def recurrence(x, steps=STEPS):
    carry, ys = ow.scan(lambda c, a: (np.tanh(c * a + x), c * c), np.zeros(3), steps)
    return carry.sum() + np.sin(ys).sum()


def branching(x):
    def step(carry, a):
        return ow.cond(a.sum() > 3, lambda: np.sin(carry * a) * x, lambda: np.exp(-carry.sum()) * x), None

    return ow.scan(step, x, STEPS)[0].sum()


PROGRAMS = {
    "scan": recurrence,
    "reversed": lambda x: ow.scan(lambda c, a: (c * a, np.sin(c)), 1.0, x, reverse=True)[1].sum(),
    "nested": lambda x: ow.scan(lambda c, a: (np.sin(c) + recurrence(x * a), None), 0.0, STEPS)[0],
    "rows": lambda x: ow.scan(lambda c, a: ow.scan(lambda d, b: (np.sin(d * b), d), c, a), x[0], STEPS * x)[1].sum(),
    "while": lambda x: ow.while_loop(lambda s: s[0] < 3, lambda s: (s[0] + 1, np.sin(s[1]) * x), (0, x))[1].sum(),
    "cond": branching,
}
TRANSFORMS = {
    "none": lambda f: f,
    "grad": ow.grad,
    "jvp": lambda f: lambda x: ow.jvp(f, (x,), (np.ones(3),))[1],
    "jit": lambda f: ow.grad(ow.jit(f)),
    "checkpoint": lambda f: ow.grad(ow.checkpoint(f)),
    "vmap": lambda f: lambda x: ow.vmap(ow.grad(f))(np.stack([x, x * x])),
    "second order": lambda f: ow.grad(lambda x: np.sum(ow.grad(f)(x) ** 2)),
}
# These save tensor lists whose items' shape the graph does not know.
LOOPED = {("reversed", "second order"), ("rows", "second order"), ("rows", "jvp")}


def count_nodes(jitted, *args):
    return sum(len(function.nodes) for function in every_function([jitted.graph(*args)]))


def assert_as_the_loop(function):
    xs, batched = np.random.default_rng(0).normal(size=(5, 3)), ow.jit(ow.vmap(function))
    np.testing.assert_allclose(batched(xs), [function(x) for x in xs], rtol=1e-9, atol=1e-12)
    return batched, xs


def assert_batched(function):
    batched, xs = assert_as_the_loop(function)
    assert count_nodes(batched, xs[:4]) == count_nodes(batched, xs)


@pytest.mark.parametrize("transform", TRANSFORMS)
@pytest.mark.parametrize("program", PROGRAMS)
def test_a_loop_under_vmap_is_not_unrolled(program, transform):
    function = TRANSFORMS[transform](PROGRAMS[program])
    if (program, transform) in LOOPED:
        assert_as_the_loop(function)
    else:
        assert_batched(function)


def test_each_example_gets_its_gradient_of_a_shared_sequence():
    assert_batched(lambda x: ow.grad(recurrence, 1)(x, STEPS))

    def count(length):
        batched, xs = ow.jit(ow.vmap(ow.grad(recurrence, 1), (0, None))), np.ones((2, 3))
        batched(xs, np.ones((length, 3)))
        return count_calls(batched, xs, np.ones((length, 3)))

    assert count(200) < 2.5 * count(100)


def test_lists_of_a_batched_loop_serve_ops_that_are_looped():
    def ragged(x):
        def push(state):
            return state[0] + 1, ops.tensor_list_push_back(state[1], x[: state[0] + 1])

        rows = ow.while_loop(lambda state: state[0] < 3, push, (0, ops.empty_tensor_list([-1], -1, "float64")))[1]
        return ops.tensor_list_concat(rows, "float64").tensor.sum()

    def picked(x):
        rows = ops.tensor_list_from_tensor(np.stack([x, -x]), [3])
        return ops.tensor_list_get_item(rows, ops.cast(x[0] > 0, "int32"), [3], "float64")

    xs = np.array([[1.0, 2, 3], [-4, 5, 6]])
    for function in (ragged, picked):
        for batched in (ow.vmap(function), ow.jit(ow.vmap(function))):
            np.testing.assert_array_equal(batched(xs), [function(x) for x in xs])
