"""Keeping sparse cotangents sparse during a backward pass, so that n small reads of an array cost O(n) in all."""

from __future__ import annotations

import functools
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np

from opwright.autodiff.op_rules import has_trait
from opwright.core.op import Op
from opwright.core.ownership import is_sole_reference
from opwright.core.tracers import Tracer
from opwright.rules.formulas import add_cotangents
from opwright.rules.sparse_cotangents import SliceCotangent, SparseSum, is_small_part, place_slice
from opwright.system.interrupts import in_own_context

_MANY_ELEMENTS, _LONG_ROW = 2**13, 128


@in_own_context
def _add_unbuffered(total: Any, part: Any) -> None:
    """NumPy copies strided rows into a buffer, and for long rows that takes as long as adding them does."""
    np.setbufsize(16)
    total += part


def accumulate(cotangents: dict[Any, Any], slot: Any, cotangent: Any) -> None:
    earlier = cotangents.get(slot)
    cotangents[slot] = cotangent if earlier is None else add_cotangents(earlier, cotangent)


class PendingSparse(dict[Any, SparseSum]):
    """By slot, the sparse cotangents that have yet to be added to the dense ones.

    Args:
        dense: The dense cotangents, by slot.
        steps: The steps that the backward pass has yet to take.
        wanted: The slots whose own cotangents the caller asks for.
    """

    def __init__(self, dense: dict[Any, Any], steps: Sequence[tuple[Any, ...]], wanted: Collection[Any]) -> None:
        self._dense, self._steps, self._wanted = dense, steps, wanted

    def collect(self, slot: Any, cotangent: Any) -> None:
        if type(cotangent) is SliceCotangent:
            is_plain = type(self._dense.get(slot)) is np.ndarray
            if is_plain or not is_small_part(cotangent.values, cotangent.shape):
                return self._add_slice(slot, cotangent)
            cotangent = place_slice(cotangent.values, cotangent.shape, cotangent.index)
        slot = self._first_slots.get(slot, slot)
        if slot not in self:
            self[slot] = SparseSum()
        if self[slot].add(cotangent):
            self.add_up([slot])

    def _add_slice(self, slot: Any, part: SliceCotangent) -> None:
        if type(self._dense.get(slot)) is not np.ndarray:
            return accumulate(self._dense, slot, part.to_dense())
        # A rule may have given one array to several slots, or kept it. Only one that nobody shares is written to.
        held = [self._dense.pop(slot)]
        total = self._dense[slot] = held[0] if is_sole_reference(held, 0) else held[0].copy()
        view = total[part.index]
        if view.size > _MANY_ELEMENTS and view.shape[-1] >= _LONG_ROW:
            _add_unbuffered(view, part.values)
        else:
            view += part.values

    def add_up(self, slots: Iterable[Any]) -> None:
        for slot in slots:
            for term in self.pop(slot).to_dense_terms() if slot in self else ():
                accumulate(self._dense, slot, term)

    def prepare_step(self, op: Any, parents: Any, slots: Any) -> None:
        """Complete the cotangents of a step's outputs, for its rules to read."""
        slots = [slots] if type(slots) is int else slots
        # The slices of a variable stay sparse as far as its handle, which may be a loop body's argument.
        if has_trait(op, "reads_value") and parents and slots[0] in self and slots[0] not in self._wanted:
            for part in self.pop(slots[0]).parts:
                self.collect(parents[0][1], part)
        self.add_up(slots)

    @functools.cached_property
    def _first_slots(self) -> dict[Any, Any]:
        """For each result of a linear call that repeats an earlier one, the slot of the earliest.

        A loop over `x.T[i]` transposes `x` once per read. All those calls have the same pullback, so the first can
        take the cotangents of the others, and only one array of the whole size is made.
        """
        by_call: dict[Any, Any] = {}
        first_slots: dict[Any, Any] = {}
        for op, inputs, attrs, outputs, parents, slots in self._steps:
            if len(parents) != 1 or not (has_trait(op, "linear") or has_trait(op, "reads_value")):
                continue
            slot, (place, parent) = slots if type(slots) is int else slots[0], parents[0]
            if slot not in self._wanted and (constants := _describe_constants(op, inputs, place)) is not None:
                shape = outputs[0].shape
                call = op, place, first_slots.get(parent, parent), constants, tuple(attrs.values()), shape
                first_slots[slot] = by_call.setdefault(call, slot)
        return first_slots


def _describe_constants(op: Op, inputs: Sequence[Any], place: int) -> tuple[Any, ...] | None:
    """A key for the inputs other than the one at `place`; `None` unless they and the attrs are known constants."""
    has_state = op.is_stateful and "reads_value" not in op.traits
    if has_state or op.takes_lists or not op.returns_one_value or any(value is None for value in inputs):
        return None
    if any("tensor" in attr.type or "function" in attr.type for attr in op.parameters):
        return None
    key = []
    for index, value in enumerate(inputs):
        if index != place:
            constant = value.constant if isinstance(value, Tracer) else value
            if constant is None or not op.inputs[index].static:
                return None
            key.append((constant.dtype, constant.shape, constant.tobytes()))
    return tuple(key)
