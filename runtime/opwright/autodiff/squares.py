"""Differentiating an even function of a real `abs(x)`, such as its square, as the same function of `x`.

The two have the same values and slopes. But `abs` has a slope of zero at zero, so the chain rule would find no
curvature there, where the square has 2.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from opwright.autodiff.op_rules import has_trait
from opwright.core.tracers import Tracer


def ignores_sign(op: Any, inputs: Sequence[Any], arguments: Mapping[int, Any]) -> bool:
    """Whether a call is an even function of one absolute value, and differentiates nothing else.

    `arguments` has the place of each differentiated input, with what it is the absolute value of, or else `None`.
    """
    first = arguments.get(0)
    if first is None or any(each is not first for each in arguments.values()):
        return False
    if has_trait(op, "even"):
        return len(arguments) == len(inputs)
    if not has_trait(op, "power") or len(arguments) != 1:
        return False
    exponent = inputs[1].constant if isinstance(inputs[1], Tracer) else inputs[1]
    return exponent is not None and bool((exponent == 2).all())


def bypass_abs(steps: list[tuple[Any, ...]], wanted: Collection[Any]) -> None:
    """Let each step of a tape that ignores the sign of an absolute value take the signed value instead."""
    signed: dict[Any, tuple[Any, Any]] = {}
    by_source: dict[Any, tuple[Any, Any]] = {}
    for index, (op, inputs, attrs, outputs, parents, slots) in enumerate(steps):
        # Nothing can differentiate the gradient of a plain array again, so its steps may stay.
        if has_trait(op, "absolute_value") and parents and isinstance(inputs[0], Tracer):
            slot, source = slots if type(slots) is int else slots[0], parents[0][1]
            if slot not in wanted:
                signed[slot] = by_source.setdefault(source, (inputs[0], source))
        elif signed and ignores_sign(op, inputs, {place: signed.get(slot) for place, slot in parents}):
            (value, source), count = signed[parents[0][1]], len(parents)
            new_parents = [(place, source) for place in range(count)]
            steps[index] = (op, (*[value] * count, *inputs[count:]), attrs, outputs, new_parents, slots)
