"""A JAX primitive that applies a linear map whose transpose is given, not derived.

JAX gets reverse mode by transposing forward mode. An op's definition states each mode for itself, and may have only
reverse mode, so its tangents go through this primitive. The map is not traced until its result is needed.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class LinearMap:
    """A map from tangents to tangents, which depends on the arrays of a point."""

    name: str
    forward: Callable[[Sequence[Any], Sequence[Any]], list[Any]]
    """Takes the point and the tangents."""
    backward: Callable[[Sequence[Any], dict[int, Any]], list[Any]]
    """Takes the point and those cotangents that are not zero, by place."""
    point_size: int
    result_types: Sequence[Any]
    """JAX's abstract value for each result."""

    def __call__(self, point: Sequence[Any], tangents: Sequence[Any]) -> Sequence[Any]:
        results: Sequence[Any] = _linear_p.bind(*point, *tangents, op=self)
        return results

    def __repr__(self) -> str:
        return self.name


def _run_forward(*arrays: Any, op: LinearMap) -> list[Any]:
    return op.forward(arrays[: op.point_size], arrays[op.point_size :])


def _differentiate(arrays: Sequence[Any], tangents: Sequence[Any], *, op: LinearMap) -> Any:
    moving = [place for place, tangent in enumerate(tangents) if type(tangent) is not ad.Zero]

    def run(*chosen: Any) -> list[Any]:
        replaced = dict(zip(moving, chosen, strict=True))
        return _run_forward(*(replaced.get(place, array) for place, array in enumerate(arrays)), op=op)

    return jax.jvp(run, [arrays[place] for place in moving], [tangents[place] for place in moving])


def _transpose(cotangents: Sequence[Any], *arrays: Any, op: LinearMap) -> list[Any]:
    point, tangents = arrays[: op.point_size], arrays[op.point_size :]
    seeds = {place: cotangent for place, cotangent in enumerate(cotangents) if type(cotangent) is not ad.Zero}
    found = op.backward(point, seeds) if seeds else [None] * len(tangents)
    return [
        *[None] * len(point),
        *(c if ad.is_undefined_primal(t) else None for c, t in zip(found, tangents, strict=True)),
    ]


def lead_with_batch(arrays: Sequence[Any], axes: Sequence[int | None], start: int) -> list[Any]:
    """The arrays from `start` on, each with the batch axis first. One that all examples share is repeated."""
    size = next(array.shape[axis] for array, axis in zip(arrays, axes, strict=True) if axis is not None)
    return [
        jax.lax.broadcast(array, (size,)) if axis is None else jnp.moveaxis(array, axis, 0)
        for array, axis in zip(arrays[start:], axes[start:], strict=True)
    ]


def _batch(arrays: Sequence[Any], axes: Sequence[int | None], *, op: LinearMap) -> Any:
    # A point that all examples share stays unbatched, so that what depends on it alone is computed once.
    point_axes, tangents = list(axes[: op.point_size]), lead_with_batch(arrays, axes, op.point_size)
    batched = dataclasses.replace(
        op,
        forward=lambda point, tangents: jax.vmap(op.forward, (point_axes, 0))(list(point), list(tangents)),
        backward=lambda point, seeds: jax.vmap(op.backward, (point_axes, 0))(list(point), seeds),
        result_types=[each.update(shape=(len(tangents[0]), *each.shape), sharding=None) for each in op.result_types],
    )
    results = batched(arrays[: op.point_size], tangents)
    return results, [0] * len(results)


_linear_p = Primitive("opwright_tangent")
_linear_p.multiple_results = True
_linear_p.def_impl(_run_forward)
_linear_p.def_abstract_eval(lambda *types, op: op.result_types)
ad.primitive_jvps[_linear_p] = _differentiate
ad.primitive_transposes[_linear_p] = _transpose
batching.primitive_batchers[_linear_p] = _batch
mlir.register_lowering(_linear_p, mlir.lower_fun(_run_forward, multiple_results=True))
