"""Ops in JAX.

The ops of `examples/science` under `jax.jit`, beside what a maintainer would write by hand. `rms_norm` and `rope` run
as JAX's own operations, in float32, beside the same formulas in `jax.numpy`. `lambert_w` runs its SciPy kernel, in
float64, beside `pure_callback` with `custom_vjp`, and beside a `buffer_callback` that copies the kernel's result.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental.buffer_callback import buffer_callback
from scipy import special

import opwright_ops.jax
from benchmarks.measuring import Result, compare

sys.path.insert(0, str(Path(__file__).parents[2] / "examples" / "science"))
import science.jax


def rms_norm(x):
    return x / jnp.sqrt(jnp.mean(x * x, axis=-1, keepdims=True) + 1e-6)


def rope(x, positions):
    half = x.shape[-1] // 2
    angle = positions[:, None] * 10000.0 ** (-jnp.arange(half, dtype=x.dtype) / half)
    first, second = x[..., :half], x[..., half:]
    cos, sin = jnp.cos(angle), jnp.sin(angle)
    return jnp.concatenate([first * cos - second * sin, first * sin + second * cos], axis=-1)


def solve_lambert(x):
    return special.lambertw(x, tol=1e-15).real


@jax.custom_vjp
def lambert_w(x):
    return jax.pure_callback(solve_lambert, jax.ShapeDtypeStruct(x.shape, x.dtype), x)


lambert_w.defvjp(lambda x: (w := lambert_w(x), w), lambda w, grad: (grad * jnp.exp(-w) / (1 + w),))


def through_buffers(kernel):
    def fill(context, output, x):
        np.asarray(output)[...] = kernel(np.asarray(x))

    return lambda x: buffer_callback(fill, jax.ShapeDtypeStruct(x.shape, x.dtype))(x)


def with_gradient(function):
    def run(x, *others):
        y, pullback = jax.vjp(lambda x: function(x, *others), x)
        return y, pullback(x)

    return run


def race(case, ours, peer, theirs, goal, *arrays):
    ours, theirs = jax.jit(ours), jax.jit(theirs)
    for found, expected in zip(*(jax.tree.leaves(each(*arrays)) for each in (ours, theirs)), strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-3, err_msg=case)
    peers = {peer: lambda: jax.block_until_ready(theirs(*arrays))}
    return compare(case, lambda: jax.block_until_ready(ours(*arrays)), peers, {peer: goal}, rounds=10)


def run() -> Iterator[Result]:
    jax.config.update("jax_enable_x64", True)
    random = np.random.default_rng(0)
    x, positions = jnp.asarray(random.normal(size=(8, 512, 256)), np.float32), jnp.arange(512, dtype=np.float32)
    small, large = (jnp.asarray(random.uniform(0.5, 2, size)) for size in (8, 200_000))
    for suffix, transform in (("", lambda function: function), (", with gradient", with_gradient)):
        for ours, theirs, arrays in ((science.jax.rms_norm, rms_norm, [x]), (science.jax.rope, rope, [x, positions])):
            case = f"{theirs.__name__}, 8 x 512 x 256{suffix}"
            yield from race(case, transform(ours), "jax.numpy", transform(theirs), 1 / 1.1, *arrays)
        ours, theirs = transform(science.jax.lambert_w), transform(lambert_w)
        yield from race(f"lambert_w, 8 elements{suffix}", ours, "pure_callback", theirs, 2, small)
    theirs = through_buffers(solve_lambert)
    yield from race("lambert_w, 200,000 elements", science.jax.lambert_w, "buffer_callback", theirs, 1 / 1.1, large)
    vector = jnp.asarray(random.normal(size=2**20) + 0j)
    yield from race(
        "fft, 2^20 elements",
        opwright_ops.jax.fft,
        "buffer_callback",
        through_buffers(opwright_ops.fft),
        1 / 1.1,
        vector,
    )
