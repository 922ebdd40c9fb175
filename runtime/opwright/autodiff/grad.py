"""`grad` and `value_and_grad`: reverse mode for a function that returns a real scalar."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

from numpy import ndarray

from opwright.arrays.boundaries import WriteScope, stand_in
from opwright.arrays.state import read, wrap
from opwright.autodiff.reverse import ReverseTrace, ReverseTracer
from opwright.autodiff.transforms import COMMON_FLOATS, as_primal, finalize_derivatives, select_arguments, split_aux
from opwright.core import trees
from opwright.core.dtypes import kind_of
from opwright.core.errors import OpTypeError
from opwright.core.inference import Spec
from opwright.dispatch.conversion import as_operand


def grad(function: Callable[..., Any], argnums: int | Sequence[int] = 0, has_aux: bool = False) -> Callable[..., Any]:
    """Transform a function that returns a real scalar into one that returns its gradient.

    Args:
        function: Written with ops, operators or NumPy's functions. The differentiated arguments may be real or complex
            arrays or numbers, nested in tuples, lists, dicts and dataclasses.
        argnums: The position of the argument to differentiate by, or a sequence of positions.
        has_aux: Whether `function` returns a pair, `(value, aux)`, whose second item is passed on undifferentiated.

    Returns:
        A function with the same parameters. Its result is nested like the chosen argument, and has the same shapes and
        dtypes; for several arguments it is a tuple. With `has_aux` it is `(gradient, aux)`.
    """
    both = value_and_grad(function, argnums, has_aux)

    @functools.wraps(function, updated=())
    def gradient(*args: Any, **kwargs: Any) -> Any:
        value, result = both(*args, **kwargs)
        return (result, value[1]) if has_aux else result

    return gradient


def value_and_grad(
    function: Callable[..., Any], argnums: int | Sequence[int] = 0, has_aux: bool = False
) -> Callable[..., tuple[Any, Any]]:
    """Like `grad`, but the transformed function also returns the value, at no further cost.

    Args:
        function: A function that returns a real scalar.
        argnums: The position of the argument to differentiate by, or a sequence of positions.
        has_aux: Whether `function` returns a pair, `(value, aux)`, whose second item is passed on undifferentiated.

    Returns:
        A function that returns `(value, gradient)`, or with `has_aux`, `((value, aux), gradient)`.
    """

    @functools.wraps(function, updated=())
    def value_and_gradient(*args: Any, **kwargs: Any) -> tuple[Any, Any]:
        chosen, of_chosen = select_arguments(function, argnums, args, kwargs)
        leaves, structure = trees.flatten(chosen)
        with ReverseTrace() as trace, WriteScope():
            tracers = [trace.watch(trace.snapshots.borrow(as_primal(leaf))) for leaf in leaves]
            output = of_chosen(trees.unflatten(structure, map(stand_in, tracers, leaves)))
            output, aux = split_aux(output, has_aux, trace)
            output = _check_real_scalar(output)
        found = trace.backward([(output, output.dtype.type(1))], tracers)
        gradients = finalize_derivatives(found, [tracer.value for tracer in tracers])
        gradient = trees.unflatten(
            structure, [g[()] if type(g) is ndarray and not g.ndim else wrap(g) for g in gradients]
        )
        value = wrap(trace.unwrap(output))
        return (value, aux) if has_aux else value, gradient

    return value_and_gradient


def _check_real_scalar(output: Any) -> Any:
    output = read(output)
    if type(output) is ReverseTracer and output.dtype in COMMON_FLOATS and output.shape == () and output.owner.active:
        return output
    if output is None or isinstance(output, (tuple, list, dict)):
        raise OpTypeError(f"grad needs a function that returns one scalar, got {type(output).__name__}; see has_aux")
    output = as_operand(output)
    if output.shape not in ((), None) or kind_of(output.dtype) != "floating":
        found = Spec(output.dtype, output.shape)
        raise OpTypeError(
            f"grad needs a function that returns a real scalar, got {found}; sum it, or use vjp or jacobian"
        )
    return output
