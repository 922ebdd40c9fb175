"""Every op of the example libraries, under each of JAX's transforms, against Opwright's own transforms."""

import importlib
import runpy

import numpy as np
import pytest

import opwright as ow
from tests.frameworks.example_libraries import CALLS, EXAMPLES, FIRST_ORDER_ONLY, SIZED_BY_DATA, X, make_losses

jax = pytest.importorskip("jax")
jnp = jax.numpy

pytestmark = pytest.mark.usefixtures("example_libraries")


@pytest.fixture(params=[np.float64, np.float32], ids=["x64", "x32"])
def dtype(request):
    before = jax.config.jax_enable_x64
    jax.config.update("jax_enable_x64", request.param is np.float64)
    yield request.param
    jax.config.update("jax_enable_x64", before)


def assert_close(found, expected, dtype):
    assert found.dtype == dtype
    tolerance = 1e-9 if dtype is np.float64 else 2e-4
    np.testing.assert_allclose(found, expected, rtol=tolerance, atol=tolerance * np.abs(expected).max())


def test_every_op_is_called():
    for package in ("dsp", "science"):
        functions = vars(importlib.import_module(f"{package}.jax")).items()
        assert {f"{package}.{name}" for name, each in functions if hasattr(each, "op")} == {
            name for name in CALLS if name.startswith(package)
        }


@pytest.mark.parametrize("name", CALLS)
def test_first_derivatives(name, dtype):
    (plain, loss), x = make_losses(name, "jax"), jnp.asarray(X)
    batch = np.stack([X, 0.9 * X])
    values, gradients = map(np.array, zip(*map(ow.value_and_grad(plain), batch), strict=True))
    if name == SIZED_BY_DATA:
        assert_close(jax.grad(loss)(x), gradients[0], dtype)
        assert_close(jax.jvp(loss, (x,), (x,))[1], np.vdot(gradients[0], X), dtype)
        with pytest.raises(ow.TracerError, match="ZeroCrossings: the size of its result depends on the data"):
            jax.jit(loss)(x)
        return

    def add_losses(batch):
        return jax.lax.scan(lambda total, x: (total + jax.checkpoint(loss)(x), None), dtype(0), batch)[0]

    @jax.jit
    def transform(batch):
        forward = jax.jvp(loss, (batch[0],), (batch[1] ** 2,))[1]
        return *jax.vmap(jax.value_and_grad(loss))(batch), jax.grad(add_losses)(batch), forward

    assert jax.eval_shape(loss, x).shape == ()
    assert_close(jax.grad(loss)(x), gradients[0], dtype)
    expected = values, gradients, gradients, np.vdot(gradients[0], batch[1] ** 2)
    for pair in zip(transform(jnp.asarray(batch)), expected, strict=True):
        assert_close(*pair, dtype)


@pytest.mark.parametrize("name", CALLS)
def test_hessian(name, dtype):
    (plain, loss), x = make_losses(name, "jax"), jnp.asarray(X)
    hessian = jax.hessian(loss) if name == SIZED_BY_DATA else jax.jit(jax.hessian(loss))
    if name in FIRST_ORDER_ONLY:
        with pytest.raises(ow.MissingGradientError, match=r"Kepler|SoftDtw"):
            hessian(x)
    else:
        assert_close(hessian(x), ow.hessian(plain)(X), dtype)


@pytest.mark.parametrize("name", ["science.rms_norm", "science.rope"])
def test_layers_are_jax_operations_alone(name, dtype):
    _, loss = make_losses(name, "jax")
    for function in (loss, jax.value_and_grad(loss)):
        traced = jax.jit(function).trace(jnp.asarray(X))
        assert "callback" not in str(traced.jaxpr)
        assert "custom_call" not in traced.lower(lowering_platforms=("cuda",)).as_text()


def test_the_example_fits_an_orbit(dtype):
    example = runpy.run_path(str(EXAMPLES / "science" / "fit_orbit_with_jax.py"))
    np.testing.assert_allclose(example["fit"](), example["TRUTH"], atol=0.02)
