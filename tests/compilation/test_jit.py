import collections
import dataclasses

import numpy as np
import pytest

import opwright as ow
import opwright_ops as ops
from opwright.core import trees

X = np.linspace(-1, 1, 6).reshape(2, 3)


def loss(x):
    return ops.sum(ops.tanh(x) * x, [0, 1])


def test_traces_once_per_signature_in_a_bounded_cache():
    traces = []
    jitted = ow.jit(lambda x: traces.append(x.shape) or -x, cache_size=2)
    for size in (1, 1, 2, 2, 3, 1):
        np.testing.assert_array_equal(jitted(np.ones(size)), -np.ones(size))
    assert traces == [(1,), (2,), (3,), (1,)]


def test_source_calls_kernels_and_holds_no_names():
    source = ow.jit(lambda x: ops.exp(ops.mul(x, x, name="import os"))).source(X)
    assert "mul_kernel(v0, v0)" in source
    assert "import os" not in source


def test_composes_with_grad_and_vmap_in_either_order():
    for transform, argument in ((ow.grad, X), (ow.vmap, np.stack([X, 2 * X])), (ow.hessian, X)):
        expected = transform(loss)(argument)
        np.testing.assert_allclose(ow.jit(transform(loss))(argument), expected)
        np.testing.assert_allclose(transform(ow.jit(loss))(argument), expected)


def test_closure_over_a_tracer_is_differentiated_and_not_cached():
    def outer(w):
        return ow.jit(lambda x: x * w)(3.0)

    assert [ow.grad(outer)(2.0), ow.grad(outer)(5.0)] == [3, 3]


def test_custom_and_stopped_gradients_survive():
    clipped = ow.custom_gradient(lambda x: (x * x, lambda grad: grad * 7))
    jitted = ow.jit(lambda x: clipped(x) + ow.stop_gradient(x))
    assert jitted(np.float64(2)) == 6
    assert ow.grad(jitted)(2.0) == ow.jit(ow.grad(jitted))(2.0) == 7


def test_static_and_nested_arguments():
    def scaled(tree, times, mode="sum"):
        return {"y": tree["a"] * len(range(times)) if mode == "sum" else tree["b"][0], "none": None}

    jitted, tree = ow.jit(scaled, static_argnums=1), {"a": X, "b": [-X]}
    np.testing.assert_array_equal(jitted(tree, 2)["y"], 2 * X)
    np.testing.assert_array_equal(jitted(tree, times=3)["y"], 3 * X)
    np.testing.assert_array_equal(jitted(tree, 3, mode="other")["y"], -X)


def test_python_numbers_take_the_dtype_of_arrays_without_retracing():
    traces = []
    jitted = ow.jit(lambda x, rate: traces.append(1) or ops.mul(x, rate * 2) - rate * x)
    x = np.ones(2, np.float32)
    np.testing.assert_array_equal(jitted(x, 0.5), x / 2, strict=True)
    np.testing.assert_array_equal(jitted(x, 3.0), x * 3, strict=True)
    assert len(traces) == 1


def test_variables_are_read_and_updated_on_every_call():
    handle = ops.var_handle_op("float64", [])
    ops.assign_variable_op(handle, 1.0)

    @ow.jit
    def step():
        before = ops.read_variable_op(handle, "float64")
        ops.assign_variable_op(handle, before * 2)
        return before, ops.read_variable_op(handle, "float64")

    assert [step(), step()] == [(1, 2), (2, 4)]


def test_results_alias_nothing():
    constant = np.ones(3)
    jitted = ow.jit(lambda x: (constant, x * 1, ops.exp(x), ops.exp(x)))
    x = np.zeros(3)
    for result in jitted(x):
        result += 5
        assert result[0] in (5, 6)
    constant += 1
    assert [result[0] for result in jitted(x)] == [1, 0, 1, 1]


def test_an_error_names_the_node_and_the_line():
    jitted = ow.jit(lambda i: ops.gather_v2(X, i, 0, name="lookup"))
    with pytest.raises(ow.OpIndexError, match=r"GatherV2 'lookup' \(made at .*test_jit.py:\d+\)"):
        jitted(np.array([7]))


@pytest.mark.parametrize("argument", [1.0, np.float64(1)])
def test_branching_on_a_traced_value_points_to_cond(argument):
    with pytest.raises(ow.TracerError, match=r"opwright\.cond"):
        ow.jit(lambda x: x if x else -x)(argument)


def test_an_escaped_tensor_is_refused():
    kept = []
    ow.jit(lambda x: kept.append(x))(X)
    with pytest.raises(ow.TracerError, match="after its transform"):
        ops.neg(kept[0])


@pytest.mark.parametrize(
    ("function", "number"),
    [
        (lambda n: np.ones(1, np.int8) + n, 300),
        (lambda n: np.ones(1, np.uint64) + n, -1),
        (lambda n: ops.add_v2(np.int32(1), n), 2**40),
        (lambda n: n * n, 2**40),
        (lambda n: 2**n, 63),
        (lambda n: ow.while_loop(lambda s: s[0] < n, lambda s: (s[0] + 1, s[2], s[1] + s[2]), (0, 0, 1))[1], 100),
    ],
)
def test_a_python_integer_never_wraps_around(function, number):
    compiled = ow.jit(function)
    assert compiled(5) == function(5)
    with pytest.raises(ow.OpError, match="does not fit"):
        compiled(number)


def test_python_booleans_are_integers_in_arithmetic():
    assert ow.jit(lambda a, b: (a + b, -a, a * 2.5))(True, True) == (2, -1, 2.5)


@pytest.mark.parametrize("static", [{"static_argnums": 2}, {"static_argnames": "z"}])
def test_a_static_argument_must_exist(static):
    with pytest.raises(ow.OpValueError, match="no parameter"):
        ow.jit(lambda x, y: x, **static)


def test_compiled_code_follows_later_registrations(borrowed):
    op = ow.op_of(borrowed(ops.bessel_i0e))
    root = ow.Scope()
    x = root.placeholder("float64", [])
    y, both = ops.bessel_i0e(x), ow.jit(ow.value_and_grad(ops.bessel_i0e))
    assert root.graph.run(y, {x: 0.0}) == both(0.0)[0] == 1
    ow.register_kernel(op.function)(lambda x: x + 7)
    assert root.graph.run(y, {x: 0.0}) == both(0.0)[0] == 7
    ow.register_gradient(op.function)(lambda grad: {"x": grad * 5})
    assert both(0.0)[1] == 5


def test_a_rounded_number_is_still_a_number():
    assert ow.jit(lambda n, x: x * round(n))(2.6, np.float32(1)).dtype == np.float32


def test_static_zeros_of_either_sign_are_traced_apart():
    signed = ow.jit(lambda zero, x: np.copysign(1.0, zero) * x, static_argnums=0)
    assert [signed(np.float32(zero), 1.0) for zero in (0.0, -0.0)] == [1, -1]


ONE, TWO = np.ones(2), np.full(2, 2.0)
Pair = collections.namedtuple("Pair", ["first", "second"])


@dataclasses.dataclass
class Box:
    content: object


NEAR_MISSES = [
    [ONE, TWO],
    [TWO, ONE],
    (ONE, TWO),
    Pair(ONE, TWO),
    [ONE, TWO, ONE],
    [ONE, [TWO]],
    [ONE, None],
    [ONE, 2.0],
    [ONE, TWO[:1]],
    [ONE, TWO.astype(np.float32)],
    [],
    {"a": ONE, "b": TWO},
    {"b": ONE, "a": TWO},
    {"a": ONE, "'\n": TWO},
    collections.OrderedDict(a=ONE, b=TWO),
    Box(ONE),
    Box([ONE, TWO]),
]


@pytest.mark.parametrize("usual", NEAR_MISSES)
def test_a_repeated_call_is_not_taken_for_one_that_is_nearly_the_same(usual):
    def doubled(tree):
        return trees.map_leaves(lambda x: x * 2, tree)

    jitted = ow.jit(doubled)
    for other in NEAR_MISSES:
        for tree in (usual, usual, usual, other):
            (leaves, structure), (expected, wanted) = (trees.flatten(f(tree)) for f in (jitted, doubled))
            assert structure == wanted
            for leaf, value in zip(leaves, expected, strict=True):
                np.testing.assert_array_equal(leaf, value, strict=True)


def test_a_repeated_call_is_traced_anew_once_forgotten():
    scale = [1]
    jitted = ow.jit(lambda x: x * scale[0])
    assert [jitted(ONE)[0] for _ in range(3)] == [1, 1, 1]
    scale[0] = 3
    jitted.forget()
    assert jitted(ONE)[0] == 3


@pytest.mark.parametrize(
    ("first", "second", "dtype"),
    [
        (1, 2.5, np.float64),
        (1.0, 2j, np.complex128),
        (np.int32(1), 2.5, np.float64),
        (2, np.float32(1.5), np.float32),
        (np.int32(1), np.float32(2.5), np.float64),
        (np.int32(1), np.int64(2**40), np.int64),
        (np.float32(1), np.float64(1e-50), np.float64),
    ],
)
def test_a_list_of_traced_values_takes_a_dtype_that_holds_them_all(first, second, dtype):
    expected = np.array([first, second], dtype)
    np.testing.assert_array_equal(ow.jit(lambda *pair: ops.identity(pair))(first, second), expected, strict=True)
    np.testing.assert_array_equal(ow.jit(lambda a: ops.identity([a, second]))(first), expected, strict=True)


@pytest.mark.parametrize(("number", "cause"), [(256, "does not fit"), (2.5, "cannot become")])
def test_a_traced_number_in_a_list_is_neither_wrapped_nor_truncated(number, cause):
    with pytest.raises(ow.OpError, match=cause):
        ow.jit(lambda *pair: ops.add(np.uint8([1, 1]), pair))(1, number)


@pytest.mark.parametrize("dtype", [np.float32, np.float16, np.int8, np.complex64])
@pytest.mark.parametrize("shape", [(3, 3), (1, 1), (0, 0), (70, 70), (2, 2, 2)])
def test_compiled_sums_biases_and_products_equal_the_eager_ones(shape, dtype):
    def results(x):
        bias = ops.sum(x, list(range(x.ndim - 1)))
        sums = [ops.sum(x, axis, keep_dims) for axis in (0, -1, -2) for keep_dims in (False, True)]
        sums += [ops.bias_add_grad(x, layout) for layout in ("NHWC", "NCHW")]
        flips = [(True, False), (False, True), (True, True)] * (x.ndim == 2 and dtype != np.int8)
        return [*sums, ops.bias_add(x, bias), ops.sub(x, bias), *(ops.mat_mul(x, x, *flip) for flip in flips)]

    x = (np.arange(np.prod(shape)) % 5).reshape(shape).astype(dtype)
    for compiled, eager in zip(ow.jit(results)(x), results(x), strict=True):
        np.testing.assert_array_equal(compiled, eager, strict=True)
