"""The adapter for JAX: a computation is evaluated as a constant, and then given its own derivative."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from opwright.backends.primitives import Block
from opwright.core import shapes
from opwright.core.dtypes import Array, DType, is_inexact
from opwright.core.errors import OpTypeError
from opwright.core.inference import Spec
from opwright.core.tracers import flatten
from opwright.frameworks.adapter import Adapter
from opwright.frameworks.binding import narrow_array
from opwright.frameworks.computations import Computation, OpCall
from opwright.frameworks.jax import interpreter
from opwright.frameworks.jax.callbacks import call_kernel, compile_kernel, infer_outputs, make_specs
from opwright.frameworks.jax.derivative_rules import DerivativeRule
from opwright.frameworks.jax.linear_maps import LinearMap
from opwright.frameworks.jax.precision import narrow
from opwright.frameworks.plans import Steps

Dtypes = tuple[DType, ...]
"""The dtypes of a computation's inputs. Without 64-bit types, the arrays may be narrower."""


class JaxAdapter(Adapter):
    name = "jax"
    narrow = staticmethod(narrow)
    check_primitive = staticmethod(interpreter.check_primitive)

    def is_array(self, value: Any) -> bool:
        return isinstance(value, jax.Array)

    def get_spec(self, array: Any) -> Spec:
        if not isinstance(array.dtype, np.dtype):
            raise OpTypeError(f"an op cannot take JAX's dtype {array.dtype}; for a key, pass jax.random.key_data(key)")
        return Spec(array.dtype, array.shape)

    def is_weak(self, array: Any) -> bool:
        return bool(array.weak_type)

    def from_numpy(self, array: Array, peers: Sequence[Any]) -> Any:
        return jnp.array(narrow_array(array, narrow(array.dtype), "a constant"))

    def read_static(self, value: Any) -> Any:
        if isinstance(value, jax.core.Tracer):
            raise OpTypeError("got an array that JAX is tracing")
        return np.asarray(value) if self.is_array(value) else value

    def evaluate(self, computation: Computation, arrays: Sequence[Any]) -> Sequence[Any]:
        return self._evaluate(computation, _get_input_dtypes(computation, arrays), arrays)

    def apply(self, computation: Computation, arrays: Sequence[Any]) -> Sequence[Any]:
        return self._apply(computation, _get_input_dtypes(computation, arrays), _vary_with(arrays, arrays))

    def forget(self) -> None:
        super().forget()
        compile_kernel.cache_clear()

    def _evaluate(self, computation: Computation, dtypes: Dtypes, arrays: Sequence[Any]) -> Sequence[Any]:
        specs = make_specs(dtypes, arrays)
        plan = self.find_plan(computation, *specs)
        if isinstance(plan, Block):
            return _compile_block(plan)(*arrays)
        if isinstance(plan, Steps) and not _hides_unknown_sizes(plan, computation, specs):
            return self.run_steps(plan, arrays)
        return call_kernel(computation, dtypes, arrays)

    def _apply(self, computation: Computation, dtypes: Dtypes, arrays: Sequence[Any]) -> list[Any]:
        if not any(isinstance(array, jax.core.Tracer) and is_inexact(array.dtype) for array in arrays):
            return _vary_with(self._evaluate(computation, dtypes, arrays), arrays)
        constants = jax.lax.stop_gradient(list(arrays))
        outputs = _vary_with(self._evaluate(computation, dtypes, constants), constants)
        find_tangents = functools.partial(self._find_tangents, computation, dtypes)
        return DerivativeRule(computation.name, find_tangents, len(arrays)).attach(arrays, outputs)

    def _find_tangents(
        self, computation: Computation, dtypes: Dtypes, inputs: list[Any], outputs: list[Any], given: dict[int, Any]
    ) -> dict[int, Any]:
        wrt = tuple(place for place in given if is_inexact(dtypes[place]))
        inexact = (place for place, output in enumerate(outputs) if is_inexact(output.dtype))
        wanted = tuple(place for place in inexact if place not in computation.constant_outputs)
        if not (wrt and wanted):
            return {}
        output_dtypes = tuple(spec.dtype for spec in infer_outputs(computation, *make_specs(dtypes, inputs)))

        def push_forward(point: Sequence[Any], tangents: Sequence[Any]) -> list[Any]:
            all_dtypes = (*dtypes, *output_dtypes, *(dtypes[place] for place in wrt))
            return self._apply(computation.pushforward(len(dtypes), wrt, wanted), all_dtypes, [*point, *tangents])

        def pull_back(point: Sequence[Any], seeds: dict[int, Any]) -> list[Any]:
            seeded = tuple(wanted[place] for place in seeds)
            all_dtypes = (*dtypes, *output_dtypes, *(output_dtypes[place] for place in seeded))
            arrays = [*point, *map(_conjugate, seeds.values())]
            cotangents = self._apply(computation.pullback(len(dtypes), wrt, seeded), all_dtypes, arrays)
            return list(map(_conjugate, cotangents))

        # The outputs have no derivative here. A higher derivative computes them again from the inputs.
        point, types = [*inputs, *outputs], [jax.typeof(outputs[place]).to_tangent_aval() for place in wanted]
        derivative = LinearMap(computation.name, push_forward, pull_back, len(point), types)
        return dict(zip(wanted, derivative(point, [given[place] for place in wrt]), strict=True))


@functools.lru_cache(maxsize=256)  # Each executable holds about a megabyte.
def _compile_block(block: Block) -> Callable[..., Sequence[Any]]:
    compiled: Callable[..., Sequence[Any]] = jax.jit(lambda *arrays: interpreter.run_block(block, arrays), inline=True)
    return compiled


def _get_input_dtypes(computation: Computation, arrays: Sequence[Any]) -> Dtypes:
    if isinstance(computation, OpCall):
        return tuple([value.dtype for value in flatten(computation.inputs) if isinstance(value, Spec)])
    return tuple([array.dtype for array in arrays])


def _hides_unknown_sizes(plan: Steps, computation: Computation, specs: Sequence[Spec]) -> bool:
    """Whether sizes depend on the data between its steps but not in its outputs. JAX can then hold only the whole."""
    if all(shapes.is_known(tensor.shape) for step in plan.steps for tensor in step.results):
        return False
    return all(shapes.is_known(output.shape) for output in infer_outputs(computation, *specs))


def _vary_with(arrays: Sequence[Any], others: Sequence[Any]) -> list[Any]:
    """Inside `shard_map`, have JAX's types say that `arrays` differ between devices wherever any of `others` does.

    JAX then sums the cotangent of an input that the devices share. The `where` changes no value, and XLA removes it.
    """
    if not (others and jax.sharding.get_abstract_mesh().manual_axes):
        return list(arrays)
    never = jnp.stack([jnp.ravel(other)[:0].any() for other in others]).any()
    return [jnp.where(never, array, array) for array in arrays]


def _conjugate(cotangent: Any) -> Any:
    """Convert a cotangent between JAX's convention and Opwright's."""
    return jnp.conjugate(cotangent) if jnp.iscomplexobj(cotangent) else cotangent
