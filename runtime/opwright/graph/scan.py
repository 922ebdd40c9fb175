"""`scan`, called as in `jax.lax`: a Python loop over arrays, and in a graph a `while_loop` over tensor lists."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from opwright.autodiff.batching import BatchTrace
from opwright.core import trees
from opwright.core.conversion import as_operand, from_literal, is_literal
from opwright.core.dispatch import innermost_trace
from opwright.core.errors import OpTypeError, OpValueError
from opwright.core.inference import Spec
from opwright.core.values import ambient_traces
from opwright.graph.abstraction import is_building, is_concrete
from opwright.graph.control_batching import scan_on_batches
from opwright.graph.control_flow import while_loop
from opwright.graph.ir import spec_of
from opwright.graph.specs import element_shape
from opwright.graph.tracing import trace
from opwright.rules import formulas
from opwright_ops import raw


def scan(
    f: Callable[[Any, Any], tuple[Any, Any]],
    init: Any,
    xs: Any = None,
    length: int | None = None,
    reverse: bool = False,
) -> tuple[Any, Any]:
    """Run `carry, y = f(carry, x)` for each `x` along the first axis of `xs`; return the last carry and all `y`s.

    The carry, `xs` and `y` may be nested. Without `xs`, give the `length`.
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
        return _staged_scan(step, init, sequences, formulas.shape(sequences[0])[0] if count is None else count, reverse)
    columns = [raw.Unpack(sequence, count) for sequence in sequences]
    carry, ys = init, [None] * count
    for index in reversed(range(count)) if reverse else range(count):
        carry, ys[index] = step(carry, [column[index] for column in columns])
    y_structure = trees.flatten(ys[0])[1]
    stacks = zip(*(trees.leaves_like(y_structure, y, "each y") for y in ys), strict=True)
    return trees.map_leaves(as_operand, carry), trees.unflatten(y_structure, map(raw.Pack, stacks))


class _Trial(NamedTuple):
    """What a step takes and gives, once the carry's dtypes and shapes have settled."""

    carry: list[Any]
    y_structure: trees.Structure
    ys: list[Spec]


def _staged_scan(
    step: Callable[..., Any], init: Any, sequences: list[Any], length: Any, reverse: bool
) -> tuple[Any, Any]:
    count = raw.Cast(length, np.int32)
    items = [Spec(s.dtype, None if s.shape is None else s.shape[1:]) for s in sequences]
    sources = [raw.TensorListFromTensor(s, element_shape(item)) for s, item in zip(sequences, items, strict=True)]

    def advance(done: Any, carry: Any) -> tuple[Any, Any, Any]:
        index = count - 1 - done if reverse else done
        pairs = zip(sources, items, strict=True)
        return index, *step(carry, [raw.TensorListGetItem(s, index, element_shape(i), i.dtype) for s, i in pairs])

    # The lists of results have to exist before the loop, so a trial finds what they will hold.
    trials: list[_Trial] = []

    def attempt(state: tuple[Any, Any]) -> tuple[Any, Any]:
        given = trees.flatten(state[1])[0]
        _, carry, y = advance(*state)
        leaves, structure = trees.flatten(y)
        trials.append(_Trial(given, structure, [spec_of(as_operand(leaf)) for leaf in leaves]))
        return state[0], carry

    used = trace(lambda done: while_loop(lambda _: False, attempt, (done, init)), [Spec(count.dtype, ())]).captured
    _, y_structure, specs = trial = trials[-1]
    batch = innermost_trace([*used, *sequences])
    if isinstance(batch, BatchTrace) and all(other.level < batch.level for other in ambient_traces()):
        again = functools.partial(_staged_scan, length=length, reverse=reverse)
        if isinstance(length, int) and (found := _batched(batch, step, init, sequences, items, trial, again)):
            return found

    def body(state: tuple[Any, Any, list[Any]]) -> tuple[Any, Any, list[Any]]:
        done, carry, lists = state
        index, carry, y = advance(done, carry)
        pairs = zip(lists, trees.leaves_like(y_structure, y, "each y"), strict=True)
        return done + 1, carry, [raw.TensorListSetItem(results, index, as_operand(item)) for results, item in pairs]

    empty = [raw.TensorListReserve(element_shape(spec), count, spec.dtype) for spec in specs]
    _, carry, lists = while_loop(lambda state: raw.Less(state[0], count), body, (np.int32(0), init, empty))
    known = length if isinstance(length, int) else -1
    stacked = (raw.TensorListStack(ys, element_shape(s), s.dtype, known) for ys, s in zip(lists, specs, strict=True))
    return carry, trees.unflatten(y_structure, stacked)


def _batched(
    batch: BatchTrace,
    step: Callable[..., Any],
    init: Any,
    sequences: list[Any],
    items: list[Spec],
    trial: _Trial,
    scan_again: Callable[..., Any],
) -> tuple[Any, Any] | None:
    """One scan for all the examples of a `vmap`, if that can be done."""
    leaves, structure = trees.flatten(init)
    count, dtypes = len(leaves), [value.dtype for value in trial.carry]

    def settled(carry: Any) -> list[Any]:
        pairs = zip(trees.leaves_like(structure, carry, "the carry"), dtypes, strict=True)
        return [from_literal(leaf, dtype) if is_literal(leaf) else as_operand(leaf) for leaf, dtype in pairs]

    def flat_step(*values: Any) -> list[Any]:
        carry, y = step(trees.unflatten(structure, values[:count]), values[count:])
        return settled(carry) + trees.leaves_like(trial.y_structure, y, "each y")

    numbers = [place for place, value in enumerate(trial.carry) if is_literal(value)]
    function = trace(flat_step, [*map(spec_of, trial.carry), *items], numbers=numbers)
    results = scan_on_batches(batch, function, settled(init), sequences, scan_again)
    if results is None:
        return None
    return trees.unflatten(structure, results[:count]), trees.unflatten(trial.y_structure, results[count:])
