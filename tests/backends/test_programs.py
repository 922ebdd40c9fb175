"""Random programs with control flow and a variable give the same results however they run."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import opwright as ow
import opwright_ops as ops
from opwright.backends.numpy.emitter import emit
from opwright.graph import passes

UNARY = [
    ops.neg,
    ops.sin,
    ops.tanh,
    ops.identity,
    lambda x: x * 1,
    lambda x: x - 0.0,
    lambda x: ops.sqrt_grad(x * x + 1, x),
]
PLACES = st.integers(0, 50)


def blocks(inner):
    statement = st.one_of(
        st.tuples(st.just("unary"), st.sampled_from(UNARY), PLACES),
        st.tuples(st.just("binary"), st.sampled_from([ops.add_v2, ops.sub, ops.mul]), PLACES, PLACES),
        st.tuples(st.just("constant"), st.sampled_from([0.0, 1.0, -0.5])),
        st.tuples(st.just("read")),
        st.tuples(st.just("write"), PLACES),
        st.tuples(st.just("call"), inner, PLACES),
        st.tuples(st.just("cond"), inner, inner, PLACES),
        st.tuples(st.just("loop"), inner, st.integers(0, 3), PLACES, PLACES),
    )
    return st.lists(statement, min_size=1, max_size=5)


PROGRAMS = blocks(blocks(blocks(st.just([]))))


def run(block, values, handle):
    values = list(values)

    def at(place):
        return values[place % len(values)]

    def nested(inner):
        return lambda *more: run(inner, [*values, *more], handle)

    for kind, *parts in block:
        if kind == "write":
            ops.assign_variable_op(handle, ops.tanh(at(parts[0])))
            continue
        if kind in ("unary", "binary"):
            value = parts[0](*map(at, parts[1:]))
        elif kind == "constant":
            value = np.full(2, parts[0])
        elif kind == "read":
            value = ops.read_variable_op(handle, "float64")
        elif kind == "call":
            [value] = ops.stateful_partitioned_call([at(parts[1])], ["float64"], nested(parts[0]))
        elif kind == "cond":
            value = ow.cond(ops.greater(ops.sum(at(parts[2]), 0), 0), nested(parts[0]), nested(parts[1]))
        else:
            body, times = nested(parts[0]), parts[1]
            value = ow.while_loop(
                lambda state, times=times: ops.less(state[0], times),
                lambda state, body=body: (state[0] + 1, ops.tanh(body(state[2], state[1])), state[1]),
                (np.int64(0), at(parts[2]), at(parts[3])),
            )[1]
        values.append(value)
    return values[-1]


X = np.array([0.4, -0.9])
PASSES = {
    name: getattr(passes, name) for name in passes.__all__ if not name.startswith(("by_", "rewrite", "simplifies"))
}
PASSES["group"] = lambda function: passes.group(function, lambda node: len(node.op.name) % 3 or None)


def outcome(function, handle):
    ops.assign_variable_op(handle, [0.5, 0.25])
    return np.array([np.reshape(function(X), 2), ops.read_variable_op(handle, "float64")])


@given(PROGRAMS)
def test_eager_compiled_and_after_each_pass(block):
    handle = ops.var_handle_op("float64", [2])
    jitted = ow.jit(lambda x: run(block, [x], handle))
    expected = outcome(lambda x: run(block, [x], handle), handle)
    np.testing.assert_array_equal(outcome(jitted, handle), expected)
    for name, apply in PASSES.items():
        function = jitted.graph(X).copy()
        apply(function)
        result = outcome(lambda x, function=function: emit(function)(x, *function.captured), handle)
        np.testing.assert_array_equal(result, expected, err_msg=name)


@pytest.mark.parametrize("order", [1, 2])
@settings(max_examples=settings.default.max_examples // 4)
@given(PROGRAMS)
def test_compiled_gradients_equal_eager_ones(order, block):
    handle = ops.var_handle_op("float64", [2])

    def derivative(x, order=order):
        if not order:
            return run(block, [x], handle)
        return ow.grad(lambda y: ops.sum(ops.sin(derivative(y, order - 1)), 0))(x)

    np.testing.assert_allclose(outcome(ow.jit(derivative), handle), outcome(derivative, handle), atol=1e-12)
