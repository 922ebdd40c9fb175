"""Checking an op's `domain` where a transform runs its decomposition or its batching rule, and not its kernel."""

from __future__ import annotations

from opwright.autodiff.op_rules import pair_inputs
from opwright.core.op import Attrs, Inputs, Op
from opwright.core.tracers import unflatten
from opwright_ops import raw


def guard_inputs(op: Op, inputs: Inputs, attrs: Attrs) -> Inputs:
    """The inputs, passed through the check so that compiled code cannot drop it. Static ones have to stay constant."""
    for condition in op.domain:
        broken, message = condition.is_broken(*inputs, **attrs), f"{op.name}: {condition.message}"
        guarded = [
            x if argument.static or x.dtype.names else raw.RaiseIf(x, broken, "ValueError", message)
            for argument, x in pair_inputs(op, inputs)
        ]
        inputs = unflatten(guarded, inputs)
    return inputs
