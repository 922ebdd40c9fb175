"""The standard library on JAX's arrays."""

import os
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import opwright as ow
import opwright_ops as plain
from tests.tensorflow.test_loading import saved_model  # noqa: F401

jax = pytest.importorskip("jax")
ops = pytest.importorskip("opwright_ops.jax")
jnp = jax.numpy

X = np.array([0.3, 1.7, 2.2], np.float32)
MATRIX = np.array([[2.0, 0.5], [0.3, 1.5]], np.float32)


@pytest.fixture(autouse=True)
def _without_x64():
    before = jax.config.jax_enable_x64
    jax.config.update("jax_enable_x64", False)
    yield
    jax.config.update("jax_enable_x64", before)


def lower_for_cuda(function, *arrays):
    return jax.jit(function).trace(*arrays).lower(lowering_platforms=("cuda",)).as_text()


@pytest.mark.parametrize("name", ["tanh", "digamma"])
@pytest.mark.parametrize("outer", ["jacfwd", "jacrev"])
@pytest.mark.parametrize("inner", ["jacfwd", "jacrev"])
def test_modes_nest_in_any_order(name, outer, inner):
    found = getattr(jax, outer)(getattr(jax, inner)(lambda x: getattr(ops, name)(x * x).sum()))(jnp.asarray(X))
    assert_allclose(found, ow.hessian(lambda x: getattr(plain, name)(x * x).sum())(X), rtol=1e-4, atol=1e-6)


def test_a_second_derivative_through_a_loop_keeps_the_definitions_rule():
    def repeat(scan, function):
        return lambda x: scan(lambda total, _: (total * function(x) + function(total), None), x, np.zeros(2))[0]

    def unrolled(step, state, items):
        for item in items:
            state, _ = step(state, item)
        return state, None

    found = jax.grad(jax.grad(repeat(jax.lax.scan, ops.digamma)))(jnp.float32(3))
    assert_allclose(found, ow.grad(ow.grad(repeat(unrolled, plain.digamma)))(3.0), rtol=1e-4)


def test_a_second_derivative_through_a_loop_keeps_a_rule_that_jax_would_not_derive():
    def square(x):
        return jax.lax.scan(lambda y, _: (ops.maximum(y, np.float32(1)) ** 2, None), x, length=1)[0]

    assert jax.grad(jax.grad(square))(1.0) == 2


def test_the_derivative_is_the_definitions_and_not_jaxs():
    zero = jnp.float32(0)
    assert jax.grad(ops.relu)(zero) == jax.jvp(ops.relu, (zero,), (zero + 1,))[1] == 0
    assert jax.grad(ops.div_no_nan, 1)(zero + 1, zero) == 0
    assert jax.grad(lambda x: ops.maximum(x, zero))(zero) == 1


def test_complex_cotangents_follow_jax():
    z = jnp.asarray([1 + 2j, 0.5 - 1j])
    for ours, theirs in ((ops.exp, jnp.exp), (ops.fft, jnp.fft.fft), (ops.conj, jnp.conj)):
        assert_allclose(jax.vjp(ours, z)[1](z * z), jax.vjp(theirs, z)[1](z * z), rtol=1e-5)


def test_a_kernel_runs_once_for_a_batch(borrowed):
    shapes = []
    ow.register_kernel(borrowed(plain.erf))(lambda x: shapes.append(x.shape) or -x)
    x = jnp.arange(24.0).reshape(2, 3, 4)
    assert_array_equal(jax.jit(jax.vmap(jax.vmap(ops.erf, 1)))(x), -x.transpose(0, 2, 1))
    assert len(shapes) == 1


def test_python_numbers_weak_arrays_and_numpy_arrays_take_jaxs_dtypes():
    half = jnp.ones(3, jnp.bfloat16)
    assert jax.jit(ops.mul)(half, 2.0).dtype == ops.mul(half, 2).dtype == jnp.bfloat16
    assert ops.mul(jnp.asarray(X), np.ones(3)).dtype == ops.exp(1.0).dtype == np.float32
    assert jax.grad(lambda scale: ops.mul(half, scale).astype(np.float32).sum())(2.0) == 3
    assert ops.arg_max(jnp.asarray(X), 0).dtype == np.int32


def test_an_integer_that_jax_cannot_hold_is_an_error():
    with pytest.raises(ow.OpValueError, match="does not fit in int32"):
        ops.add(jnp.arange(1), np.array([2**40]))


def test_a_bad_index_gives_nan():
    assert_array_equal(ops.gather_v2(jnp.asarray(X), jnp.array([1, 3, -1]), 0), [X[1], np.nan, np.nan])
    loss = jax.value_and_grad(lambda x: ops.sparse_softmax_cross_entropy_with_logits(x, jnp.array([3])).loss[0])
    assert all(np.isnan(each).all() for each in loss(jnp.asarray(X)[None]))


def test_the_last_update_of_an_element_stays():
    updated = ops.tensor_scatter_update(jnp.zeros(2), jnp.array([[1], [0], [1]]), jnp.asarray(X))
    assert_array_equal(updated, X[1:])


def test_a_quotient_that_is_whole_is_not_rounded_down():
    for divisor in (41.0, 47.0, 55.0):
        multiples = jnp.arange(200.0) * divisor
        assert_array_equal(ops.floor_div(multiples, divisor), np.arange(200))
        assert_array_equal(jax.jit(ops.truncate_div, static_argnums=1)(multiples, divisor), np.arange(200))


def test_an_extreme_of_many_elements_keeps_nan():
    x = jnp.ones((2, 5000)).at[0, 3].set(np.nan)
    assert_array_equal([ops.max(x, 1), ops.min(x, 1)], [[np.nan, 1]] * 2)


def test_sums_of_narrow_floats_have_a_wide_accumulator():
    assert ops.cumsum(jnp.ones(1024, jnp.bfloat16), 0)[-1] == ops.sum(jnp.ones(1024, jnp.bfloat16), 0) == 1024


def test_errors_name_the_op():
    with pytest.raises(ow.OpValueError, match="MatMul"):
        jax.eval_shape(ops.mat_mul, jnp.ones((2, 3)), jnp.ones((2, 3)))
    with pytest.raises(ow.OpError, match=r"Sum.*static"):
        jax.jit(ops.sum)(jnp.ones(2), 0)
    with pytest.raises(ow.TracerError, match=r"Unique.*depends on the data"):
        jax.jit(ops.unique)(jnp.ones(2))
    with pytest.raises(ow.MissingGradientError, match="Zeta"):
        jax.grad(ops.zeta)(2.0, 1.0)
    with pytest.raises(ow.MissingGradientError, match="Zeta"):
        jax.jit(jax.jacfwd(ops.zeta))(2.0, 1.0)


def test_a_kernels_error_keeps_its_message_in_compiled_code():
    with pytest.raises(ow.OpError, match="MatrixInverse") as eager:
        ops.matrix_inverse(jnp.zeros((2, 2)))
    with pytest.raises(Exception) as compiled:
        jax.jit(ops.matrix_inverse)(jnp.zeros((2, 2))).block_until_ready()
    assert str(eager.value) in str(compiled.value)


def test_another_device_needs_a_registered_kernel(borrowed):
    x = jnp.asarray(MATRIX)
    with pytest.raises(ow.MissingKernelError, match=r"Digamma.*register_kernel"):
        lower_for_cuda(ops.digamma, x)
    ow.register_kernel(borrowed(plain.digamma), device="cuda")(lambda x: jnp.cos(x))
    ow.register_kernel(borrowed(plain.cholesky), device="cuda")(lambda x: jnp.sin(x))
    assert "cosine" in lower_for_cuda(jax.vmap(ops.digamma), x)
    assert "sine" in lower_for_cuda(jax.vmap(ops.cholesky), x[None])
    assert_array_equal(jax.jit(ops.digamma)(x), plain.digamma(MATRIX))


def test_the_numpy_function_forwards():
    assert_allclose(jax.jit(jax.grad(lambda x: plain.tanh(x).sum()))(jnp.asarray(X)), 1 - np.tanh(X) ** 2, rtol=1e-5)


def simulate(state, rate):
    def step(x, _):
        return x + 0.1 * np.sin(rate * x), x.sum()

    final, totals = ow.scan(step, state, np.zeros(4, np.float32))
    return {"energy": np.linalg.det(np.outer(final, final) + np.eye(3, dtype=final.dtype)) + totals.sum()}


def add_large(x, rate):
    return {"energy": np.sum(x[x > 1] ** 2) * rate}


def halve(x, rate):
    halved = ow.while_loop(lambda x: x.sum() > 1, lambda x: x * rate, x)
    return {"energy": ow.cond(rate > 0, lambda: halved.sum(), lambda: halved.prod())}


@pytest.mark.parametrize("function", [simulate, add_large, halve])
def test_to_jax(function):
    layer, rates = ow.to_jax(function), np.array([0.5, 0.25], np.float32)
    ours = ow.value_and_grad(lambda x, rate: function(x, rate)["energy"], (0, 1))
    theirs = jax.value_and_grad(lambda x, rate: layer(x, rate)["energy"], (0, 1))
    found = jax.tree.leaves(jax.jit(jax.vmap(theirs, (None, 0)))(X, rates))
    for place, rate in enumerate(rates):
        for batch, expected in zip(found, jax.tree.leaves(ours(X, rate)), strict=True):
            assert_allclose(batch[place], expected, rtol=1e-4)


def test_a_loaded_model_is_a_layer(tmp_path):
    weights = ow.Variable(MATRIX)

    def model(x):
        return plain.softmax(x @ weights)

    ow.save(model, tmp_path / "model.pb", ow.Scope().placeholder("float32", [None, 2]))
    loaded = ow.load(tmp_path / "model.pb")
    layer = ow.to_jax(lambda x: loaded.run("output", {"x": x}))
    assert jax.eval_shape(layer, MATRIX).shape == (2, 2)
    found = jax.jit(jax.grad(lambda x: jax.tree.leaves(layer(x=x))[0][0, 0]))(MATRIX)
    assert_allclose(found, ow.grad(lambda x: model(x)[0, 0])(MATRIX), rtol=1e-5)


def test_a_saved_model_with_variables_compiles(saved_model):  # noqa: F811
    layer = ow.to_jax(ow.load(saved_model).signatures["scale"])
    assert jax.jit(jax.value_and_grad(lambda x: layer(self=x)["scaled"]))(2.0) == (14, 7)


def test_shard_map_sums_the_gradient_of_a_shared_input():
    script = """
import jax, jax.numpy as jnp, numpy as np, opwright_ops.jax as ops
jax.config.update("jax_num_cpu_devices", 2)
mesh, P = jax.sharding.Mesh(np.array(jax.devices()), "i"), jax.sharding.PartitionSpec
for op in (ops.mul, ops.zeta):
    split = jax.shard_map(op, mesh=mesh, in_specs=(P("i"), P()), out_specs=P("i"))
    found, expected = (jax.jit(jax.grad(lambda y: f(jnp.arange(2.0, 6), y).sum()))(1.5) for f in (split, op))
    np.testing.assert_allclose(found, expected, rtol=1e-5)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_keras_trains_through_a_kernel():
    pytest.importorskip("keras")
    script = """
import keras, numpy as np, opwright_ops.jax as ops
keras.utils.set_random_seed(0)
x = np.linspace(-1, 1, 32, dtype="float32")[:, None]
model = keras.Sequential([keras.Input((1,)), keras.layers.Dense(1), keras.layers.Lambda(ops.dawsn)])
model.compile(keras.optimizers.SGD(0.5), "mse")
model.fit(x, np.asarray(ops.dawsn(0.5 * x)), epochs=100, verbose=0)
assert abs(model.get_weights()[0].item() - 0.5) < 0.01, model.get_weights()
"""
    subprocess.run([sys.executable, "-c", script], check=True, env=os.environ | {"KERAS_BACKEND": "jax"})


@pytest.mark.parametrize("axes", [(0,), (1,), (0, 1)])
def test_the_gradient_of_a_broadcast_divisor(axes):
    def normalize(x):
        return x / np.sum(x * x, axes, keepdims=axes != (0,))

    _, pullback = jax.vjp(ow.to_jax(normalize), MATRIX)
    assert_allclose(pullback(MATRIX.T)[0], ow.grad(lambda x: np.sum(normalize(x) * MATRIX.T))(MATRIX), atol=1e-6)


def test_a_convolution_of_integers_runs_its_kernel_since_cudnn_has_none():
    def convolve(x):
        return ops.conv2d(x, np.ones((2, 2, 1, 1), np.int32), [1, 1, 1, 1], "VALID")

    x = np.arange(4, dtype=np.int32).reshape(1, 2, 2, 1)
    assert jax.jit(convolve)(x).item() == 6
    with pytest.raises(ow.MissingKernelError, match="no kernel for device 'cuda'"):
        lower_for_cuda(convolve, x)
