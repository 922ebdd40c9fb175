"""What `verify` does with JAX, whose own judge is `jax.test_util.check_grads`."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import jax.test_util
import numpy as np

from opwright.core import shapes
from opwright.core.inference import Spec
from opwright.frameworks.computations import Computation
from opwright.testing.comparing import require_same

Function = Callable[..., list[Any]]

_STEP, _TOLERANCE = 1e-6, 1e-4


@contextlib.contextmanager
def _with_64_bits() -> Iterator[None]:
    before = jax.config.read("jax_enable_x64")
    jax.config.update("jax_enable_x64", True)
    try:
        yield
    finally:
        jax.config.update("jax_enable_x64", before)


def _make_arrays(arrays: Sequence[Any]) -> list[jax.Array]:
    return [jax.device_put(np.array(array)) for array in arrays]


@_with_64_bits()
def call(function: Function, arrays: Sequence[Any]) -> list[Any]:
    return list(map(np.asarray, function(*_make_arrays(arrays))))


@_with_64_bits()
def pull_back(function: Function, arrays: Sequence[Any], seeds: Sequence[Any]) -> list[Any]:
    _, pullback = jax.vjp(function, *_make_arrays(arrays))
    return [np.conj(np.asarray(cotangent)) for cotangent in pullback(_make_arrays(list(map(np.conj, seeds))))]


@_with_64_bits()
def check_operator(function: Function, arrays: Sequence[Any], computation: Computation) -> None:
    """Compare a batch under `jax.jit` with an eager call, unless a size depends on the data."""
    results = computation.infer([Spec(array.dtype, array.shape) for array in arrays])
    if arrays and all(shapes.is_known(result.shape) for result in results):
        batches = jax.jit(jax.vmap(function))(*_make_arrays([np.stack([array, array]) for array in arrays]))
        found = [np.asarray(batch)[1, ...] for batch in batches]
        require_same(found, call(function, arrays), ("jax.jit of jax.vmap", "an eager call"), list(arrays))


@_with_64_bits()
def check_derivatives(function: Function, arrays: Sequence[Any], order: int) -> None:
    def call_on_any(*arrays: Any) -> list[Any]:  # The judge perturbs the arrays with NumPy.
        return function(*map(jnp.asarray, arrays))

    jax.test_util.check_grads(call_on_any, _make_arrays(arrays), order, eps=_STEP, atol=_TOLERANCE, rtol=_TOLERANCE)
