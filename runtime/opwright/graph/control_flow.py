"""`cond` and `while_loop`, called as in `jax.lax`. Where Python can steer they are plain Python."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from opwright.core import trees
from opwright.core.conversion import as_operand
from opwright.core.dtypes import kind_of
from opwright.core.errors import OpTypeError
from opwright.core.inference import Spec
from opwright.graph.abstraction import is_building, is_concrete
from opwright.graph.control import IFS, LOOPS, Control
from opwright.graph.numbers import Number
from opwright.graph.settling import trace_branches, trace_step
from opwright.graph.tracing import name_of


def cond(pred: Any, true_fn: Callable[..., Any], false_fn: Callable[..., Any], *operands: Any) -> Any:
    """`true_fn(*operands)` if the scalar `pred` holds, and otherwise `false_fn(*operands)`. Only that one runs."""
    pred = _predicate(pred, "cond's predicate")
    if is_concrete(pred):
        return trees.map_leaves(as_operand, (true_fn if pred else false_fn)(*operands))
    names = name_of(true_fn, "if_true"), name_of(false_fn, "if_false")
    branches, structure = trace_branches([lambda: true_fn(*operands), lambda: false_fn(*operands)], names)
    return trees.unflatten(structure, Control(IFS, pred, [], branches).staged().run())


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

    while not is_building(leaves) and is_concrete(goes_on := holds(*leaves)):
        if not goes_on:
            return trees.unflatten(structure, map(as_operand, leaves))
        leaves = trees.leaves_like(structure, body_fn(trees.unflatten(structure, leaves)), "the loop's next state")

    body = trace_step(
        lambda state, _: (body_fn(state), None), trees.unflatten(structure, leaves), [], name_of(body_fn, "while_body")
    )

    def condition(*state: Any) -> Any:
        return holds(*(Number(value) if place in body.numbers else value for place, value in enumerate(state)))

    condition.__name__ = name_of(cond_fn, "while_cond")
    return trees.unflatten(structure, Control(LOOPS, None, body.start, (condition, body.graph)).staged().run())
