import collections
import concurrent.futures
import dataclasses
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import opwright as ow
import opwright_ops as ops
from tests.memory import traced_memory

X = np.array([0.3, -0.7, 1.1])


def total(x):
    return ops.sum(x, list(range(x.ndim)))


def derivative(function, x):
    return ow.jvp(function, (x,), (1.0,))[1]


def test_nested_containers_argnums_and_aux():
    Pair = collections.namedtuple("Pair", "first second")

    def f(tree, unused, scale):
        return tree["a"].first * tree["b"][0] * scale, {"seen": tree["a"].second * 2}

    tree = {"a": Pair(2.0, 3.0), "b": [5.0, None]}
    (value, aux), gradient = ow.value_and_grad(f, (0, -1), has_aux=True)(tree, "text", 7.0)
    assert (value, aux) == (70, {"seen": 6})
    assert gradient == ({"a": Pair(35, 0), "b": [14, None]}, 10)


def test_the_complex_convention():
    assert ow.grad(lambda z: ops.real(z * ops.conj(z)))(3 + 4j) == 6 + 8j
    assert ow.vjp(lambda a: ops.mat_mul(a, [[1j]]), np.ones((1, 1), complex))[1]([[1]])[0] == -1j


@pytest.mark.parametrize("inner", [derivative, lambda f, x: ow.grad(f)(x)])
@pytest.mark.parametrize("outer", [derivative, lambda f, x: ow.grad(f)(x)])
def test_inner_and_outer_perturbations_stay_apart(inner, outer):
    assert outer(lambda x: x * inner(lambda y: x + y, 1.0), 1.0) == 1
    assert outer(lambda x: x * inner(lambda y: x * y, 2.0), 3.0) == 6
    assert outer(lambda x: inner(lambda y: x, x), 3.0) == 0


def test_python_control_flow():
    def f(x):
        while ops.less(x, 10):
            x = x * x
        return x

    assert ow.grad(f)(2.0) == 32


def test_jacobian_and_hessian_are_nested_as_in_jax():
    jacobian = ow.jacobian(lambda x, s: {"y": ops.sin(x) * s}, (0, 1))(X, 2.0)["y"]
    np.testing.assert_allclose(jacobian[0], np.diag(2 * np.cos(X)))
    np.testing.assert_allclose(jacobian[1], np.sin(X))
    hessian = ow.hessian(lambda p: total(p["x"] * p["x"]) * p["s"])({"x": X, "s": 2.0})
    np.testing.assert_allclose(hessian["x"]["x"], 4 * np.eye(3))
    np.testing.assert_allclose(hessian["s"]["x"], 2 * X)


def test_vmap_axes():
    a, b = np.arange(6.0).reshape(2, 3), np.arange(2.0)
    scaled, fixed = ow.vmap(lambda p, k: (p["a"] * p["b"] * k, k), ({"a": 1, "b": None}, None), (-1, None))(
        {"a": a, "b": b}, 2
    )
    np.testing.assert_array_equal(scaled, a * b[:, None] * 2)
    assert fixed == 2
    np.testing.assert_array_equal(ow.vmap(ow.vmap(ops.sub, (None, 0)), (0, None))(X, b), X[:, None] - b)
    assert ow.vmap(total)(np.zeros((0, 3))).shape == (0,)


def test_vmap_allows_ragged_values_on_the_way_but_not_as_results():
    batch = np.array([[1, 1, 2], [3, 3, 3]])
    np.testing.assert_array_equal(ow.vmap(lambda x: ops.sum(ops.unique(x).y, 0))(batch), [3, 3])
    with pytest.raises(ow.OpValueError, match="same shape for every example"):
        ow.vmap(lambda x: ops.unique(x).y)(batch)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ow.grad(ops.exp)(1), "pass a float"),
        (lambda: ow.grad(ops.exp)(X), "real scalar"),
        (lambda: ow.grad(ops.exp)(1j), "real scalar"),
        (lambda: ow.grad(lambda x: (x, x))(1.0), "has_aux"),
        (lambda: ow.grad(ops.exp, 1)(1.0), "argnums"),
        (lambda: ow.vjp(ops.exp, X)[1](np.ones(2)), r"cotangent is float64\[2\]"),
        (lambda: ow.jvp(ops.exp, (X,), (X, X)), "nested like"),
        (lambda: ow.vmap(ops.mul)(X, X[:2]), "agree in size"),
        (lambda: ow.vmap(lambda x: x if x else -x)(X), "differs between examples"),
        (lambda: ow.grad(lambda x: np.asarray(x))(1.0), "lose"),
    ],
)
def test_misuse_is_refused(call, message):
    with pytest.raises(ow.OpError, match=message):
        call()


def test_an_escaped_tracer_is_refused():
    kept = []
    ow.grad(lambda x: kept.append(x) or x)(1.0)
    for use in (
        lambda: ops.exp(kept[0]),
        lambda: ow.grad(lambda x: x * kept[0])(1.0),
        lambda: ow.grad(lambda _: kept[0])(1.0),
    ):
        with pytest.raises(ow.TracerError, match="after its transform"):
            use()


@pytest.mark.parametrize("size", [3, 3000])
def test_later_writes_by_the_caller_change_no_gradient(size):
    x, buffer = np.full(size, 2.0), np.zeros(size)

    def f(x):
        result = ops.exp(x * x - 4)
        for value in (1, 10):
            buffer[:] = value
            result = result + x * buffer
        return result, ops.exp(x - 2)

    (_, second), pullback = ow.vjp(f, x)
    x[:], buffer[:], second[:] = 0, 0, 0
    np.testing.assert_array_equal(pullback((np.ones(size), np.ones(size)))[0], np.full(size, 4 + 11 + 1))


def test_gradients_are_writable_and_distinct():
    first, second = ow.grad(lambda x, y: total(x + y), (0, 1))(np.ones(10**4), np.ones(10**4))
    first += 1
    assert (first[0], second[0]) == (2, 1)


def test_only_needed_cotangents_are_computed():
    from opwright.dispatch.execution import watch_calls

    calls = []
    with watch_calls(lambda op, *_: calls.append(op.name)):
        ow.grad(lambda w: total(ops.mat_mul(np.ones((2, 2)), w)))(np.ones((2, 2)))
    assert calls.count("MatMul") == 2


def test_a_long_chain_needs_no_recursion():
    def chain(x):
        for _ in range(50_000):
            x = -x
        return x

    assert ow.grad(chain)(1.0) == 1


def test_memory_is_released_during_the_backward_pass():
    held = []

    @ow.custom_gradient
    def probe(x):
        return x, lambda grad: held.append(tracemalloc.get_traced_memory()[0]) or grad

    def f(x):
        x = probe(x)
        for _ in range(40):
            x = ops.sin(x)
        return total(probe(x))

    with traced_memory():
        ow.grad(f)(np.ones(20_000))
    assert held[1] < held[0] / 5


def test_threads_trace_independently():
    def power(exponent):
        def f(x):
            result = x
            for _ in range(exponent - 1):
                result = result * x
            return result

        return [ow.grad(ow.grad(f))(1.0) for _ in range(5)]

    exponents = range(100, 108)
    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        assert list(pool.map(power, exponents)) == [[n * (n - 1)] * 5 for n in exponents]


STEPS = [
    lambda a, b: ops.tanh(a) + b,
    lambda a, b: a * ops.sin(b),
    lambda a, b: a / (1 + b * b),
    lambda a, b: ops.softmax(a - b),
    lambda a, b: ops.cumsum(a, 0) * ops.mean(b, 0) / 3,
    lambda a, b: ops.gather_v2(a, [2, 0, 0], 0) - ops.reverse_v2(b, [0]),
    lambda a, b: ops.log1p(a * a) - b,
]


@given(st.lists(st.tuples(st.sampled_from(STEPS), st.integers(0, 9), st.integers(0, 9)), min_size=1, max_size=6))
def test_random_compositions_agree_with_finite_differences_and_loops(program):
    def f(x, y):
        values = [x, y]
        for step, first, second in program:
            values.append(step(values[first % len(values)], values[second % len(values)]))
        return values[-1]

    ow.check_gradients(f, X, X[::-1] / 2)
    batch = np.stack([X, X * X])
    np.testing.assert_allclose(ow.vmap(f, (0, None))(batch, X), [f(row, X) for row in batch], atol=1e-14)


@dataclasses.dataclass(frozen=True)
class Line:
    slope: float
    offsets: dict


def test_dataclasses_and_kinds_of_dict_are_containers():
    line = Line(2.0, collections.OrderedDict(b=3.0))

    def function(line):
        return line.slope * line.offsets["b"], line

    for derivative in (ow.grad(function, has_aux=True), ow.jit(ow.grad(function, has_aux=True))):
        gradient, aux = derivative(line)
        assert (gradient, aux) == (Line(3.0, {"b": 2.0}), line)
        assert type(gradient.offsets) is collections.OrderedDict
    lines = Line(np.arange(2.0), {"b": 3.0})
    assert ow.vmap(lambda line: function(line)[0], (Line(0, None),))(lines).tolist() == [0, 3]


def test_a_stopped_value_can_be_written_to():
    def function(x):
        y = np.exp(x)
        constant = ow.stop_gradient(y)
        constant *= 0
        return y.sum()

    assert ow.grad(function)(np.zeros(2)).tolist() == [1, 1]


@pytest.mark.parametrize("size", [3, 3000])
def test_writes_to_the_argument_or_to_a_constant_that_passed_through_change_no_gradient(size):
    argument, constant = np.full(size, 2.0), np.full(size, 5.0)

    def f(x):
        y, passed = ops.identity_n([x, constant])
        result = total(y * y[::-1] * passed)
        argument[:], constant[:] = 0, 0
        return result

    np.testing.assert_array_equal(ow.grad(f)(argument), np.full(size, 20.0))
