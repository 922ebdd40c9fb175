"""Whole Jacobians and Hessians, from one batched backward pass per output."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from opwright.autodiff.batching import joined_shape, vmap
from opwright.autodiff.transforms import select_arguments, vjp
from opwright.core import shapes, trees
from opwright.core.dtypes import DType, kind_of, name_of
from opwright.core.errors import OpTypeError, OpValueError
from opwright_ops import raw


def jacobian(
    function: Callable[..., Any], argnums: int | Sequence[int] = 0, has_aux: bool = False
) -> Callable[..., Any]:
    """The function that gives every partial derivative of `function`, as `jax.jacobian` does.

    The result is nested like the output, and within that like the arguments. Each block's shape is the
    output's followed by the argument's.
    """

    @functools.wraps(function, updated=())
    def all_derivatives(*args: Any, **kwargs: Any) -> Any:
        chosen, of_chosen = select_arguments(function, argnums, args, kwargs)
        output, pullback, *aux = vjp(of_chosen, chosen, has_aux=has_aux)
        outputs, structure = trees.flatten(output)

        def blocks(index: int) -> Any:
            dtype, shape = outputs[index].dtype, outputs[index].shape
            if kind_of(dtype) != "floating":
                raise OpTypeError(
                    f"jacobian needs real outputs, got {name_of(dtype)}; return real and imaginary parts apart"
                )

            def row(seed: Any) -> Any:
                seeds = (seed if place == index else None for place in range(len(outputs)))
                return pullback(trees.unflatten(structure, seeds))[0]

            return by_rows(row, dtype, shape)

        result = trees.unflatten(structure, map(blocks, range(len(outputs))))
        return (result, *aux) if has_aux else result

    return all_derivatives


def by_rows(row: Callable[[Any], Any], dtype: DType, shape: Any) -> Any:
    """A Jacobian's blocks, given the pullback of an output of this dtype and shape."""
    if not shapes.is_known(shape):
        raise OpValueError(f"a Jacobian needs an output of known shape, got {shape}")
    if not shape:
        return row(dtype.type(1))
    size = math.prod(shape)
    rows = vmap(row)(np.eye(size, dtype=dtype).reshape(size, *shape))
    return trees.map_leaves(lambda block: raw.Reshape(block, joined_shape(shape, block, 1)), rows)


def hessian(
    function: Callable[..., Any], argnums: int | Sequence[int] = 0, has_aux: bool = False
) -> Callable[..., Any]:
    """The function that gives every second partial derivative of `function`."""
    return jacobian(jacobian(function, argnums, has_aux), argnums, has_aux)
