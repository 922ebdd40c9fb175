"""Which elements of an op's outputs the rest of a tape uses, for the rules of ops with the trait `tracks_usage`.

A cotangent of zero does not tell: it may be the product of a factor that happens to be zero. So the tape is read
instead. An element is unused only if ops that pick, move or map elements drop it before any other op sees it.
"""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np

from opwright.autodiff.op_rules import Call, rules_of
from opwright.core.dtypes import is_inexact
from opwright.core.op import Op, Rule
from opwright.core.tracers import flatten
from opwright.rules.formulas import broadcast_like
from opwright.rules.sparse_cotangents import densify
from opwright_ops import raw


@dataclasses.dataclass
class _Uses:
    """What a tape does with one value."""

    value: Any
    is_whole: bool
    pull_back_call: Callable[..., list[Any]]
    selections: list[tuple[Call, int, list[_Uses]]] = dataclasses.field(default_factory=list)
    """Each call that may drop some of its elements, with its place among the inputs and the uses of the results."""

    @functools.cached_property
    def marks(self) -> Any:
        """A cotangent that is NaN at the used elements, since no factor or sum can hide that. `None` for no element."""
        if self.is_whole:
            dtype = self.value.dtype
            return broadcast_like(np.array(complex(np.nan, np.nan) if dtype.kind == "c" else np.nan, dtype), self.value)
        found = [
            self.pull_back_call(call, [result.marks for result in results], [place])[0]
            for call, place, results in self.selections
            if any(result.marks is not None for result in results)
        ]
        found = [densify(marks) for marks in found if marks is not None]
        return functools.reduce(raw.AddV2, found) if found else None


_LONGEST_CHAIN = 16
"""A value that has passed through this many selections counts as used, which bounds the work and the recursion."""


def track_usage(
    steps: list[tuple[Any, ...]], seeded: Collection[Any], pull_back_call: Callable[..., list[Any]]
) -> None:
    """Give each step whose op tracks usage a pullback that knows it. `seeded` has the slots of the tape's results."""
    followed: dict[Any, tuple[_Uses, int]] = {}

    def follow(outputs: Any, slots: Sequence[Any], depth: int) -> list[_Uses]:
        results = [
            _Uses(value, slot in seeded, pull_back_call) for value, slot in zip(flatten(outputs), slots, strict=True)
        ]
        followed.update((slot, (uses, depth)) for slot, uses in zip(slots, results, strict=True))
        return results

    for index, (op, inputs, attrs, outputs, parents, slots) in enumerate(steps):
        sources = [(place, *followed[slot]) for place, slot in parents if slot in followed]
        if not sources and not tracks_usage(op):
            continue
        call, slots = Call(op, tuple(inputs or ()), attrs, outputs), [slots] if type(slots) is int else slots
        depth = 1 + max((depth for _, _, depth in sources), default=0)
        if not tracks_usage(op) and depth <= _LONGEST_CHAIN and all(_selects(call, place) for place, _, _ in sources):
            results = follow(outputs, slots, depth)
            for place, uses, _ in sources:
                uses.selections.append((call, place, results))
            continue
        for _, uses, _ in sources:
            uses.is_whole = True
        if tracks_usage(op):
            usage = functools.partial(_find_used, follow(outputs, slots, 0))
            pullback = functools.partial(pull_back_call, call, wanted=[place for place, _ in parents], usage=usage)
            steps[index] = (pullback, None, None, None, parents, slots)


def tracks_usage(op: Any) -> bool:
    return type(op) is Op and "tracks_usage" in op.traits


def _selects(call: Call, place: int) -> bool:
    """Whether no other floating-point operand has a say in which elements of this input reach the results."""
    if type(call.op) is not Op or call.op.takes_lists or len(flatten(call.inputs)) != len(call.inputs):
        return False
    rule, floats = rules_of(call.op).by_input[place], {i for i, v in enumerate(call.inputs) if is_inexact(v.dtype)}
    if type(rule) is not Rule or not all(is_inexact(output.dtype) for output in flatten(call.outputs)):
        return False
    if call.op.is_elementwise:
        # A `derivative` multiplies the cotangent by its slope, which masks nothing.
        return floats == {place} or floats.isdisjoint(rule.reads) or rule.jvp is not None
    return floats == {place} and "linear" in call.op.traits


def _find_used(outputs: list[_Uses], index: int) -> Any:
    uses = outputs[index]
    if uses.is_whole or uses.marks is None:
        return np.bool_(uses.is_whole)
    return raw.NotEqual(uses.marks, uses.marks)
