"""Differentiating the square of a real `abs(x)` as the square of `x`.

The two have the same values and slopes. But `abs` counts as level at zero, so the chain rule would find no curvature
there, where the square has 2.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from opwright.core.op import op_of
from opwright.core.tracers import Tracer
from opwright_ops import raw

# A type checker reaches this module before it has worked out the types in `raw`.
_raw: Any = raw
ABS = op_of(_raw.Abs)
_POW = op_of(_raw.Pow)
_FACTORS = {op_of(_raw.Square): 1, op_of(_raw.Mul): 2, _POW: 1}
"""The ops that can square a value, each with the number of its leading inputs that must be that value."""


def is_square(op: Any, inputs: Sequence[Any], arguments: Mapping[int, Any]) -> bool:
    """Whether a call squares one absolute value, and differentiates nothing else.

    `arguments` has the place of each differentiated input, with what it is the absolute value of, or else `None`.
    """
    first = arguments.get(0)
    if first is None or len(arguments) != _FACTORS.get(op) or any(each is not first for each in arguments.values()):
        return False
    if op is not _POW:
        return True
    exponent = inputs[1].constant if isinstance(inputs[1], Tracer) else inputs[1]
    return exponent is not None and bool((exponent == 2).all())


def bypass_abs(steps: list[tuple[Any, ...]], wanted: Collection[Any]) -> None:
    """Let each step of a tape that squares an absolute value take the signed value instead."""
    signed: dict[Any, tuple[Any, Any]] = {}
    by_source: dict[Any, tuple[Any, Any]] = {}
    for index, (op, inputs, attrs, outputs, parents, slots) in enumerate(steps):
        # Nothing can differentiate the gradient of a plain array again, so its steps may stay.
        if op is ABS and parents and isinstance(inputs[0], Tracer):
            slot, source = slots if type(slots) is int else slots[0], parents[0][1]
            if slot not in wanted:
                signed[slot] = by_source.setdefault(source, (inputs[0], source))
        elif signed and op in _FACTORS and is_square(op, inputs, {place: signed.get(slot) for place, slot in parents}):
            (value, source), count = signed[parents[0][1]], len(parents)
            direct = [(place, source) for place in range(count)]
            steps[index] = (op, (*[value] * count, *inputs[count:]), attrs, outputs, direct, slots)
