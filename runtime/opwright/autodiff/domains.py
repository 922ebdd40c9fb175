"""Checking an op's `domain` where a transform runs its decomposition or its batching rule, and not its kernel."""

from __future__ import annotations

from opwright.core.op import Attrs, Inputs, Op
from opwright.core.tracers import flatten, unflatten
from opwright_ops import raw


def guard_inputs(op: Op, inputs: Inputs, attrs: Attrs) -> Inputs:
    """The inputs, passed through the check so that compiled code cannot drop it. Static ones have to stay constant."""
    for condition in op.domain:
        broken, message = condition.is_broken(*inputs, **attrs), f"{op.name}: {condition.message}"
        guarded = []
        for argument, value in zip(op.inputs, inputs, strict=True):
            items = flatten([value])
            if not argument.static:
                items = [x if x.dtype.names else raw.RaiseIf(x, broken, "ValueError", message) for x in items]
            guarded += items
        inputs = unflatten(guarded, inputs)
    return inputs
