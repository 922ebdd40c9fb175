"""A JAX primitive that returns some outputs as they are, and ties their derivative to some inputs by a rule.

It does the job of `jax.custom_jvp`, whose rule JAX forgets inside a `scan` that has been differentiated once. A second
derivative would then be that of the primitives, which may not be the op's.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

from opwright.frameworks.jax.linear_maps import lead_with_batch


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class DerivativeRule:
    name: str
    find_tangents: Callable[[list[Any], list[Any], dict[int, Any]], dict[int, Any]]
    """Takes the inputs, the outputs, and the inputs' tangents, and returns the outputs'. Both leave out zeros."""
    input_count: int

    def attach(self, inputs: Sequence[Any], outputs: Sequence[Any]) -> list[Any]:
        """Return `outputs`, which must have no derivative of their own."""
        return list(_attach_p.bind(*inputs, *outputs, op=self))

    def __repr__(self) -> str:
        return self.name


def _get_outputs(*arrays: Any, op: DerivativeRule) -> list[Any]:
    return list(arrays[op.input_count :])


def _differentiate(arrays: Sequence[Any], tangents: Sequence[Any], *, op: DerivativeRule) -> Any:
    arrays = list(map(jnp.asarray, arrays))
    inputs, outputs = arrays[: op.input_count], arrays[op.input_count :]
    given = {place: tangents[place] for place in range(op.input_count) if type(tangents[place]) is not ad.Zero}
    found = op.find_tangents(inputs, outputs, given)
    zeros = [ad.Zero(jax.typeof(output).to_tangent_aval()) for output in outputs]
    return op.attach(inputs, outputs), [found.get(place, zero) for place, zero in enumerate(zeros)]


def _batch(arrays: Sequence[Any], axes: Sequence[int | None], *, op: DerivativeRule) -> Any:
    input_axes = list(axes[: op.input_count])

    def find_tangents(inputs: list[Any], outputs: list[Any], given: dict[int, Any]) -> Any:
        given_axes = {place: input_axes[place] for place in given}
        return jax.vmap(op.find_tangents, (input_axes, 0, given_axes))(inputs, outputs, given)

    batched = dataclasses.replace(op, find_tangents=find_tangents)
    outputs = batched.attach(arrays[: op.input_count], lead_with_batch(arrays, axes, op.input_count))
    return outputs, [0] * len(outputs)


_attach_p = Primitive("opwright_derivative")
_attach_p.multiple_results = True
_attach_p.def_impl(lambda *arrays, op: list(map(jnp.asarray, _get_outputs(*arrays, op=op))))
_attach_p.def_abstract_eval(_get_outputs)
ad.primitive_jvps[_attach_p] = _differentiate
batching.primitive_batchers[_attach_p] = _batch
mlir.register_lowering(_attach_p, lambda context, *operands, op: _get_outputs(*operands, op=op))
