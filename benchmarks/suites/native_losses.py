"""Gradients as machine code.

`jit(value_and_grad(loss), backend="native")` beside `jax.jit(jax.value_and_grad(loss))`, on the losses in
`benchmarks/losses.py`, in float64 unless marked. JAX's arguments are already its own arrays. A first call includes
tracing and compiling, after each side has compiled one other function.
"""

import statistics
import time
import timeit
from collections.abc import Iterator

import jax
import numpy as np

import opwright as ow
from benchmarks.losses import LOSSES, poisson
from benchmarks.measuring import Result, best_times, once

_SPIN_SECONDS = 0.05
"""Each side's idle threads keep a core busy for a while."""


def prepare(build):
    loss, *arguments = build(np, ow.scan, np.random.default_rng(0))
    ours = ow.jit(ow.value_and_grad(loss), backend="native")
    theirs = jax.jit(jax.value_and_grad(build(jax.numpy, jax.lax.scan, np.random.default_rng(0))[0]))
    held = list(map(jax.numpy.asarray, arguments))
    return lambda: ours(*arguments), lambda: jax.block_until_ready(theirs(*held))


def run() -> Iterator[Result]:
    jax.config.update("jax_enable_x64", True)
    for call in prepare(poisson):
        call()
    warm, first = [], []
    for title, build in LOSSES.items():
        calls = prepare(build)
        first.append(list(map(once, calls)))
        for found, expected in zip(*(call() for call in calls), strict=True):
            tolerance = 1e-3 if found.dtype == np.float32 else 1e-8
            np.testing.assert_allclose(found, expected, atol=tolerance * float(abs(expected).max()), err_msg=title)
        timers = [timeit.Timer(call, setup=lambda: time.sleep(_SPIN_SECONDS)) for call in calls]
        warm.append(best_times(timers, rounds=4, seconds=0.03))
        yield Result(title, warm[-1][0], "jax.jit", warm[-1][1], 0.7)
    for title, times, goal in (("Geometric mean", warm, 2), ("First calls, geometric mean", first, 1)):
        ours, theirs = map(statistics.geometric_mean, zip(*times, strict=True))
        yield Result(title, ours, "jax.jit", theirs, goal)
