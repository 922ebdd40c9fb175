"""Running a Python function a second time, in a backward pass, as it ran the first time.

By then the tracers that it closes over have ended, and its stateful ops would give other results. So the first run
notes both, and the second is given stand-ins.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from opwright.core.op import Attrs, Inputs, Op
from opwright.core.values import Trace, Tracer, ambient_traces, flatten, unflatten
from opwright_ops import raw


class FirstRun(Trace):
    """During it, what the function closes over is a constant to every derivative."""

    sees_stateful_ops = stages = True

    def __init__(self, arguments: Sequence[Any]) -> None:
        super().__init__()
        self.closure: list[Any] = []
        self.stateful_results: list[Any] = []
        self.saw_tracers = any(isinstance(value, Tracer) for value in arguments)
        # It may itself be part of another function's second run.
        self.inherited = {key: value for trace in ambient_traces() for key, value in trace.stand_ins.items()}
        self._known: dict[int, Any] = {id(value): value for value in arguments}

    def __exit__(self, *exception: object) -> None:
        self._known = {}
        super().__exit__(*exception)

    def apply(self, op: Op, inputs: Inputs, attrs: Attrs, name: str | None, device: str | None) -> Any:
        with self.beneath():
            result = op.function(
                *unflatten(map(self._used, flatten(inputs)), inputs), **attrs, name=name, device=device
            )
        if op.is_stateful:  # if traced, it joins the closure when it is used
            self.stateful_results.append(result)
        else:
            self._known.update((id(value), value) for value in flatten(op.split(result)) if isinstance(value, Tracer))
        return result

    def _used(self, value: Any) -> Any:
        if not isinstance(value, Tracer) or value.dtype.names:
            return value
        if id(value) not in self._known:
            self.closure.append(value)
            self._known[id(value)] = raw.StopGradient(value)
        return self._known[id(value)]


class SecondRun(Trace):
    sees_stateful_ops = stages = True

    def __init__(self, first: FirstRun, closure: Sequence[Any]) -> None:
        super().__init__()
        self._stateful_results = iter(first.stateful_results)
        own = {id(old): new for old, new in zip(first.closure, closure, strict=True)}
        self.stand_ins = {key: own.get(id(value), value) for key, value in first.inherited.items()} | own

    def apply(self, op: Op, inputs: Inputs, attrs: Attrs, name: str | None, device: str | None) -> Any:
        if op.is_stateful and (result := next(self._stateful_results, self)) is not self:
            return result
        values = (self.stand_ins.get(id(value), value) for value in flatten(inputs))
        with self.beneath():
            return op.function(*unflatten(values, inputs), **attrs, name=name, device=device)
