"""The variables and tables that all the examples of a `vmap` share.

A loop finishes one example before it starts the next, whereas `vmap` finishes one op for all examples. A use of
shared state that could tell the two orders apart is refused.
"""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from opwright.autodiff.value_tracers import ValueTracer
from opwright.core.errors import TracerError
from opwright.core.op import Inputs, Op
from opwright.core.tracers import flatten

_ORDERLESS_WRITES = ("overwrites", "accumulates")
"""Any number of writes that share one of these traits leave the same value in either order."""


class SharedState:
    """Records how one run of `vmap` has used each variable and table, and refuses uses that conflict."""

    def __init__(self) -> None:
        # Both are keyed by a handle's id, and hold the handle so that the id stays its own.
        self._uses: dict[int, tuple[Any, Op, str | None]] = {}
        self._uninitialized: dict[int, Any] = {}

    def is_needed_once(self, op: Op, inputs: Inputs) -> bool:
        """Whether one call serves all examples, given the same inputs: it reads, makes or initializes a resource."""
        if "reads_state" in op.traits or _makes_resource(op):
            return True
        return not op.outputs and any(id(_unwrap(value)) in self._uninitialized for value in flatten(inputs))

    def note_creation(self, op: Op, result: Any) -> Any:
        if _makes_resource(op):
            self._uninitialized[id(_unwrap(result))] = result
        return result

    def record(self, op: Op, handles: Collection[Any], written: Collection[Any]) -> None:
        """Note that `op` uses `handles`, and changes those in `written` once for each example."""
        write_kind = next((trait for trait in _ORDERLESS_WRITES if trait in op.traits), None)
        for handle in handles:
            key = id(_unwrap(handle))
            kind = write_kind if any(handle is other for other in written) else "read"
            if self._uninitialized.pop(key, None) is not None and kind == "read":
                continue
            if key in self._uses and (kind is None or kind != self._uses[key][2]):
                raise TracerError(
                    f"under vmap, {op.name} after {self._uses[key][1].name} on one variable or table would not see "
                    "what the example before wrote, or would give every example what the last one wrote; "
                    "return the values instead of storing them, or use a loop or opwright.scan"
                )
            self._uses[key] = handle, op, kind


def _makes_resource(op: Op) -> bool:
    return not op.inputs and [output.type for output in op.outputs] == ["resource"]


def _unwrap(value: Any) -> Any:
    """A handle without the tracers of tapes."""
    while isinstance(value, ValueTracer):
        value = value.value
    return value
