"""Every op of the example libraries, under each of JAX's transforms, against Opwright's own transforms."""

import importlib
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import opwright as ow

jax = pytest.importorskip("jax")
jnp = jax.numpy

EXAMPLES = Path(__file__).parents[2] / "examples"
X = np.array([[0.3, -0.7, 0.2, 0.9], [0.6, 0.4, -0.8, 0.1]])
CALLS = {
    "dsp.mix": lambda f, x: f([x, x * x], x[0, :2]),
    "dsp.deinterleave": lambda f, x: f(x, 2)[1],
    "dsp.decibels": lambda f, x: f(x * x),
    "dsp.taper": lambda f, x: f(x),
    "dsp.fir": lambda f, x: f(x, x[0, :3]),
    "dsp.correlate": lambda f, x: f(x, x * x, 3),
    "dsp.one_pole": lambda f, x: f(x, x[:, 0], pole=0.25).y,
    "dsp.zero_crossings": lambda f, x: f(x)[:, None].astype(x.dtype) * x,
    "dsp.soft_clip": lambda f, x: f(x),
    "dsp.mu_law": lambda f, x: f(x),
    "dsp.rms": lambda f, x: f(x),
    "dsp.polar": lambda f, x: sum(f(x[0] + 1j * x[1])),
    "dsp.fixed_point": lambda f, x: f(x),
    "science.lambert_w": lambda f, x: f(x * x),
    "science.rms_norm": lambda f, x: f(x),
    "science.rope": lambda f, x: f(x, x[:, 0]),
    "science.soft_dtw": lambda f, x: f(x, gamma=0.5),
    "science.sinkhorn": lambda f, x: f(x).plan,
    "science.kepler": lambda f, x: f(x, x[0] * x[0]),
    "science.isotonic_regression": lambda f, x: f(x[1]),
    "science.zero_crossings": lambda f, x: f(x[0]),
}
FIRST_ORDER_ONLY = {"science.soft_dtw", "science.kepler"}
SIZED_BY_DATA = "science.zero_crossings"


@pytest.fixture(scope="module", autouse=True)
def libraries(tmp_path_factory):
    pytest.importorskip("numba")
    if not shutil.which("cc"):
        pytest.skip("there is no C compiler")
    science = shutil.copytree(EXAMPLES / "science", tmp_path_factory.mktemp("jax") / "science")
    kernels = science / "science_kernels"
    subprocess.run(["cc", "-shared", "-fPIC", kernels / "orbits.c", "-o", kernels / "libnative.so", "-lm"], check=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(science)
        patch.syspath_prepend(EXAMPLES / "dsp")
        yield
    for name in [name for name in sys.modules if name.startswith(("dsp", "science"))]:
        del sys.modules[name]


@pytest.fixture(params=[np.float64, np.float32], ids=["x64", "x32"])
def dtype(request):
    before = jax.config.jax_enable_x64
    jax.config.update("jax_enable_x64", request.param is np.float64)
    yield request.param
    jax.config.update("jax_enable_x64", before)


def make_losses(name):
    """The same scalar function, of NumPy's arrays and of JAX's."""
    package, function = name.split(".")

    def make_loss(module):
        op = getattr(importlib.import_module(module), function)
        return lambda x: ((CALLS[name](op, x) + 1) ** 2).sum()

    return make_loss(package), make_loss(f"{package}.jax")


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
    (plain, loss), x = make_losses(name), jnp.asarray(X)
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
        forward = jax.jvp(loss, (batch[0],), (batch[1],))[1]
        return *jax.vmap(jax.value_and_grad(loss))(batch), jax.grad(add_losses)(batch), forward

    assert jax.eval_shape(loss, x).shape == ()
    assert_close(jax.grad(loss)(x), gradients[0], dtype)
    expected = values, gradients, gradients, np.vdot(gradients[0], batch[1])
    for pair in zip(transform(jnp.asarray(batch)), expected, strict=True):
        assert_close(*pair, dtype)


@pytest.mark.parametrize("name", CALLS)
def test_hessian(name, dtype):
    (plain, loss), x = make_losses(name), jnp.asarray(X)
    hessian = jax.hessian(loss) if name == SIZED_BY_DATA else jax.jit(jax.hessian(loss))
    if name in FIRST_ORDER_ONLY:
        with pytest.raises(ow.MissingGradientError, match=r"Kepler|SoftDtw"):
            hessian(x)
    else:
        assert_close(hessian(x), ow.hessian(plain)(X), dtype)


@pytest.mark.parametrize("name", ["science.rms_norm", "science.rope"])
def test_layers_are_jax_operations_alone(name, dtype):
    _, loss = make_losses(name)
    for function in (loss, jax.value_and_grad(loss)):
        traced = jax.jit(function).trace(jnp.asarray(X))
        assert "opwright" not in str(traced.jaxpr)
        assert "callback" not in traced.lower(lowering_platforms=("cuda",)).as_text()


def test_the_example_fits_an_orbit(dtype):
    example = runpy.run_path(str(EXAMPLES / "science" / "fit_orbit_with_jax.py"))
    np.testing.assert_allclose(example["fit"](), example["TRUTH"], atol=0.02)
