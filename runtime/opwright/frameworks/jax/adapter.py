"""The adapter for JAX: each computation is a `custom_jvp` whose rules are other computations."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.custom_derivatives import SymbolicZero

from opwright.backends.primitives import Block, Value
from opwright.core import shapes
from opwright.core.dtypes import Array, DType, is_inexact
from opwright.core.errors import OpTypeError
from opwright.core.inference import Spec
from opwright.core.tracers import flatten
from opwright.frameworks.adapter import MOST_CACHED, Adapter
from opwright.frameworks.binding import narrow_array
from opwright.frameworks.computations import Computation, OpCall
from opwright.frameworks.jax import interpreter
from opwright.frameworks.jax.callbacks import call_kernel, infer_outputs
from opwright.frameworks.jax.linear_maps import LinearMap
from opwright.frameworks.jax.precision import narrow
from opwright.frameworks.plans import CompiledGraph, Steps

Dtypes = tuple[DType, ...]
"""Those of a computation's inputs. Without 64-bit types, the arrays may be narrower."""


class JaxAdapter(Adapter):
    name = "jax"

    def is_array(self, value: Any) -> bool:
        return isinstance(value, jax.Array)

    def get_spec(self, array: Any) -> Spec:
        if not isinstance(array.dtype, np.dtype):
            raise OpTypeError(f"an op cannot take JAX's dtype {array.dtype}; for a key, pass jax.random.key_data(key)")
        return Spec(array.dtype, array.shape)

    def is_weak(self, array: Any) -> bool:
        return bool(array.weak_type)

    def narrow(self, dtype: DType) -> DType:
        return narrow(dtype)

    def from_numpy(self, array: Array, peers: Sequence[Any]) -> Any:
        return jnp.array(narrow_array(array, narrow(array.dtype), "a constant"))

    def to_numpy(self, array: Any) -> Array:
        if isinstance(array, jax.core.Tracer):
            raise OpTypeError("got an array that JAX is tracing")
        return np.asarray(array)

    def check_primitive(self, value: Value) -> None:
        interpreter.check_primitive(value)

    def run_block(self, block: Block, arrays: Sequence[Any]) -> Sequence[Any]:
        return _compile_block(block)(*arrays)

    def run_kernel(self, computation: Computation, arrays: Sequence[Any]) -> Sequence[Any]:
        return call_kernel(computation, _get_input_dtypes(computation, arrays), arrays)

    def evaluate(self, computation: Computation, arrays: Sequence[Any]) -> Sequence[Any]:
        return self._evaluate(computation, _get_input_dtypes(computation, arrays), *arrays)

    def apply(self, computation: Computation, arrays: Sequence[Any]) -> Sequence[Any]:
        return self._apply(computation, _get_input_dtypes(computation, arrays), arrays)

    def _evaluate(self, computation: Computation, dtypes: Dtypes, *arrays: Any) -> list[Any]:
        specs = _make_specs(dtypes, arrays)
        plan = self.find_plan(computation, *specs)
        if isinstance(plan, Steps) and _hides_unknown_sizes(plan, infer_outputs(computation, *specs)):
            return list(call_kernel(computation, dtypes, arrays))
        return list(self.run_plan(plan, arrays))

    def _apply(self, computation: Computation, dtypes: Dtypes, arrays: Sequence[Any]) -> list[Any]:
        if not any(isinstance(array, jax.core.Tracer) and is_inexact(array.dtype) for array in arrays):
            return self._evaluate(computation, dtypes, *arrays)

        def evaluate(*arrays: Any) -> list[Any]:
            return self._evaluate(computation, dtypes, *arrays)

        evaluate.__name__ = computation.name
        function = jax.custom_jvp(evaluate)
        function.defjvp(functools.partial(self._differentiate, computation, dtypes), symbolic_zeros=True)
        return function(*arrays)

    def _differentiate(
        self, computation: Computation, dtypes: Dtypes, inputs: Sequence[Any], tangents: Sequence[Any]
    ) -> tuple[list[Any], list[Any]]:
        outputs = self._apply(computation, dtypes, inputs)
        types = [jax.typeof(output).to_tangent_aval() for output in outputs]
        wrt = tuple(i for i, t in enumerate(tangents) if type(t) is not SymbolicZero and is_inexact(dtypes[i]))
        wanted = tuple(
            i for i, y in enumerate(outputs) if is_inexact(y.dtype) and i not in computation.constant_outputs
        )
        found = {}
        if wrt and wanted:
            output_dtypes = tuple(spec.dtype for spec in infer_outputs(computation, *_make_specs(dtypes, inputs)))
            count, point_dtypes = len(inputs), dtypes + output_dtypes

            def push_forward(point: Sequence[Any], given: Sequence[Any]) -> list[Any]:
                all_dtypes = point_dtypes + tuple(dtypes[place] for place in wrt)
                return self._apply(computation.pushforward(count, wrt, wanted), all_dtypes, [*point, *given])

            def pull_back(point: Sequence[Any], seeds: dict[int, Any]) -> list[Any]:
                seeded = tuple(wanted[place] for place in seeds)
                all_dtypes = point_dtypes + tuple(output_dtypes[place] for place in seeded)
                arrays = [*point, *map(_conjugate, seeds.values())]
                return list(map(_conjugate, self._apply(computation.pullback(count, wrt, seeded), all_dtypes, arrays)))

            # A higher derivative computes the outputs again from the inputs, so none flows through these.
            point = [*inputs, *jax.lax.stop_gradient(outputs)]
            derivative = LinearMap(computation.name, push_forward, pull_back, len(point), [types[i] for i in wanted])
            found = dict(zip(wanted, derivative(point, [tangents[place] for place in wrt]), strict=True))
        return outputs, [found[place] if place in found else SymbolicZero(kind) for place, kind in enumerate(types)]


@functools.lru_cache(MOST_CACHED)
def _compile_block(block: Block) -> Callable[..., Sequence[Any]]:
    return jax.jit(lambda *arrays: interpreter.run_block(block, arrays), inline=True)


def _get_input_dtypes(computation: Computation, arrays: Sequence[Any]) -> Dtypes:
    declared: Sequence[Any] = arrays
    if isinstance(computation, OpCall):
        declared = [value for value in flatten(computation.inputs) if isinstance(value, Spec)]
    elif isinstance(computation, CompiledGraph):
        declared = computation.trace(()).inputs[: len(arrays)]
    return tuple([value.dtype for value in declared])


def _make_specs(dtypes: Dtypes, arrays: Sequence[Any]) -> list[Spec]:
    return [Spec(dtype, array.shape) for dtype, array in zip(dtypes, arrays, strict=True)]


def _hides_unknown_sizes(plan: Steps, outputs: Sequence[Spec]) -> bool:
    """Whether sizes depend on the data between its steps but not in its outputs. JAX can then hold only the whole."""
    results = (tensor for step in plan.steps for tensor in step.results)
    return all(shapes.is_known(x.shape) for x in outputs) and not all(shapes.is_known(x.shape) for x in results)


def _conjugate(cotangent: Any) -> Any:
    """Convert a cotangent between JAX's convention and Opwright's."""
    return jnp.conjugate(cotangent) if cotangent.dtype.kind == "c" else cotangent
