"""`cond` and `while_loop`, called as in `jax.lax`. Where Python can steer they are plain Python."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from opwright.core import trees
from opwright.core.conversion import as_operand, is_literal
from opwright.core.dtypes import kind_of
from opwright.core.errors import OpTypeError
from opwright.core.inference import Spec
from opwright.graph.abstraction import is_building, is_concrete
from opwright.graph.control import IFS, LOOPS, Control
from opwright.graph.numbers import Number
from opwright.graph.settling import Settling, settled_state
from opwright.graph.tracing import name_of, trace


def cond(pred: Any, true_fn: Callable[..., Any], false_fn: Callable[..., Any], *operands: Any) -> Any:
    """`true_fn(*operands)` if the scalar `pred` holds, and otherwise `false_fn(*operands)`. Only that one runs."""
    pred = _predicate(pred, "cond's predicate")
    if is_concrete(pred):
        return trees.map_leaves(as_operand, (true_fn if pred else false_fn)(*operands))
    branches = [Settling(lambda function=function: function(*operands)) for function in (true_fn, false_fn)]
    names = name_of(true_fn, "if_true"), name_of(false_fn, "if_false")
    functions = [trace(branch, [], name) for branch, name in zip(branches, names, strict=True)]
    if branches[0].structure != branches[1].structure:
        branches[1].structure = branches[0].structure  # dicts may differ in order; anything else is refused
        functions[1] = trace(branches[1], [], names[1])
    for index, (branch, other) in enumerate(zip(branches, branches[::-1], strict=True)):
        if branch.settle_on(other):
            functions[index] = trace(branch, [], functions[index].name)
    return trees.unflatten(branches[0].structure, Control(IFS, pred, [], tuple(functions)).staged().run())


def _predicate(value: Any, what: str) -> Any:
    value = as_operand(value)
    if value.shape not in ((), None) or kind_of(value.dtype) not in ("bool", "integer", "floating"):
        raise OpTypeError(f"{what} must be a scalar, got {Spec(value.dtype, value.shape)}")
    return value


def while_loop(cond_fn: Callable[[Any], Any], body_fn: Callable[[Any], Any], init: Any) -> Any:
    """Replace the state, which starts as `init`, by `body_fn(state)` for as long as `cond_fn(state)` holds.

    The state may be nested. It keeps its nesting and dtypes, but its shapes may change.
    """
    leaves, structure = trees.flatten(init)

    def holds(*state: Any) -> Any:
        return _predicate(cond_fn(trees.unflatten(structure, state)), "the loop's condition")

    def step(*state: Any) -> Any:
        return body_fn(trees.unflatten(structure, state))

    while not is_building(leaves) and is_concrete(goes_on := holds(*leaves)):
        if not goes_on:
            return trees.unflatten(structure, map(as_operand, leaves))
        leaves = trees.leaves_like(structure, step(*leaves), "the loop's next state")

    body = Settling(step, structure)
    values = settled_state(body, leaves)
    # Where the body returns a Python number for one, the loop's functions go on seeing it as one.
    numbers = [place for place in body.numbers if is_literal(leaves[place])]
    names = name_of(cond_fn, "while_cond"), name_of(body_fn, "while_body")
    functions = (_with_numbers(holds, numbers, names[0]), _with_numbers(body, numbers, names[1]))
    return trees.unflatten(structure, Control(LOOPS, None, values, functions).staged().run())


def _with_numbers(function: Callable[..., Any], places: list[int], name: str) -> Callable[..., Any]:
    def call(*state: Any) -> Any:
        return function(*(Number(value) if place in places else value for place, value in enumerate(state)))

    call.__name__ = name
    return call
