"""Moving the elements of a drawn call into its op's `domain`."""

from __future__ import annotations

import itertools
import math
from collections.abc import Collection

import numpy as np

from opwright.core.dtypes import Array, is_inexact
from opwright.core.op import Condition
from opwright.dispatch.preconditions import make_domain_error
from opwright.system.float_warnings import quiet
from opwright.testing.calls import Call
from opwright.testing.drawing import Case, random_array

_ROUNDS = 200
_MARGIN = 1e-3
"""Finite differences step away from a sample, so at first an element this close to an edge is drawn again too."""


@quiet
def move_into_domain(call: Call, case: Case, random: np.random.Generator) -> Call:
    """Draw each element that breaks a condition again, until none does. What `case` fixes stays as it is."""
    op = call.op
    specs = {position: case.get(op.inputs[position].keyword, {}) for c in op.domain for position in c.inputs}
    free = {position for position, spec in specs.items() if not {"value", "choices"} & spec.keys()}
    ranges = _list_ranges(call)
    for turn in range(_ROUNDS):
        margin = _MARGIN if turn < _ROUNDS // 4 else 0
        masks = [(condition, _find_broken(call, condition, free, margin)) for condition in op.domain]
        redrawn = [(p, mask) for condition, mask in masks if mask.any() for p in condition.inputs if p in free]
        if not redrawn:
            break
        inputs = list(call.inputs)
        for position, mask in redrawn:
            value = inputs[position]
            low, high = specs[position].get("range") or ranges[random.integers(len(ranges))]
            fresh = random_array(random, value.shape, value.dtype, low, high)
            if turn >= _ROUNDS // 2 and turn % 2 and value.dtype.kind == "f":  # It may need whole numbers.
                fresh = np.round(fresh)
            inputs[position] = np.where(_reduce_mask(mask, value.shape), fresh, value)
        call = Call(op, tuple(inputs), call.attrs)
    for condition in op.domain:
        if np.any(condition.is_broken(*call.inputs, **call.attrs)):
            raise make_domain_error(op, condition, call.inputs, call.attrs)
    return call


def _list_ranges(call: Call) -> list[tuple[float, float]]:
    """The intervals between the numbers that the conditions may compare with, and one beyond each end."""
    numbers = [bound for condition in call.op.domain for bound in condition.bounds]
    numbers += [value for value in call.attrs.values() if type(value) in (int, float)]
    edges = sorted({0.0, *(float(number) for number in numbers if math.isfinite(number))})
    return list(itertools.pairwise([1.5 * edges[0] - 3, *edges, 1.5 * edges[-1] + 3]))


def _find_broken(call: Call, condition: Condition, free: Collection[int], margin: float) -> Array:
    broken = np.asarray(condition.is_broken(*call.inputs, **call.attrs))
    for position, step in itertools.product(condition.inputs, (-margin, margin) if margin else ()):
        value = call.inputs[position]
        if position in free and value is not None and is_inexact(value.dtype):
            moved = [*call.inputs[:position], value + step * (1 + abs(value)), *call.inputs[position + 1 :]]
            broken = broken | condition.is_broken(*moved, **call.attrs)
    return broken


def _reduce_mask(mask: Array, shape: tuple[int, ...]) -> Array:
    """Which elements of an input of `shape` were broadcast to a true element of `mask`."""
    try:
        positions = np.broadcast_to(np.arange(math.prod(shape)).reshape(shape), mask.shape)
    except ValueError:  # The condition reads a slice of the input.
        return np.ones(shape, bool)
    return np.isin(np.arange(math.prod(shape)), positions[mask]).reshape(shape)
