"""`scan`, called as in `jax.lax`: a Python loop over arrays, and in a graph a `while_loop` over tensor lists."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from opwright.arrays.boundaries import carry_over, nested_write_scope, own_copy, wrap_all
from opwright.arrays.state import read, wrap
from opwright.core import trees
from opwright.core.errors import OpTypeError, OpValueError
from opwright.core.inference import Spec
from opwright.dispatch.conversion import as_operand
from opwright.graph.control.concreteness import is_building, is_concrete
from opwright.graph.control.staging import stage
from opwright.graph.control.type_unification import trace_step
from opwright.graph.control_forms import LOOPS, Control
from opwright.graph.running import interpret
from opwright.graph.specs import element_shape
from opwright.rules import formulas
from opwright_ops import raw


def scan(
    f: Callable[[Any, Any], tuple[Any, Any]],
    init: Any,
    xs: Any = None,
    length: int | None = None,
    reverse: bool = False,
) -> tuple[Any, Any]:
    """Run `carry, y = f(carry, x)` for each `x` along the first axis of `xs`, and stack the `y`s.

    Args:
        f: The step. In a graph, the carry that it returns must keep its nesting and dtypes.
        init: The first carry. Like `xs` and `y`, it may be nested in tuples, lists and dicts.
        xs: Arrays whose first axes have the same length. Without them, `x` is `None`.
        length: The number of steps, which is needed only without `xs`.
        reverse: Whether to start from the last item. Each `y` stays at the position of its `x`.

    Returns:
        The last carry, and the `y`s stacked along a new first axis.
    """
    leaves, structure = trees.flatten(xs)
    sequences = list(map(as_operand, leaves))
    if any(sequence.shape == () for sequence in sequences):
        raise OpValueError("scan needs xs with at least one axis")
    if length is not None and (not is_concrete(length) or length < 0):
        raise OpValueError(f"scan needs a `length` that is static and not negative, got {length!r}")
    lengths: set[Any] = {sequence.shape[0] for sequence in sequences if sequence.shape} | {length}
    if len(lengths - {None}) > 1 or (not sequences and length is None):
        raise OpValueError(f"scan needs one length, from xs or from `length`; got {sorted(lengths - {None})}")
    count = max(lengths - {None}, default=None)

    def step(carry: Any, items: Any) -> tuple[Any, Any]:
        result = f(carry, trees.unflatten(structure, items))
        if not isinstance(result, (tuple, list)) or len(result) != 2:
            raise OpTypeError("scan's function must return a pair, (carry, y)")
        return result[0], result[1]

    if not count or is_building([*sequences, *trees.flatten(init)[0]]):
        count = formulas.shape(sequences[0])[0] if count is None else count
        return wrap_all(_scan_in_graph(step, init, sequences, count, reverse))
    columns = [raw.Unpack(sequence, count) for sequence in sequences]
    (carry, carry_structure), ys = trees.flatten(init), [None] * count
    with nested_write_scope():
        carry = list(map(own_copy, carry))
        for index in reversed(range(count)) if reverse else range(count):
            returned, y = step(trees.unflatten(carry_structure, carry), [wrap(_snapshot(c[index])) for c in columns])
            ys[index] = trees.map_leaves(_snapshot, y)
            leaves, nesting = trees.flatten(returned)
            carry = carry_over(carry if nesting == carry_structure else [None] * len(leaves), leaves)
            carry_structure = nesting
    y_structure = trees.flatten(ys[0])[1]
    stacks = zip(*(trees.leaves_like(y_structure, y, "each y") for y in ys), strict=True)
    last = trees.unflatten(carry_structure, [_snapshot(as_operand(leaf)) for leaf in carry])
    return wrap_all((last, trees.unflatten(y_structure, map(raw.Pack, stacks))))


def _snapshot(leaf: Any) -> Any:
    """Return the present value of `leaf`, copied if a later step could write to it."""
    value = read(leaf)
    return value.copy() if type(value) is np.ndarray else value


def _scan_in_graph(
    step: Callable[..., Any], init: Any, sequences: list[Any], length: Any, reverse: bool
) -> tuple[Any, Any]:
    count = raw.Cast(length, np.int32)
    items = [Spec(s.dtype, None if s.shape is None else s.shape[1:]) for s in sequences]
    sources = [raw.TensorListFromTensor(s, element_shape(item)) for s, item in zip(sequences, items, strict=True)]
    # The lists of results have to exist before the loop, so the step is traced first, to find what they will hold.
    graph, start, _ = trace_step(step, init, items, "scan_step")
    carried = len(start)
    specs = [tensor.spec for tensor in graph.outputs[carried:]]

    def scan_cond(done: Any, *_: Any) -> Any:
        return raw.Less(done, count)

    def scan_body(done: Any, *state: Any) -> list[Any]:
        index = count - 1 - done if reverse else done
        xs = [raw.TensorListGetItem(s, index, element_shape(i), i.dtype) for s, i in zip(sources, items, strict=True)]
        results = interpret(graph, [*state[:carried], *xs, *graph.captured])
        pairs = zip(state[carried:], results[carried:], strict=True)
        return [done + 1, *results[:carried], *(raw.TensorListSetItem(ys, index, y) for ys, y in pairs)]

    empty = [raw.TensorListReserve(element_shape(spec), count, spec.dtype) for spec in specs]
    start = [np.int32(0), *start, *empty]
    _, *state = stage(Control(LOOPS, None, start, (scan_cond, scan_body))).run()
    known = length if isinstance(length, int) else -1
    lists = zip(state[carried:], specs, strict=False)
    stacked = [raw.TensorListStack(ys, element_shape(spec), spec.dtype, known) for ys, spec in lists]
    carry, ys = trees.unflatten(graph.structure, [*state[:carried], *stacked])
    return trees.unflatten(trees.flatten(init)[1], carry), ys
