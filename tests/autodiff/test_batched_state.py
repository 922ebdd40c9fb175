"""Under `vmap`, a stateful op does what it would in a loop over the examples, or is refused."""

import numpy as np
import pytest

import opwright as ow
import opwright_ops as ops

X = np.arange(4.0)
PLACES = {
    "bare": lambda f, x: f(),
    "jit": lambda f, x: ow.jit(f)(),
    "cond": lambda f, x: ow.cond(True, f, f),
    "mapped cond": lambda f, x: ow.cond(x > 1, f, f),
    "scan": lambda f, x: ow.scan(lambda carry, _: (carry, f()), 0.0, length=1)[1][0],
    "mapped scan": lambda f, x: ow.scan(lambda carry, _: (carry, f()), x, length=1)[1][0],
    "grad": lambda f, x: ow.grad(lambda y: y * f())(x),
    "checkpoint": lambda f, x: ow.grad(ow.checkpoint(lambda y: y * f()))(x),
}
everywhere = pytest.mark.parametrize("place", PLACES)
compiled_or_not = pytest.mark.parametrize("outer", [lambda f: f, ow.jit], ids=["eager", "jit"])


@everywhere
@compiled_or_not
def test_every_example_makes_its_update(place, outer):
    counter = ow.Variable(0)

    def count():
        counter.assign_add(1)
        return np.float64(1)

    outer(ow.vmap(lambda x: PLACES[place](count, x)))(X)
    assert counter.numpy() == 4


@everywhere
@compiled_or_not
def test_every_example_makes_its_draw(place, outer):
    draws = outer(ow.vmap(lambda x: PLACES[place](lambda: ops.random_uniform([], "float64"), x)))(X)
    assert len(set(draws.tolist())) == 4


@pytest.mark.parametrize("shape", [(2, 3), (0, 3), (3, 0), (1, 1)])
def test_nested_and_empty_batches_count_their_examples(shape):
    counter = ow.Variable(0)
    ow.vmap(ow.vmap(lambda x: (counter.assign_add(3), counter.assign_sub(2), x)[-1]))(np.ones(shape))
    assert counter.numpy() == np.prod(shape)


@compiled_or_not
@pytest.mark.parametrize(
    "function",
    [
        lambda v, x: v.assign(v + 1),
        lambda v, x: v.assign(v + x),
        lambda v, x: v.assign_add(1) + x,
        lambda v, x: v.assign(0).assign_add(x),
        lambda v, x: ow.cond(x > 1, lambda: v.assign_add(1) + 0, lambda: x) + v,
    ],
)
def test_what_depends_on_the_order_of_examples_is_refused(function, outer):
    v = ow.Variable(0.0)
    with pytest.raises(ow.TracerError, match="use a loop"):
        outer(ow.vmap(lambda x: (function(v, x), x)[1]))(X)


@compiled_or_not
def test_a_variable_that_a_stateful_branch_only_reads_may_be_read_again(outer):
    counter, w = ow.Variable(0), ow.Variable(2.0)

    def layer(x):
        return w * ow.cond(x > 1, lambda: (counter.assign_add(1), w * x)[1], lambda: x)

    assert outer(ow.vmap(layer))(X).tolist() == [0, 2, 8, 12]
    assert counter.numpy() == 2


def test_a_variable_may_be_made_on_first_use():
    made = []

    def layer(x):
        made[:] = made or [ow.Variable(2.0)]
        return made[0] * x

    assert ow.vmap(layer)(X).tolist() == ow.vmap(layer)(X).tolist() == [0, 2, 4, 6]


def test_a_jacobian_runs_its_function_once():
    counter, noise = ow.Variable(0), []

    def noisy(x):
        counter.assign_add(1)
        noise.append(ops.random_uniform([4], "float64"))
        return x * noise[-1]

    np.testing.assert_array_equal(ow.jacobian(ow.checkpoint(noisy))(X), np.diag(noise[0]))
    assert counter.numpy() == 1
