"""Whole Jacobians and Hessians, from one run of the function."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from opwright.autodiff.jacobian_blocks import compute_blocks
from opwright.autodiff.op_rules import Pullback, apply_rule, guard_rules, rule_guard
from opwright.autodiff.transforms import as_primal, select_arguments, vjp
from opwright.core import trees
from opwright.core.dtypes import kind_of, name_of
from opwright.core.errors import OpTypeError


def jacobian(
    function: Callable[..., Any], argnums: int | Sequence[int] = 0, has_aux: bool = False
) -> Callable[..., Any]:
    """Transform a function into one that returns all its partial derivatives, as `jax.jacobian` does.

    The function runs once. Reverse or forward mode is chosen by the sizes of its output and its arguments.

    Args:
        function: A function with real outputs of known shape. Its arguments and outputs may be nested.
        argnums: The position of the argument to differentiate by, or a sequence of positions.
        has_aux: Whether `function` returns a pair, `(output, aux)`, whose second item is passed on undifferentiated.

    Returns:
        A function whose result is nested like the output, and within that like the arguments. Each block has the shape
        `output.shape + argument.shape`. With `has_aux` it returns `(jacobian, aux)`.
    """

    @functools.wraps(function, updated=())
    def all_derivatives(*args: Any, **kwargs: Any) -> Any:
        chosen, of_chosen = select_arguments(function, argnums, args, kwargs)
        # A staged loop applies its gradient rules now, where transposing the pullback could not check them later.
        with _record_unverified_rules() as unchecked_rules:
            output, pullback, *aux = vjp(of_chosen, chosen, has_aux=has_aux)
        sources = list(map(as_primal, trees.flatten(chosen)[0]))
        outputs, structure = trees.flatten(output)

        def blocks(index: int) -> Any:
            dtype = outputs[index].dtype
            if kind_of(dtype) != "floating":
                raise OpTypeError(
                    f"jacobian needs real outputs, got {name_of(dtype)}; return real and imaginary parts apart"
                )

            def row(seed: Any) -> Any:
                seeds = (seed if place == index else None for place in range(len(outputs)))
                return pullback(trees.unflatten(structure, seeds))[0]

            return compute_blocks(row, outputs[index], sources, may_transpose=not unchecked_rules)

        result = trees.unflatten(structure, map(blocks, range(len(outputs))))
        return (result, *aux) if has_aux else result

    return all_derivatives


@contextlib.contextmanager
def _record_unverified_rules() -> Iterator[list[str]]:
    """Collect the names of the unverified gradient rules that are applied inside the block."""
    names: list[str] = []
    outer = rule_guard.get()

    def note(rule: Pullback, cotangents: Sequence[Any], name: str) -> list[Any]:
        names.append(name)
        with guard_rules(outer):
            return apply_rule(rule, cotangents, name)

    with guard_rules(note):
        yield names


def hessian(
    function: Callable[..., Any], argnums: int | Sequence[int] = 0, has_aux: bool = False
) -> Callable[..., Any]:
    """Transform a function into one that returns all its second partial derivatives: `jacobian` applied twice.

    Args:
        function: A function with real outputs of known shape.
        argnums: The position of the argument to differentiate by, or a sequence of positions.
        has_aux: Whether `function` returns a pair, `(output, aux)`, whose second item is passed on undifferentiated.

    Returns:
        A function whose blocks have the shape `output.shape + first.shape + second.shape`, for each pair of arguments.
    """
    return jacobian(jacobian(function, argnums, has_aux), argnums, has_aux)
