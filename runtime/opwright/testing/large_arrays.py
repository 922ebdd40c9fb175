"""Checking an op at a size that takes the large paths: blocks, threads, fusion, and a kernel's own.

Where a trait says that elements or examples are independent, a small call that is repeated gives the result to expect.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from opwright.compilation.jit import jit
from opwright.core import shapes
from opwright.core.errors import OpValueError
from opwright.core.inference import check_requirements
from opwright.dispatch.execution import LARGE
from opwright.parallel.blocked_executor import WORTH_SHARING, can_hold
from opwright.testing.calls import Call, is_array
from opwright.testing.comparing import require_same
from opwright.testing.compiled import find_back_ends
from opwright.testing.sampling import Sample

_ROW = 1021
"""A prime, so that no two neighbouring blocks hold the same values, which would hide a race between them."""
_LARGEST_BATCH = 2**12
"""A kernel may loop over its batch in Python."""


def choose_sample_to_enlarge(samples: Sequence[Sample]) -> Sample | None:
    """The largest of the thorough samples that can be repeated, if any can."""
    return max(filter(_can_repeat, samples), key=lambda sample: sample.outputs[0].nbytes, default=None)


def _can_repeat(sample: Sample) -> bool:
    op, values = sample.call.op, sample.values
    if op.is_stateful or not (sample.is_thorough and sample.outputs):
        return False
    if not all(is_array(value) and can_hold(value.dtype) and value.size for value in values):
        return False
    return shapes.broadcasts(*(value.shape for value in values)) if op.is_elementwise else "batchwise" in op.traits


def check_large(sample: Sample) -> None:
    """A large call gives the small one's results over and over: in C and Fortran order, and on each back end."""
    call, expected = _repeat_elements(sample) if sample.call.op.is_elementwise else _repeat_examples(sample)
    try:
        check_requirements(call.op, call.inputs, call.attrs)
    except OpValueError:  # the op does not take inputs of this shape
        return
    arrays = call.values_at(call.dynamic_places)

    def run(*values: Any) -> list[Any]:
        return call.with_replaced(call.dynamic_places, values).run()

    ways: dict[str, Callable[[], list[Any]]] = {
        "": lambda: run(*arrays),
        " in Fortran order": lambda: run(*(np.array(array, order="F") for array in arrays)),
        " under jit": lambda: jit(run)(*arrays),
    }
    if "native" in find_back_ends():
        ways[" in native code"] = lambda: jit(run, backend="native")(*arrays)
    for way, compute in ways.items():
        found = compute()
        # Most results are identical, which is far quicker to see than that they are close.
        if not all(a.dtype == b.dtype and np.array_equal(a, b) for a, b in zip(found, expected, strict=True)):
            names = (f"this call repeated to shape {expected[0].shape}{way}", "this call")
            require_same(found, expected, names, call.values)


def _repeat_elements(sample: Sample) -> tuple[Call, list[Any]]:
    call, shape = sample.call, sample.outputs[0].shape
    itemsize = max(value.itemsize for value in sample.values)
    rows = (LARGE if "costly" in call.op.traits else WORTH_SHARING // itemsize) // _ROW + 1

    def repeat(value: Any) -> Any:
        return np.broadcast_to(np.resize(np.broadcast_to(value, shape), _ROW), (rows, _ROW))

    values = [repeat(value).copy() if value.ndim or not shape else value for value in call.values]
    return call.with_values(values), list(map(repeat, sample.outputs))


def _repeat_examples(sample: Sample) -> tuple[Call, list[Any]]:
    call = sample.call
    count = min(LARGE // max(value.size for value in call.values) + 1, _LARGEST_BATCH)

    def repeat(value: Any) -> Any:
        return np.broadcast_to(value, (count, *value.shape))

    values = [v if owner.static else repeat(v).copy() for owner, v in zip(call.owners, call.values, strict=True)]
    return call.with_values(values), list(map(repeat, sample.outputs))
