"""Finding which leading axes of a call of a `batchwise` op are batch axes, from its `requires` and shape rule."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence

from opwright.core.errors import KERNEL_ERRORS
from opwright.core.inference import Spec, infer
from opwright.core.op import Attrs, Inputs, Op
from opwright.core.tracers import flatten, unflatten


def find_batch_axes(op: Op, inputs: Inputs, attrs: Attrs, wanted: Sequence[int]) -> tuple[int, list[list[int]]]:
    """The number of batch axes and, for each input with lists spread out, those of them that it has.

    An axis is a batch axis if the call is still valid without it, and each output then lacks just its first axis.
    `inputs` holds specs. The search ends once each input has lost as many axes as `wanted` says.
    """
    specs, outputs = flatten(inputs), flatten(infer(op, inputs, attrs))
    is_static = [argument.static for argument, value in zip(op.inputs, inputs, strict=True) for _ in flatten([value])]
    dynamic = [place for place in range(len(specs)) if not is_static[place]]
    axes: list[list[int]] = [[] for _ in specs]
    count = 0
    while any(len(found) < least for found, least in zip(axes, wanted, strict=True)):
        highest = max(len(specs[place].shape) for place in dynamic)
        longest = [place for place in dynamic if len(specs[place].shape) == highest]
        # Only a definition that checks its ranks can say that inputs with fewer axes are broadcast.
        for places in ([longest, dynamic] if op.requires else [dynamic]) if highest > 1 else ():
            smaller = [_drop_first_axis(spec) if place in places else spec for place, spec in enumerate(specs)]
            has_axis = all(specs[place].shape for place in places)
            if has_axis and _gives(op, unflatten(smaller, inputs), attrs, outputs):
                break
        else:
            break
        specs, outputs = smaller, list(map(_drop_first_axis, outputs))
        for place in places:
            axes[place].append(count)
        count += 1
    return count, axes


def _gives(op: Op, inputs: Inputs, attrs: Attrs, batched_outputs: list[Spec]) -> bool:
    try:
        outputs = flatten(infer(op, inputs, attrs))
    except KERNEL_ERRORS:
        return False
    pairs = zip(outputs, batched_outputs, strict=True)
    return all(batch.shape and one.shape == batch.shape[1:] for one, batch in pairs)


def _drop_first_axis(spec: Spec) -> Spec:
    return dataclasses.replace(spec, shape=spec.shape and spec.shape[1:])
