import numpy as np
import pytest

import opwright as ow
import opwright_ops as ops

X = np.array([0.3, -0.7, 1.1])


def total(x):
    return ops.sum(x, 0)


def choice(x):
    return total(ow.cond(ops.greater(total(x), 0), lambda y: ops.sin(y) * x, lambda y: ops.exp(y * y), x * 2))


def loop(x):
    state = ow.while_loop(
        lambda s: ops.less(s["i"], 3), lambda s: {"y": ops.tanh(s["y"] * x), "i": s["i"] + 1}, {"i": 0, "y": x}
    )
    return total(state["y"])


def scanned(x):
    carry, ys = ow.scan(lambda c, item: (ops.sin(c + item), c * item * x), 0.5, x, reverse=True)
    return carry + ops.sum(ys * ys, [0, 1])


def nested(x):
    def body(state):
        i, y = state
        return i + 1, ow.cond(ops.equal(i, 1), lambda: y * loop(y), lambda: y + choice(y))

    return total(ow.while_loop(lambda state: ops.less(state[0], 2), body, (0, x))[1])


def growing(x):
    def body(y):
        return ops.concat_v2([y, ops.sin(y) * total(x)], 0)

    return total(ow.while_loop(lambda y: ops.less(ops.size(y), 10), body, x))


def cased(x):
    index = ops.cast(ops.greater(total(x), 0), np.int32)
    return total(ops.case(index, [x], [x.dtype], [lambda y: y * y * x, lambda y: ops.cos(y * x)])[0])


PROGRAMS = [choice, loop, scanned, nested, growing, cased]


@pytest.mark.parametrize("program", PROGRAMS)
def test_eager_control_flow_differentiates(program):
    ow.check_gradients(program, X)


@pytest.mark.parametrize("program", PROGRAMS)
@pytest.mark.parametrize(
    "transform",
    [
        pytest.param(lambda f: f, id="value"),
        pytest.param(ow.grad, id="grad"),
        pytest.param(lambda f: lambda x: ow.jvp(f, (x,), (X,))[1], id="jvp"),
        pytest.param(lambda f: ow.grad(lambda x: total(ow.grad(f)(x) * X)), id="second order"),
        pytest.param(lambda f: lambda x: ow.vmap(ow.grad(f))(ops.pack([x, -x])), id="vmap"),
    ],
)
def test_staged_equals_eager(program, transform):
    compiled = ow.jit(transform(program))
    for x in (X, -X):
        expected = transform(program)(x)
        np.testing.assert_allclose(compiled(x), expected, rtol=1e-10)
    np.testing.assert_allclose(transform(ow.jit(program))(x), expected, rtol=1e-10)


def test_vmap_over_predicates_equals_the_loop():
    def halvings(x):
        return ow.while_loop(lambda s: ops.greater(s[1], 1), lambda s: (s[0] + 1, s[1] / 2), (0, x))[0]

    np.testing.assert_array_equal(ow.vmap(halvings)(np.array([1.0, 5.0, 100.0])), [0, 3, 7])
    np.testing.assert_allclose(ow.vmap(choice)(np.stack([X, -X])), [choice(X), choice(-X)])


def test_the_other_branch_does_not_run():
    safe = ow.jit(lambda x, i: ow.cond(ops.less(i, 3), lambda: ops.gather_v2(x, i, 0), lambda: 0.0))
    x = X.astype(np.float32)
    assert [safe(x, np.int64(1)), safe(x, np.int64(9))] == [x[1], 0]
    assert safe(x, np.int64(9)).dtype == np.float32


def test_a_number_in_the_state_takes_the_dtype_that_the_body_gives():
    def summed(x):
        return ow.while_loop(lambda s: ops.less(s[0], 3), lambda s: (s[0] + 1, s[1] + total(x) * s[0]), (0, 0))[1]

    x = np.ones(2, np.float32)
    np.testing.assert_array_equal(ow.jit(summed)(x), summed(x), strict=True)


def test_a_gradient_uses_the_values_that_a_loop_read():
    handle = ops.var_handle_op("float64", [])

    def body(state):
        factor = ops.read_variable_op(handle, "float64")
        ops.assign_variable_op(handle, factor + 1)
        return state[0] + 1, state[1] * factor

    ops.assign_variable_op(handle, 2.0)
    gradient = ow.jit(ow.grad(lambda x: ow.while_loop(lambda s: ops.less(s[0], 3), body, (0, x))[1]))
    assert gradient(np.float64(1)) == 2 * 3 * 4
    assert ops.read_variable_op(handle, "float64") == 5


@pytest.mark.parametrize("wrap", [lambda f: f, ow.jit])
def test_scan_of_nothing_and_by_length(wrap):
    carry, ys = wrap(lambda xs: ow.scan(lambda c, x: (c + total(x), x), 1.0, xs))(np.zeros((0, 2)))
    assert (carry, ys.shape) == (1, (0, 2))
    np.testing.assert_array_equal(wrap(lambda: ow.scan(lambda c, _: (c * 2, c), 1, length=3)[1])(), [1, 2, 4])


def test_mismatches_are_refused():
    with pytest.raises(ow.OpTypeError, match="must return"):
        ow.jit(lambda p: ow.cond(p, lambda: X, lambda: X.astype(np.float32)))(np.True_)
    with pytest.raises(ow.OpValueError, match="nested like"):
        ow.jit(lambda p: ow.cond(p, lambda: X, lambda: (X, X)))(np.True_)
    with pytest.raises(ow.OpTypeError, match="the loop's body returns"):
        ow.jit(lambda x: ow.while_loop(lambda _: False, lambda y: ops.cast(y, "int32"), x))(X)
    with pytest.raises(ow.OpTypeError, match="must be a scalar"):
        ow.cond(X > 0, lambda: 1, lambda: 2)


def test_an_error_in_a_branch_names_the_node_and_its_line():
    def lookup(x, i):
        return ops.gather_v2(x, i, 0, name="lookup")

    jitted = ow.jit(lambda x, i: ow.cond(i > 0, lambda: lookup(x, i), lambda: 0.0))
    with pytest.raises(ow.OpIndexError, match=rf"'lookup' \(made at .*:{lookup.__code__.co_firstlineno + 1}\)"):
        jitted(X, np.int64(5))
