"""Finding where a NaN or an infinity comes from."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.core.dtypes import is_inexact
from opwright.core.errors import NonFiniteError
from opwright.core.op import Inputs, Op
from opwright.core.tracers import Tracer, flatten
from opwright.dispatch.execution import watch_calls
from opwright.system.call_sites import find_call_site
from opwright.system.interrupts import TemporaryChange


class ForwardNonFiniteError(NonFiniteError):
    """Raised by an op. If a gradient rule called that op, the backward pass replaces it by one naming the rule."""

    def __init__(self, op: Op, found: str, lines: dict[int, tuple[Any, str]]) -> None:
        super().__init__(f"{op.name} produced {found} in the forward pass, at {find_call_site()}")
        self._op, self._found, self._lines = op, found, lines

    def in_backward_pass(self, op: Any, outputs: Any) -> NonFiniteError:
        output = outputs and flatten(outputs)[0]
        while isinstance(output, Tracer):
            output = getattr(output, "value", None)
        _, line = self._lines.get(id(output), (None, find_call_site()))
        return NonFiniteError(
            f"the gradient of {getattr(op, 'name', 'a branch or loop')} produced {self._found} in the backward pass "
            f"(in {self._op.name}); its forward call was at {line}"
        )


def _any_element_is(test: np.ufunc, values: list[Any]) -> bool:
    return any(is_inexact(value.dtype) and test(value).any() for value in values)


def debug_nans() -> TemporaryChange:
    """Find the first op in this thread that makes a NaN or an infinity out of inputs that have none.

    It is slow, and keeps every result alive until the block ends.

    Returns:
        A context manager. Inside its block such an op raises `NonFiniteError`, which names the op and the line that
        called it. In a backward pass it names the op whose gradient is at fault.
    """
    lines: dict[int, tuple[Any, str]] = {}

    def check(op: Op, inputs: Inputs, result: Any) -> None:
        operands, results = flatten(inputs), flatten(op.split(result))
        for value in results:
            lines.setdefault(id(value), (value, find_call_site()))
        if op.is_stateful or _any_element_is(np.isnan, operands):  # A NaN in a variable was made by an earlier op.
            return
        if _any_element_is(np.isnan, results):
            raise ForwardNonFiniteError(op, "a NaN", lines)
        if _any_element_is(np.isinf, results) and not _any_element_is(np.isinf, operands):
            raise ForwardNonFiniteError(op, "an infinity", lines)

    watch, modes = watch_calls(check), np.geterr()
    return TemporaryChange(
        lambda: (watch.change(), np.seterr(all="ignore")), lambda: (watch.restore(), np.seterr(**modes))
    )
