"""`cond` and `while_loop`, called as in `jax.lax`. When the predicate has a value, they run as plain Python."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from opwright.arrays.boundaries import carry_over, lend, nested_write_scope, own_copy
from opwright.arrays.state import read_all, wrap
from opwright.core import trees
from opwright.core.dtypes import kind_of
from opwright.core.errors import OpTypeError
from opwright.core.inference import Spec
from opwright.core.tracers import MutableTracer
from opwright.dispatch.conversion import as_operand
from opwright.graph.control.concreteness import is_building, is_concrete
from opwright.graph.control.staging import stage
from opwright.graph.control.type_unification import trace_branches, trace_step
from opwright.graph.control_forms import IFS, LOOPS, Control
from opwright.graph.traced_numbers import Number
from opwright.graph.tracing import name_of


def cond(pred: Any, true_fn: Callable[..., Any], false_fn: Callable[..., Any], *operands: Any) -> Any:
    """Call one of two functions, depending on a predicate that may be traced.

    Args:
        pred: A scalar.
        true_fn: Called with `operands` if `pred` is true.
        false_fn: Called with `operands` otherwise. It must return the same nesting and dtypes as `true_fn`.
        operands: Arrays, perhaps nested in tuples, lists and dicts.

    Returns:
        The result of the chosen function. In a graph both are traced, but only the chosen one runs.
    """
    pred = _as_predicate(pred, "cond's predicate")
    is_eager = is_concrete(pred)
    leaves, structure = trees.flatten(operands)
    arrays = {place: leaf for place, leaf in enumerate(leaves) if isinstance(leaf, MutableTracer)}
    values = read_all(list(arrays.values()))

    def run(branch: Callable[..., Any]) -> Any:
        with lend(list(arrays.values()), values, "cond") as copies:
            if is_eager and not arrays:
                return read_all(branch(*operands))
            given = dict(enumerate(leaves if is_eager else map(_make_read_only, leaves)))
            given.update(zip(arrays, copies, strict=True))
            return read_all(branch(*trees.unflatten(structure, given.values())))

    if is_eager:
        return trees.map_leaves(_as_result, run(true_fn if pred else false_fn))
    names = name_of(true_fn, "if_true"), name_of(false_fn, "if_false")
    branches, nesting = trace_branches([lambda: run(true_fn), lambda: run(false_fn)], names)
    return trees.unflatten(nesting, map(wrap, stage(Control(IFS, pred, [], branches)).run()))


def _make_read_only(leaf: Any) -> Any:
    """Both branches run while they are traced, so a write to a plain operand would happen whichever is chosen."""
    return np.broadcast_to(leaf, leaf.shape) if type(leaf) is np.ndarray else leaf


def _as_result(leaf: Any) -> Any:
    value = as_operand(leaf)
    return value.copy() if type(value) is np.ndarray else wrap(value)


def _as_predicate(value: Any, what: str) -> Any:
    value = as_operand(value)
    if value.shape not in ((), None) or kind_of(value.dtype) not in ("bool", "integer", "floating"):
        raise OpTypeError(f"{what} must be a scalar, got {Spec(value.dtype, value.shape)}")
    return value


def while_loop(cond_fn: Callable[[Any], Any], body_fn: Callable[[Any], Any], init: Any) -> Any:
    """Repeat `state = body_fn(state)` for as long as `cond_fn(state)` is true, which may depend on traced values.

    Args:
        cond_fn: Maps the state to a scalar.
        body_fn: Maps the state to the next one, with the same nesting and dtypes. Shapes may change.
        init: The first state: arrays, perhaps nested in tuples, lists and dicts. It is copied, not changed.

    Returns:
        The first state for which `cond_fn` is false.
    """
    leaves, structure = trees.flatten(init)

    def holds(*state: Any) -> Any:
        arrays = trees.unflatten(structure, map(wrap, state))
        with nested_write_scope():
            return _as_predicate(cond_fn(arrays), "the loop's condition")

    if not is_building(leaves):
        with nested_write_scope():
            leaves = list(map(own_copy, leaves))
            while not is_building(leaves) and is_concrete(goes_on := holds(*leaves)):
                if not goes_on:
                    return trees.unflatten(structure, map(_as_result, leaves))
                returned = body_fn(trees.unflatten(structure, leaves))
                leaves = carry_over(leaves, trees.leaves_like(structure, returned, "the loop's next state"))

    start = trees.unflatten(structure, leaves)
    body = trace_step(lambda state, _: (body_fn(state), None), start, [], name_of(body_fn, "while_body"))

    def condition(*state: Any) -> Any:
        return holds(*(Number(value) if place in body.numbers else value for place, value in enumerate(state)))

    condition.__name__ = name_of(cond_fn, "while_cond")
    results = stage(Control(LOOPS, None, body.start, (condition, body.graph))).run()
    return trees.unflatten(structure, map(wrap, results))
