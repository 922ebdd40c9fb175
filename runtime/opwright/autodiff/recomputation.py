"""Running a Python function a second time, in a backward pass, as it ran the first time.

By then the tracers that it closes over have ended, and its stateful ops would give other results. So the first run
notes both, and the second is given stand-ins.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NoReturn

from opwright.core.errors import MissingGradientError
from opwright.core.op import Attrs, Inputs, Op
from opwright.core.tracers import Handle, Trace, Tracer, closes_if_interrupted, flatten, get_open_traces, unflatten
from opwright_ops import raw


class FirstRun(Trace):
    """Records a function's stateful ops and the tracers that it closes over, which it treats as constants."""

    sees_stateful_ops = stages = True

    def __init__(self, arguments: Sequence[Any]) -> None:
        super().__init__()
        self.closure: list[Any] = []
        self.effects: list[tuple[Op, Any]] = []
        """Each stateful op, other than a read, with its result."""
        self.reads: dict[tuple[int, Op, Handle], Any] = {}
        """By the number of earlier effects and the variable, since a loop reads less often if it is staged."""
        self.were_traced = [isinstance(value, Tracer) for value in arguments]
        """For each argument and then each value of the closure, whether it was still traced as a constant."""
        self.saw_tracers = any(self.were_traced)
        # It may itself be part of another function's second run.
        self.inherited = {key: value for trace in get_open_traces() for key, value in trace.stand_ins.items()}
        self._known: dict[int, Any] = {id(value): value for value in arguments}

    @closes_if_interrupted
    def __exit__(self, *exception: object) -> None:
        self._known = {}
        super().__exit__(*exception)

    def apply(self, op: Op, inputs: Inputs, attrs: Attrs, name: str | None, device: str | None) -> Any:
        with self.suspend():
            result = op.function(
                *unflatten(map(self._capture, flatten(inputs)), inputs), **attrs, name=name, device=device
            )
        # A stateful op's result, if it is traced, joins the closure when it is used.
        if _is_read(op, inputs):
            return self.reads.setdefault((len(self.effects), op, inputs[0]), result)
        if op.is_stateful:
            self.effects.append((op, result))
        else:
            self._known.update((id(value), value) for value in flatten(op.split(result)) if isinstance(value, Tracer))
        return result

    def _capture(self, value: Any) -> Any:
        if not isinstance(value, Tracer) or value.dtype.names:
            return value
        if id(value) not in self._known:
            self.closure.append(value)
            self._known[id(value)] = raw.StopGradient(value)
            self.were_traced.append(isinstance(self._known[id(value)], Tracer))
        return self._known[id(value)]


class SecondRun(Trace):
    """Gives a function the recorded results of its stateful ops, and new values for what it closes over."""

    sees_stateful_ops = stages = True

    def __init__(self, first: FirstRun, closure: Sequence[Any]) -> None:
        super().__init__()
        self._first, self._replayed = first, 0
        own = {id(old): new for old, new in zip(first.closure, closure, strict=True)}
        self.stand_ins = {key: own.get(id(value), value) for key, value in first.inherited.items()} | own

    @closes_if_interrupted
    def __exit__(self, *exception: object) -> None:
        super().__exit__(*exception)
        if exception[0] is None and any(op.tracing for op, _ in self._first.effects[self._replayed :]):
            _refuse()

    def apply(self, op: Op, inputs: Inputs, attrs: Attrs, name: str | None, device: str | None) -> Any:
        values = [self.stand_ins.get(id(value), value) for value in flatten(inputs)]
        if _is_read(op, inputs):
            if (result := self._first.reads.get((self._replayed, op, inputs[0]))) is not None:
                return result
        elif op.is_stateful and self._replayed < len(self._first.effects):
            return self._replay(op, values)
        with self.suspend():
            return op.function(*unflatten(values, inputs), **attrs, name=name, device=device)

    def _replay(self, op: Op, operands: list[Any]) -> Any:
        earlier, result = self._first.effects[self._replayed]
        self._replayed += 1
        if earlier is not op:
            _refuse()
        if not op.tracing or not result:
            return result
        # The results of a whole branch or loop depend on its operands, in a way that was not recorded.
        return raw.CustomGradient(result, operands, backward=_refuse)


def _is_read(op: Op, inputs: Inputs) -> bool:
    return "reads_value" in op.traits and isinstance(inputs[0], Handle)


def _refuse(*_: object) -> NoReturn:
    raise MissingGradientError(
        "this checkpoint or custom_gradient function cannot be run again for its derivative: it has a traced branch "
        "or loop that draws random numbers or changes state, or its stateful ops differ from run to run; "
        "apply checkpoint inside the branch or loop, or move those ops out of the function"
    )
