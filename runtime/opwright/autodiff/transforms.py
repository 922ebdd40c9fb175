"""`vjp` and `jvp`, called as in JAX, and the handling of arguments and results that all derivatives share."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from opwright.arrays.boundaries import WriteScope, stand_in
from opwright.arrays.state import wrap
from opwright.autodiff.forward import ForwardTrace, ForwardTracer
from opwright.autodiff.reverse import ReverseTrace
from opwright.autodiff.value_tracers import ValueTrace
from opwright.core import shapes, trees
from opwright.core.dtypes import is_differentiable, name_of
from opwright.core.errors import OpTypeError, OpValueError
from opwright.core.inference import Spec
from opwright.core.ownership import copy_if_shared
from opwright.core.tracers import MutableTracer
from opwright.dispatch.conversion import PLAIN, as_operand, as_traceable, from_literal
from opwright.rules.formulas import instantiate_zeros, zero_cotangent

COMMON_FLOATS = frozenset(map(np.dtype, (np.float32, np.float64)))


def vjp(function: Callable[..., Any], *primals: Any, has_aux: bool = False) -> tuple[Any, ...]:
    """Run a function, and return its output with a pullback, which computes vector-Jacobian products (reverse mode).

    Args:
        function: Any function of arrays. Its arguments and its output may be nested.
        *primals: The arguments at which to differentiate. They must be real or complex.
        has_aux: Whether `function` returns a pair, `(output, aux)`, whose second item is passed on undifferentiated.

    Returns:
        `(output, pullback)`, or `(output, pullback, aux)`. The pullback takes a cotangent that is nested like the
        output, and returns a tuple with one cotangent per primal. It may be called any number of times.
    """
    leaves, structure = trees.flatten(primals)
    with ReverseTrace() as trace, WriteScope():
        tracers = [trace.watch(trace.snapshots.take(as_primal(leaf))) for leaf in leaves]
        output = function(*trees.unflatten(structure, map(stand_in, tracers, leaves)))
        output, aux = split_aux(output, has_aux, trace)
        outputs, output_structure = trees.flatten(output)
        outputs = list(map(as_operand, outputs))

    def pullback(cotangent: Any) -> tuple[Any, ...]:
        given = trees.leaves_like(output_structure, cotangent, "the cotangent")
        seeds = [
            as_tangent(seed, o.value, "cotangent") if seed is not None and trace.owns(o) else None
            for seed, o in zip(given, outputs, strict=True)
        ]
        cotangents = trace.backward(zip(outputs, seeds, strict=True), tracers, keep_steps=True)
        cotangents = finalize_derivatives(cotangents, [tracer.value for tracer in tracers], seeds)
        result: tuple[Any, ...] = trees.unflatten(structure, map(wrap, cotangents))
        return result

    value = trees.unflatten(output_structure, (_release(trace, output) for output in outputs))
    return (value, pullback, aux) if has_aux else (value, pullback)


def jvp(
    function: Callable[..., Any], primals: Sequence[Any], tangents: Sequence[Any], has_aux: bool = False
) -> tuple[Any, ...]:
    """Run a function, and compute its derivative in one direction: a Jacobian-vector product (forward mode).

    Args:
        function: Any function of arrays. Its arguments and its output may be nested.
        primals: A tuple of the arguments at which to differentiate. They must be real or complex.
        tangents: The direction, nested like `primals` and with the same shapes and dtypes. `None` is zero.
        has_aux: Whether `function` returns a pair, `(output, aux)`, whose second item is passed on undifferentiated.

    Returns:
        `(output, tangent)`, or `(output, tangent, aux)`. The tangent is nested like the output.
    """
    if not isinstance(primals, (tuple, list)):
        raise OpTypeError("jvp takes its primals and tangents as tuples, as in jvp(f, (x,), (dx,))")
    leaves, structure = trees.flatten(tuple(primals))
    tracers, seeds, results, derivatives = [], [], [], []
    with ForwardTrace() as trace, WriteScope():
        for place, tangent in enumerate(trees.leaves_like(structure, tangents, "the tangents")):
            value = as_primal(leaves[place])
            seeds.append(as_tangent(tangent, value, "tangent"))
            tracers.append(ForwardTracer(trace, value, seeds[-1]))
        output = function(*trees.unflatten(structure, map(stand_in, tracers, leaves)))
        output, aux = split_aux(output, has_aux, trace)
        outputs, output_structure = trees.flatten(output)
        for output in map(as_operand, outputs):
            is_traced = trace.owns(output)
            results.append(output.value if is_traced else output)
            derivatives.append(output.tangent if is_traced else None)
    derivatives = finalize_derivatives(derivatives, results, seeds)
    # Two arrays that are equal may hold one value, and an array may still hold the caller's argument.
    results = copy_if_shared(results, [tracer.value for tracer in tracers])
    answer = tuple(trees.unflatten(output_structure, map(wrap, values)) for values in (results, derivatives))
    return (*answer, aux) if has_aux else answer


def select_arguments(
    function: Callable[..., Any], argnums: int | Sequence[int], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> tuple[Any, Callable[[Any], Any]]:
    """The argument at `argnums`, or a tuple of those, and `function` as a function of that alone."""
    if argnums == 0 and args:
        return args[0], lambda value: function(value, *args[1:], **kwargs)
    is_one = not isinstance(argnums, (tuple, list, range))
    positions: Any = (argnums,) if is_one else argnums
    try:
        chosen = tuple([args[position] for position in positions])
    except (IndexError, TypeError):
        raise OpValueError(f"argnums is {argnums!r}, but the call has {len(args)} positional arguments") from None
    if not is_one and len({position % len(args) for position in positions}) < len(positions):
        raise OpValueError(f"argnums names an argument twice: {argnums!r}")

    def of_chosen(values: Any) -> Any:
        arguments = list(args)
        for position, value in zip(positions, (values,) if is_one else values, strict=True):
            arguments[position] = value
        return function(*arguments, **kwargs)

    return chosen[0] if is_one else chosen, of_chosen


def as_primal(leaf: Any) -> Any:
    """Convert an argument to an array or tracer, and refuse it unless it can be differentiated by."""
    if type(leaf) in PLAIN and leaf.dtype in COMMON_FLOATS:
        return leaf
    try:
        value = as_traceable(leaf)
    except TypeError as error:
        raise OpTypeError(f"cannot differentiate with respect to this argument: {error}") from None
    if not is_differentiable(value.dtype):
        raise OpTypeError(
            f"cannot differentiate with respect to {name_of(value.dtype)}; pass a float, such as 2.0 for 2"
        )
    return value


def as_tangent(given: Any, primal: Any, what: str) -> Any:
    """Convert a tangent or cotangent that the caller gave, and check it against its primal's dtype and shape."""
    if type(given) in PLAIN and given.dtype is primal.dtype and given.shape == primal.shape:
        return given
    if given is None:
        return zero_cotangent(primal)
    try:
        value = from_literal(given, primal.dtype) if type(given) in (int, float, complex, list) else as_operand(given)
    except (TypeError, ValueError, OverflowError) as error:
        raise OpTypeError(f"invalid {what}: {error}") from None
    if value.dtype != primal.dtype or not shapes.compatible(value.shape, primal.shape):
        error_type = OpValueError if value.dtype == primal.dtype else OpTypeError
        raise error_type(
            f"the {what} is {Spec(value.dtype, value.shape)}, but its value is {Spec(primal.dtype, primal.shape)}"
        )
    return value


def finalize_derivatives(derivatives: list[Any], primals: list[Any], seeds: Sequence[Any] = ()) -> list[Any]:
    """Derivatives as callers expect them: zeros for `None`, and arrays that are writable and share no memory."""
    return copy_if_shared(list(map(instantiate_zeros, derivatives, primals)), seeds)


def _release(trace: ValueTrace, result: Any) -> Any:
    """Unwrap a result for the caller. An array is copied, since a pullback or another result may hold it too."""
    value = trace.unwrap(result)
    return value.copy() if type(value) is np.ndarray else wrap(value)


def split_aux(result: Any, has_aux: bool, trace: ValueTrace) -> tuple[Any, Any]:
    """Separate a function's output from its auxiliary result, and take the tracers out of the latter."""
    if not has_aux:
        return result, None
    if not isinstance(result, (tuple, list)) or len(result) != 2:
        raise OpTypeError("with has_aux=True, the function must return a pair, (value, aux)")
    output, aux = result
    return output, trees.map_leaves(lambda v: _release(trace, v.read()) if isinstance(v, MutableTracer) else v, aux)
