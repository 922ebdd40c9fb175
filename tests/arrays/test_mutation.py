"""Writes to traced arrays, and what may not be written."""

import copy
import tracemalloc

import numpy as np
import pytest

import opwright as ow
import opwright_ops as ops

X = np.array([1.0, 2.0, 3.0])


def under_tape(function):
    def call(x):
        with ow.GradientTape() as tape:
            return function(tape.watch(x))

    return call


def in_branch(function):
    return ow.jit(lambda x: ow.cond(x.sum() == x.sum(), function, function, x * 1))


TRANSFORMS = {
    "vjp": lambda f: lambda x: ow.vjp(f, x)[0],
    "jvp": lambda f: lambda x: ow.jvp(f, (x,), (x,))[0],
    "vmap": lambda f: lambda x: ow.vmap(f)(np.stack([x, x]))[1],
    "jit": lambda f: lambda x: ow.jit(f)(x.copy()),
    "tape": under_tape,
    "checkpoint": lambda f: lambda x: ow.vjp(ow.checkpoint(f), x)[0],
    "cond": in_branch,
    "scan": lambda f: ow.jit(lambda x: ow.scan(lambda c, row: (c, f(row)), 0.0, np.stack([x, x]))[1][1]),
    "jit of vmap of vjp": lambda f: lambda x: ow.jit(ow.vmap(lambda x: ow.vjp(f, x)[0]))(x[None])[0],
}


def through_a_second_name(x):
    parts = [x * 1, x * 2]
    for part in parts:
        part -= 0.5 * part
    return sum(parts).sum()


def through_a_view(x):
    u = x * 1
    v = u[1:]
    v *= 3
    return u.sum()


def read_before_a_write(x):
    u = x * 1
    before = u * u
    u[0] = u[2] ** 2
    return before + u


def scalars_are_values(x):
    first = alias = x[0]
    total = other = x.sum()
    first += 1
    total *= 2
    return np.stack([first, alias, total, other]) * x[0]


def arrays_without_axes_are_not(x):
    u = x * 1
    first = u[0, ...]
    first += x[1]
    kept = alias = np.where(True, x[2], 0.0)
    kept *= 2
    return u * alias


def filling_zeros(x):
    table = np.zeros_like(x, shape=(3, 3))
    row = table[1]
    table[0] = 7
    for i in range(3):
        table[i, i] = x[i] ** 2
    return table.sum(0) + row


def repeated_indices(x):
    u = x * 1
    u[[0, 0, 1]] = x[::-1] ** 2
    u[[2, 2]] += x[0]
    np.add.at(u, [1, 1], x[1:])
    return u


def safe_division(x):
    return np.divide(x, x - x[0], out=np.zeros_like(x), where=np.arange(3) > 0)


def complex_parts(x):
    z = x * (1 + 2j)
    part = z[1:].imag
    part *= x[0]
    z.real[0] = x[2] ** 2
    z *= 1j
    return z.real + z.imag * part[0]


def results_of_ops_and_transforms(x):
    u, v, w = ops.mul(x, 2.0), ow.jit(np.sin)(x), ow.grad(lambda y: (y**3).sum())(x)
    for array in (u, v, w):
        array[1:] *= array[0]
    return u + v + w


def copies(x):
    u = x * 1
    kept = [copy.copy(u), copy.deepcopy(u), u.flatten(), u[[0, 1, 2]], u.astype(float)]
    u *= 2
    return sum(kept) + u


def an_index_that_is_traced(x):
    table = np.outer(x, x)
    row = table[np.argmax(x)]
    row *= 2
    table[np.argmin(x), 1] = 0
    return table


@pytest.mark.parametrize("transform", TRANSFORMS)
@pytest.mark.parametrize(
    "function",
    [
        *(through_a_second_name, through_a_view, read_before_a_write, scalars_are_values, arrays_without_axes_are_not),
        *(filling_zeros, repeated_indices, safe_division, complex_parts, results_of_ops_and_transforms, copies),
        an_index_that_is_traced,
    ],
)
def test_writes_mean_what_they_do_in_numpy(function, transform):
    np.testing.assert_allclose(TRANSFORMS[transform](function)(X), function(X.copy()))
    if transform == "vjp":
        ow.check_gradients(function, X)


def test_the_values_of_two_simple_programs():
    assert ow.value_and_grad(through_a_second_name)(np.ones(3))[0] == 4.5
    value, gradient = ow.value_and_grad(through_a_view)(X)
    assert (value, gradient.tolist()) == (16, [1, 3, 3])


def double(x):
    x *= 2
    return (x * x).sum()


@pytest.mark.parametrize(
    "transform", [ow.grad, ow.hessian, under_tape, lambda f: ow.jit(ow.grad(f)), TRANSFORMS["jvp"]]
)
def test_derivatives_leave_the_callers_array_alone(transform):
    x = X.copy()
    transform(double)(x)
    assert x.tolist() == [1, 2, 3]


def test_a_tape_gives_the_gradient_at_the_value_that_it_watched():
    with ow.GradientTape() as tape:
        x = tape.watch(X)
        loss = double(x)
    assert tape.gradient(loss, x).tolist() == [8, 16, 24]


def test_a_tape_sees_writes_that_nothing_read_before_it_closed():
    with ow.GradientTape() as tape:
        x = tape.watch(np.ones(1000))
        y = x * 1
        tail = y[-2:]
        y[-1] = x[0] * 5
    assert np.asarray(tail).tolist() == [1, 5]
    assert tape.gradient(tail, x)[[0, -2, -1]].tolist() == [5, 1, 0]


def test_a_value_can_be_updated_after_its_tape_has_closed():
    x = X
    for _ in range(2):
        with ow.GradientTape() as tape:
            x = tape.watch(x)
            loss = (x * x).sum()
        x -= 0.25 * tape.gradient(loss, x)
    assert (np.asarray(x).tolist(), X.tolist()) == ([0.25, 0.5, 0.75], [1, 2, 3])


def test_jit_writes_to_its_arguments_on_every_call():
    step, x = ow.jit(lambda state: double(state["x"][1:])), X.copy()
    assert [step({"x": x}) for _ in range(3)] == [52, 208, 832]
    assert x.tolist() == [1, 16, 24]


@pytest.mark.parametrize("transform", [ow.jit, ow.checkpoint])
def test_a_write_to_an_argument_reaches_a_traced_caller(transform):
    def outer(x):
        u = x * x
        return transform(double)(u[1:]) + u.sum()

    assert ow.vjp(outer, X)[0] == 415
    ow.check_gradients(outer, X)


def test_jit_refuses_to_write_to_an_argument_that_is_shared_or_read_only():
    add = ow.jit(lambda x, y: double(x) + y.sum())
    x = np.ones(4)
    assert add(x[:2], x[2:]) == 10
    with pytest.raises(ow.TracerError, match="shares memory with another"):
        add(x[:2], x[1:3])
    with pytest.raises(ValueError, match="read-only"):
        add(np.broadcast_to(1.0, 2), x[2:])
    with pytest.raises(ow.TracerError, match="written to inside"):
        ow.grad(lambda u: ow.jit(lambda v: double(v) + u.sum())(u))(X)
    assert x.tolist() == [2, 2, 1, 1]


def through_a_reshape(x):
    u = x * 1
    u.reshape(-1)[1] = 0
    return u


def test_a_write_that_hangs_on_an_unknown_order_is_refused():
    jitted, square = ow.jit(through_a_reshape), np.ones((2, 2))
    assert jitted(square).tolist() == [[1, 0], [1, 1]]
    with pytest.raises(ow.TracerError, match="memory order"):
        jitted(square.T)
    with pytest.raises(ow.TracerError, match="memory order"):
        ow.vjp(lambda x: through_a_reshape(x.T), square)
    assert ow.vjp(lambda x: through_a_reshape(x.T.copy()), square)[0].tolist() == [[1, 0], [1, 1]]


@pytest.mark.parametrize(
    "inside",
    [
        lambda write, x: ow.cond(x[0] > 0, write, write),
        lambda write, x: ow.while_loop(lambda total: total < 1, lambda total: total + write(), x[0] * 0),
        lambda write, x: ow.scan(lambda total, _: (total + write(), None), x[0], x)[0],
        lambda write, x: ow.checkpoint(lambda y: y + write())(x[0]),
        lambda write, x: ow.grad(lambda y: y * write())(x[0]),
        lambda write, x: ow.vmap(lambda y: y * write())(x).sum(),
        lambda write, x: ow.jit(lambda y: y * write())(x[0]),
    ],
)
@pytest.mark.parametrize("transform", [ow.grad, ow.jit])
def test_a_write_to_an_array_from_outside_is_refused(transform, inside):
    def function(x):
        outer = x * 1
        return inside(lambda: double(outer[1:]), x)

    with pytest.raises(ow.TracerError, match=r"from outside .* \.copy\(\)"):
        transform(function)(X)


@pytest.mark.parametrize("transform", [ow.grad, ow.jit])
def test_an_operand_that_a_branch_wrote_to_cannot_be_read(transform):
    def function(x):
        u = x * 1
        return ow.cond(x[0] > 0, double, np.sum, u) + u.sum()

    with pytest.raises(ow.TracerError, match="written to inside"):
        transform(function)(X)


def test_the_argument_of_a_custom_gradient_that_wrote_to_it_cannot_be_read():
    doubled = ow.custom_gradient(lambda x: (double(x), lambda grad: grad * np.ones(3)))
    assert ow.grad(lambda x: doubled(x * 1))(X).tolist() == [1, 1, 1]
    with pytest.raises(ow.TracerError, match="written to inside"):
        ow.grad(lambda x: doubled(x) + x.sum())(X)


@pytest.mark.parametrize("transform", [lambda f: f, ow.jit, TRANSFORMS["vjp"]])
def test_a_loop_has_a_state_of_its_own(transform):
    def step(total, x):
        x *= 2
        total += x
        return total, total

    def fill(state):
        i, table = state
        table[i] = table[i - 1] * 2
        return i + 1, table

    def function(xs):
        start, first = np.zeros(1), xs[:, 0] * 1
        totals = ow.scan(step, start, xs)[1][:, 0]
        return np.concatenate([totals, ow.while_loop(lambda s: s[0] < 3, fill, (1, first))[1], first, start])

    assert transform(function)(X[:, None]).tolist() == [2, 6, 12, 1, 2, 4, 1, 2, 3, 0]


@pytest.mark.parametrize(
    "write",
    [
        lambda plain, x: plain.__setitem__(slice(None), x),
        lambda plain, x: plain.__setitem__(0, x[0]),
        lambda plain, x: plain.__iadd__(x),
        lambda plain, x: np.add.at(plain, [0, 0, 1], x),
        lambda plain, x: np.copyto(plain, x),
        lambda plain, x: np.cumsum(x, out=plain),
    ],
)
def test_a_traced_value_cannot_enter_a_plain_array(write):
    plain = np.zeros(3)
    with pytest.raises(ow.TracerError, match=r"opwright\.numpy"):
        ow.vjp(lambda x: write(plain, x), X)
    assert not plain.any()


def test_a_new_array_serves_as_a_plain_one_until_it_is_filled():
    def function(x, keeps_alias):
        table = np.ones_like(x)
        alias = np.asarray(table)[1:]
        alias[0] = 5
        table[2] = 7
        assert (alias.tolist(), table.tobytes()) == ([5, 7], np.array([1.0, 5, 7]).tobytes())
        alias = alias if keeps_alias else None
        table[0] = x[0]
        return table @ x

    assert ow.grad(function)(X, False).tolist() == [2, 5, 7]
    with pytest.raises(ow.TracerError, match="shares memory"):
        ow.grad(function)(X, True)


def test_a_plain_value_is_copied_when_it_is_assigned():
    def function(x):
        u, scratch = x * 1, np.ones(2)
        u[:2] = scratch
        scratch[:] = 9
        return u[:3].sum()

    assert ow.vjp(function, np.full(1000, 3.0))[0] == 5


@pytest.mark.parametrize(
    ("statement", "error"),
    [
        ("np.broadcast_to(u, (2, 3))[0] = 1", ValueError),
        ("np.diag(np.outer(u, u))[0] = 1", ValueError),
        ("u[0][...] = 1", TypeError),
        ("u[5] = 1", IndexError),
        ("u[0, 0] = 1", IndexError),
        ("u[[5]] = 1", IndexError),
        ("u[:2] = u", ValueError),
        ("u[0] = u", ValueError),
        ("u[np.ones(2, bool)] = 1", IndexError),
        ("u += np.ones((2, 3))", ValueError),
        ("u += u[None]", ValueError),
        ("u += 1j", TypeError),
        ("u[0] = 1j", TypeError),
        ("n = u.astype(int); n += u", TypeError),
        ("n = u.astype(np.int8); n[0] = 300", OverflowError),
    ],
)
@pytest.mark.parametrize("transform", [lambda f: f, *map(TRANSFORMS.get, ["vjp", "jit", "vmap"])])
def test_a_wrong_write_raises_what_numpy_raises(transform, statement, error):
    def function(x):
        exec(statement, {"np": np, "u": (u := x * 1)})  # noqa: S102
        return u

    with pytest.raises(error):
        transform(function)(X)


def test_a_write_keeps_the_arrays_dtype():
    def function(x):
        u = x.astype(np.float32)
        u += x
        u[0] = x[1]
        return u

    assert ow.jit(function)(X).dtype == ow.vjp(function, X)[0].dtype == np.float32


@pytest.mark.parametrize("transform", [ow.jit, under_tape])
def test_values_read_from_a_variable_are_mutable(transform):
    variable = ow.Variable(X)

    def function(x):
        results = [variable * 2, ops.mul(variable, 2.0)]
        for result in results:
            result[1:] += x[0]
        return sum(results)

    assert np.asarray(transform(function)(X)).tolist() == [4, 10, 14]


def test_a_gradient_function_may_write_to_its_own_arrays(borrowed):
    def reverse_tail(grad):
        result = grad * 1
        tail = result[1:]
        tail *= -1
        return result

    ow.register_gradient(borrowed(ops.softsign))(lambda grad: {"features": reverse_tail(grad)})
    for function in (ops.softsign, ow.custom_gradient(lambda x: (x, reverse_tail))):
        assert ow.jit(ow.grad(lambda x, f=function: f(x) @ x * 0 + f(x).sum() * x[0]))(X)[1:].tolist() == [-1, -1]


def test_an_operand_that_opts_out_of_ufuncs_handles_the_operator():
    class Operator:
        __array_ufunc__ = None

        def __rmul__(self, x):
            return x[::-1]

        def __gt__(self, x):
            return x

    assert ow.jit(lambda x: x * Operator() + (x < Operator()))(X).tolist() == [4, 4, 4]
    with pytest.raises(TypeError):
        ow.jit(lambda x: x + Operator())(X)


def fill_by_rows(x):
    table = np.zeros_like(x)
    for i in range(1, len(x)):
        table[i] = table[i - 1] * 0.5 + x[i]
        table[i][0] += x[i, 1]
    return (table * table).sum()


@pytest.mark.parametrize("transform", [ow.grad, lambda f: ow.jit(ow.grad(f)), TRANSFORMS["jvp"]])
def test_filling_an_array_takes_linear_memory(transform):
    def peak(rows):
        x = np.ones((rows, 200))
        tracemalloc.start()
        transform(fill_by_rows)(x)
        _, found = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return found

    peak(20)
    assert peak(160) < 6 * peak(40)


def test_filling_an_array_does_linear_work():
    def elements(rows):
        graph = ow.jit(ow.grad(fill_by_rows)).graph(np.ones((rows, 200)))
        return sum(tensor.size for node in graph.nodes for tensor in node.results)

    assert elements(160) < 5 * elements(40)
    ow.check_gradients(fill_by_rows, np.random.default_rng(0).normal(size=(40, 10)), order=1)


def test_a_long_chain_of_views_needs_no_deep_stack():
    def function(x):
        rest = u = x * 1
        for _ in range(1500):
            rest = rest[1:]
        rest[0] = 0
        u *= 2
        return rest.sum()

    assert ow.vjp(function, np.ones(1503))[0] == 4


@pytest.mark.parametrize(
    "split",
    [
        *(lambda a: np.split(a, 2, 1), lambda a: np.array_split(a, [-3, 9], axis=-1), lambda a: np.split(a, [1, 1, 2])),
        *(lambda a: np.vsplit(a, 2), lambda a: np.hsplit(a, [1]), lambda a: np.dsplit(a, 2)),
    ],
)
def test_the_parts_of_a_split_are_views(split):
    def scale_parts(x):
        whole = x.copy()
        for factor, part in enumerate(split(whole), 2):
            part *= factor
        return whole

    x = np.arange(16.0).reshape(2, 2, 4)
    np.testing.assert_array_equal(ow.jit(scale_parts)(x), scale_parts(x))
    np.testing.assert_array_equal(ow.grad(lambda x: scale_parts(x).sum())(x), scale_parts(np.ones_like(x)))
