"""Calls, branches and loops in every form, with the same functions given to both libraries."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import opwright as ow
from opwright_ops import raw

tf = pytest.importorskip("tensorflow")

X, Y = np.array([0.5, -1.5]), np.array([2.0, 0.25])


def mixed(ops, x, y):
    return [ops.Mul(x=x, y=y), ops.Sin(x=x)]


def swapped(ops, x, y):
    return [y, x]


def squared(ops, x, y):
    return [ops.Square(x=y), ops.ZerosLike(x=x)]


def function(ops, body, *examples):
    if ops is raw:
        return lambda *values: body(ops, *values)
    specs = [tf.TensorSpec(example.shape, example.dtype) for example in examples]
    return tf.function(lambda *values: body(ops, *values), autograph=False).get_concrete_function(*specs)


def results(ops):
    return {"Tout": [np.float64 if ops is raw else tf.float64] * 2}


def assert_agree(call, selector):
    """`call(ops, selector, x, y)` gives the same eagerly and compiled as it does in a TensorFlow function."""
    expected = tf.function(lambda *values: call(tf.raw_ops, *values), autograph=False)(tf.constant(selector), X, Y)
    for ours in (lambda *values: call(raw, *values), ow.jit(lambda *values: call(raw, *values))):
        for found, wanted in zip(ours(selector, X, Y), expected, strict=True):
            assert_allclose(found, wanted.numpy(), 1e-12, strict=True)


@pytest.mark.parametrize("op", ["PartitionedCall", "StatefulPartitionedCall"])
def test_calls(op):
    def call(ops, _, x, y):
        return getattr(ops, op)(args=[x, y], f=function(ops, mixed, X, Y), **results(ops))

    assert_agree(call, np.int32(0))


CONDITIONS = [True, False, 0, -3, 0.0, np.nan, [False], [[0, 0]], np.zeros((2, 0))]


@pytest.mark.parametrize("op", ["If", "StatelessIf"])
@pytest.mark.parametrize("cond", [*map(np.asarray, CONDITIONS), np.array(b"", object), np.array(b"0", object)], ids=str)
def test_what_counts_as_true(op, cond):
    def call(ops, cond, x, y):
        branches = {"then_branch": function(ops, mixed, X, Y), "else_branch": function(ops, swapped, X, Y)}
        return getattr(ops, op)(cond=cond, input=[x, y], **branches, **results(ops))

    assert_agree(call, cond)


@pytest.mark.parametrize(("op", "index"), list(itertools.product(["Case", "StatelessCase"], [-2, 0, 1, 3])))
def test_cases(op, index):
    def call(ops, index, x, y):
        branches = [function(ops, body, X, Y) for body in (mixed, swapped, squared)]
        return getattr(ops, op)(branch_index=index, input=[x, y], branches=branches, **results(ops))

    assert_agree(call, np.int32(index))


@pytest.mark.parametrize(("op", "turns"), list(itertools.product(["While", "StatelessWhile"], [0, 3])))
def test_loops(op, turns):
    def call(ops, *state):
        examples = (np.int32(0), X, Y)
        cond = function(ops, lambda _, left, *__: left, *examples)  # a number holds unless it is zero
        body = function(ops, lambda ops, left, *pair: [left - 1, *mixed(ops, *pair)], *examples)
        return getattr(ops, op)(input=list(state), cond=cond, body=body)

    assert_agree(call, np.int32(turns))


def test_two_derivatives_through_a_branch_in_a_loop():
    def ours(x):
        def body(state):
            return state[0] + 1, ow.cond(state[0] % 2 == 0, lambda y: np.sin(y) * x, lambda y: y * y + x, state[1])

        return ow.while_loop(lambda state: state[0] < 4, body, (0, x))[1]

    @tf.function(autograph=False)
    def theirs(x):
        def body(turn, y):
            return turn + 1, tf.cond(turn % 2 == 0, lambda: tf.sin(y) * x, lambda: y * y + x)

        first = tf.gradients(tf.while_loop(lambda turn, _: turn < 4, body, (0, x))[1], x)
        return first + tf.gradients(first, x)

    found = ow.jit(lambda x: [ow.grad(ours)(x), ow.grad(ow.grad(ours))(x)])(np.float64(0.7))
    assert_allclose(found, theirs(tf.constant(0.7, tf.float64)), 1e-10)


def test_assertions():
    for ops, error in [(raw, ow.OpError), (tf.raw_ops, tf.errors.InvalidArgumentError)]:
        ops.NoOp()
        ops.Assert(condition=True, data=["unseen"])
        with pytest.raises(error, match=r"assertion failed: \[too large\] \[7 8"):
            ops.Assert(condition=False, data=["too large", np.int32([7, 8, 9])], summarize=2)


@pytest.mark.parametrize("value", [X, np.int8(-3), np.zeros((2, 0), bool), np.array([b"a\0", b""], object)], ids=str)
def test_constants(value):
    dtype = tf.as_dtype(value.dtype)
    expected = tf.function(lambda: tf.raw_ops.Const(value=tf.make_tensor_proto(value), dtype=dtype))()
    assert_array_equal(raw.Const(value, dtype.name), expected.numpy(), strict=True)


@pytest.mark.parametrize("shape", [None, [], [None], [2], [3], [None, 2]], ids=str)
@pytest.mark.parametrize("feeds", [{"x:0": X}, {"x:0": X[0]}, {}], ids=["vector", "scalar", "unfed"])
def test_placeholders(shape, feeds):
    root = ow.Scope()
    raw.Neg(root.placeholder("float64", shape, name="x"), name="y")
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        tf.raw_ops.Neg(x=tf.raw_ops.Placeholder(dtype=tf.float64, shape=shape, name="x"), name="y")
        try:
            expected = session.run(["y:0"], feeds)
        except (ValueError, tf.errors.InvalidArgumentError):
            with pytest.raises(ow.OpError):
                root.graph.run(["y:0"], feeds)
        else:
            assert_array_equal(root.graph.run(["y:0"], feeds), expected, strict=True)
