"""A JAX primitive that runs a kernel: directly on concrete arrays, and through a callback in compiled code."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental.buffer_callback import buffer_callback
from jax.extend.core import Primitive
from jax.interpreters import batching, mlir

from opwright.core import shapes
from opwright.core.dtypes import DType
from opwright.core.errors import MissingKernelError, OpValueError, TracerError
from opwright.core.inference import Spec
from opwright.frameworks.adapter import MOST_CACHED
from opwright.frameworks.binding import narrow_array
from opwright.frameworks.computations import Batched, Computation, OpCall
from opwright.frameworks.jax.precision import narrow
from opwright.frameworks.plans import CompiledGraph


def call_kernel(computation: Computation, dtypes: tuple[DType, ...], arrays: Sequence[Any]) -> Sequence[Any]:
    """Run a computation whose inputs have these dtypes, which may be wider than those of the arrays."""
    results: Sequence[Any] = _callback_p.bind(*arrays, op=computation, dtypes=dtypes)
    return results


def make_specs(dtypes: Sequence[DType], arrays: Sequence[Any]) -> list[Spec]:
    return [Spec(dtype, np.shape(array)) for dtype, array in zip(dtypes, arrays, strict=True)]


@functools.lru_cache(MOST_CACHED)
def compile_kernel(computation: Computation, *specs: Spec) -> Callable[..., list[Any]]:
    """The function that computes it on NumPy arrays like these."""
    if isinstance(computation, OpCall):
        return computation.run
    try:
        return CompiledGraph(computation.trace(specs)).run
    except TracerError:  # A batching rule may need a size that depends on the data, which only an eager call has.
        return computation.run


@functools.lru_cache(MOST_CACHED)
def infer_outputs(computation: Computation, *specs: Spec) -> list[Spec]:
    return computation.infer(specs)


def _infer_types(*arrays: Any, op: Computation, dtypes: tuple[DType, ...]) -> list[Any]:
    outputs = infer_outputs(op, *make_specs(dtypes, arrays))
    if not all(shapes.is_known(output.shape) for output in outputs):
        raise TracerError(
            f"{op.name}: the size of its result depends on the data, or it has no shape rule, and JAX has to know "
            "every size in advance. Call it outside jax.jit, jax.vmap, jax.checkpoint and JAX's loops"
        )
    return [jax.core.ShapedArray(output.shape, narrow(output.dtype)) for output in outputs]


def _run_eagerly(*arrays: Any, op: Computation, dtypes: tuple[DType, ...]) -> list[Any]:
    device = next((device for x in arrays if isinstance(x, jax.Array) for device in x.devices()), None)
    if device and device.platform != "cpu":
        return _run_on_device("cuda" if device.platform == "gpu" else device.platform, op, *arrays)
    results = compile_kernel(op, *make_specs(dtypes, arrays))(*map(np.asarray, arrays, dtypes))
    with jax.default_device(device):
        return [jax.device_put(narrow_array(x, narrow(x.dtype), f"the result of {op.name}")) for x in results]


def _call_back(*arrays: Any, op: Computation, dtypes: tuple[DType, ...]) -> Any:
    kernel = compile_kernel(op, *make_specs(dtypes, arrays))

    def fill(context: Any, buffers: Sequence[Any], *inputs: Any) -> None:
        # A buffer cannot convert itself to another dtype, so that takes a second step.
        results = kernel(*map(np.asarray, map(np.asarray, inputs), dtypes))
        for buffer, result in zip(buffers, results, strict=True):
            output = np.asarray(buffer)
            if result.shape != output.shape:
                raise OpValueError(f"{op.name}: its kernel gave shape {result.shape}, and its rule {output.shape}")
            if result.dtype != output.dtype:
                result = narrow_array(result, output.dtype, f"the result of {op.name}")
            output[...] = result

    return buffer_callback(fill, _infer_types(*arrays, op=op, dtypes=dtypes))(*arrays)


def _run_on_device(platform: str, computation: Computation, *arrays: Any) -> list[Any]:
    if isinstance(computation, OpCall):
        if {"elementwise", "contiguous"} <= set(computation.op.traits):
            arrays = tuple(jnp.broadcast_arrays(*arrays))
        return computation.run_registered(platform, arrays)
    if not isinstance(computation, Batched):
        raise MissingKernelError(f"{computation.name} runs on NumPy as a whole, so its inputs have to be on the CPU")
    run = functools.partial(_run_on_device, platform, computation.parent)
    batches = {i: jnp.moveaxis(arrays[i], axis, 0) for i, axis in enumerate(computation.axes) if axis is not None}
    if isinstance(computation.parent, OpCall) and computation.parent.op.is_elementwise:
        rank = max(x.ndim - (place in batches) for place, x in enumerate(arrays))
        aligned = {place: jnp.expand_dims(x, tuple(range(1, rank + 2 - x.ndim))) for place, x in batches.items()}
        return run(*(aligned.get(place, x) for place, x in enumerate(arrays)))
    results: list[Any] = jax.lax.map(lambda one: run(*(one.get(i, x) for i, x in enumerate(arrays))), batches)
    return results


def _lower_for_device(context: Any, *operands: Any, op: Computation, dtypes: tuple[DType, ...]) -> Any:
    [platform, *_] = context.platforms or context.module_context.platforms

    def run(*arrays: Any) -> list[Any]:
        results = _run_on_device(platform, op, *arrays)
        found, wanted = ([x.shape for x in each] for each in (results, context.avals_out))
        if found != wanted:
            raise OpValueError(f"{op.name}: its kernel for {platform!r} gave shapes {found}, and its rule {wanted}")
        return [jnp.asarray(x, kind.dtype) for x, kind in zip(results, context.avals_out, strict=True)]

    return mlir.lower_fun(run, multiple_results=True)(context, *operands)


def _batch(arrays: Sequence[Any], axes: Sequence[int | None], *, op: Computation, dtypes: tuple[DType, ...]) -> Any:
    results = call_kernel(op.batched(tuple(axes)), dtypes, arrays)
    return results, [0] * len(results)


_callback_p = Primitive("opwright_callback")
_callback_p.multiple_results = True
_callback_p.def_impl(_run_eagerly)
_callback_p.def_abstract_eval(_infer_types)
batching.primitive_batchers[_callback_p] = _batch
mlir.register_lowering(_callback_p, mlir.lower_fun(_call_back, multiple_results=True), platform="cpu")
mlir.register_lowering(_callback_p, _lower_for_device)
