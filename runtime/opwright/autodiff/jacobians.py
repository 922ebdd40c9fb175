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
    """The function that gives every partial derivative of `function`, as `jax.jacobian` does.

    The result is nested like the output, and within that like the arguments. Each block's shape is the
    output's followed by the argument's.
    """

    @functools.wraps(function, updated=())
    def all_derivatives(*args: Any, **kwargs: Any) -> Any:
        chosen, of_chosen = select_arguments(function, argnums, args, kwargs)
        # A staged loop applies its gradient rules now, where transposing the pullback could not check them later.
        with _noting_rules() as unchecked_rules:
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
def _noting_rules() -> Iterator[list[str]]:
    """Gives a list, which gains the name of each gradient rule of the user's that is applied inside."""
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
    """The function that gives every second partial derivative of `function`."""
    return jacobian(jacobian(function, argnums, has_aux), argnums, has_aux)
