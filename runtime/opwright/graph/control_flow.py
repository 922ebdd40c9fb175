"""`cond`, `while_loop` and `scan`, called as in `jax.lax`. Where Python can steer they are plain Python."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from opwright.core import trees
from opwright.core.conversion import as_operand, from_literal, is_literal
from opwright.core.dtypes import DType, kind_of
from opwright.core.errors import OpTypeError, OpValueError
from opwright.core.inference import Spec
from opwright.graph.abstraction import is_building, is_concrete
from opwright.graph.control import IFS, LOOPS, Control
from opwright.graph.control_gradients import element_shape
from opwright.graph.ir import spec_of
from opwright.graph.numbers import Number
from opwright.graph.tracing import name_of, trace
from opwright.rules import formulas
from opwright_ops import raw


def cond(pred: Any, true_fn: Callable[..., Any], false_fn: Callable[..., Any], *operands: Any) -> Any:
    """`true_fn(*operands)` if the scalar `pred` holds, and otherwise `false_fn(*operands)`. Only that one runs."""
    pred = _predicate(pred, "cond's predicate")
    if is_concrete(pred):
        return trees.map_leaves(as_operand, (true_fn if pred else false_fn)(*operands))
    branches = [_Settling(lambda function=function: function(*operands)) for function in (true_fn, false_fn)]
    names = name_of(true_fn, "if_true"), name_of(false_fn, "if_false")
    functions = [trace(branch, [], name) for branch, name in zip(branches, names, strict=True)]
    if branches[0].structure != branches[1].structure:
        branches[1].structure = branches[0].structure  # dicts may differ in order; anything else is refused
        functions[1] = trace(branches[1], [], names[1])
    for index, (branch, other) in enumerate(zip(branches, branches[::-1], strict=True)):
        if branch.settle_on(other):
            functions[index] = trace(branch, [], functions[index].name)
    return trees.unflatten(branches[0].structure, Control(IFS, pred, [], tuple(functions)).staged().run())


_UNSEEN: Any = object()


class _Settling:
    """A function that returns a flat list, in which Python numbers can be told what dtype to take."""

    def __init__(self, function: Callable[..., Any], structure: trees.Structure = _UNSEEN) -> None:
        self._function, self.structure = function, structure
        self.dtypes: list[DType] = []
        self.numbers: set[int] = set()
        """The places at which the last call returned a Python number."""
        self.wanted: dict[int, DType] = {}

    def __call__(self, *arguments: Any) -> list[Any]:
        result = self._function(*arguments)
        if self.structure is _UNSEEN:
            self.structure = trees.flatten(result)[1]
        leaves = trees.leaves_like(self.structure, result, "the result of every branch or step")
        if any(map(trees.is_container, leaves)):
            raise OpValueError(
                f"the result of every branch or step must be nested like {trees.describe(self.structure)}"
            )
        self.numbers = {place for place, leaf in enumerate(leaves) if is_literal(leaf)}
        values = [
            from_literal(leaf, self.wanted[place])
            if place in self.numbers and place in self.wanted
            else as_operand(leaf)
            for place, leaf in enumerate(leaves)
        ]
        self.dtypes = [value.dtype for value in values]
        return values

    def settle_on(self, other: _Settling) -> bool:
        """Make numbers take the dtype that `other` returns in their place. Says whether any has to change."""
        self.wanted = {
            place: other.dtypes[place]
            for place in self.numbers
            if self.dtypes[place] != other.dtypes[place]
            and (place not in other.numbers or self.dtypes[place].kind == "i")
        }
        return bool(self.wanted)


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

    body = _Settling(step, structure)
    values = _settled_state(body, leaves)
    # Where the body returns a Python number for one, the loop's functions go on seeing it as one.
    numbers = [place for place in body.numbers if is_literal(leaves[place])]
    names = name_of(cond_fn, "while_cond"), name_of(body_fn, "while_body")
    functions = (_with_numbers(holds, numbers, names[0]), _with_numbers(body, numbers, names[1]))
    return trees.unflatten(structure, Control(LOOPS, None, values, functions).staged().run())


def _settled_state(body: _Settling, leaves: list[Any]) -> list[Any]:
    """The initial state, with each Python number in the dtype that the body gives it."""
    values = list(map(as_operand, leaves))
    numbers = {place for place, leaf in enumerate(leaves) if is_literal(leaf)}
    while True:
        body.wanted = {place: value.dtype for place, value in enumerate(values) if place not in numbers}
        if not numbers:
            return values
        trace(body, list(map(spec_of, values)), numbers=numbers)
        changed = {place for place in numbers if body.dtypes[place] != values[place].dtype}
        if not changed and numbers <= body.numbers:
            return values
        for place in changed:
            values[place] = from_literal(leaves[place], body.dtypes[place])
        numbers = {place for place in numbers & body.numbers if place not in changed or values[place].dtype.kind != "i"}


def _with_numbers(function: Callable[..., Any], places: list[int], name: str) -> Callable[..., Any]:
    def call(*state: Any) -> Any:
        return function(*(Number(value) if place in places else value for place, value in enumerate(state)))

    call.__name__ = name
    return call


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
    trials: list[Any] = []

    def trial(state: tuple[Any, Any]) -> tuple[Any, Any]:
        _, carry, y = advance(*state)
        leaves, structure = trees.flatten(y)
        trials.append((structure, [spec_of(as_operand(leaf)) for leaf in leaves]))
        return state[0], carry

    trace(lambda done: while_loop(lambda _: False, trial, (done, init)), [Spec(np.dtype(np.int32), ())])
    y_structure, specs = trials[-1]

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
