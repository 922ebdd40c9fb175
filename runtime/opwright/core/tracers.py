"""What can stand where an array does: handles, tracers, and objects such as variables that are read on use."""

from __future__ import annotations

import itertools
import threading
from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, ClassVar, Self

from opwright.core.dtypes import Array, DType
from opwright.core.errors import TracerError
from opwright.system.interrupts import Restore, TemporaryChange, restores_if_interrupted

if TYPE_CHECKING:
    from opwright.core.op import Attrs, Inputs, Op


class Handle:
    """A value that is not an array, such as a variable or a tensor list. Ops see a scalar of its `dtype`."""

    __slots__ = ()
    dtype: ClassVar[DType]
    shape: ClassVar[tuple[()]] = ()
    ndim: ClassVar[int] = 0
    size: ClassVar[int] = 1

    @property
    def contents(self) -> Any:
        """A `Spec` of the array, or of each of the arrays, that it holds."""
        raise NotImplementedError

    def fix_shape(self) -> None:
        """From now on, refuse to hold an array that does not fit `contents`, since a caller relies on that shape."""

    def zeros_like(self) -> Handle:
        """Return the zero cotangent for this handle. A kind of handle that has one must also define `+`."""
        raise TypeError("this kind of handle has no zero")


class Readable:
    """An object that gives its current value when it is passed to an op."""

    __slots__ = ()

    def as_operand(self, wants_handle: bool) -> Any:
        raise NotImplementedError


class TracedNumber(Readable):
    """A traced Python number. As the number would, it takes the dtype of the array that it meets."""

    __slots__ = ()

    @property
    def dtype(self) -> DType:
        raise NotImplementedError

    def as_dtype(self, dtype: DType) -> Any:
        raise NotImplementedError


class Tracer:
    """Stands for an array inside a transform or a graph. An op that is given one hands the call to its trace."""

    __slots__ = ()
    owner: Trace
    """The trace that made it. It is not called `trace`, because arrays have a method of that name."""

    @property
    def dtype(self) -> DType:
        raise NotImplementedError

    @property
    def shape(self) -> Any:
        raise NotImplementedError

    @property
    def constant(self) -> Array | None:
        """Its value, if that is fixed whatever the trace's inputs are."""
        return None

    def for_user(self, is_ordered: bool = False) -> Any:
        """What user code holds in its place. `is_ordered` says that NumPy's result would be C-contiguous."""
        return self

    @staticmethod
    def stack(items: Sequence[Any], dtype: DType) -> Any:
        """One value of `dtype` from nested lists that hold tracers."""
        raise NotImplementedError


class _ThreadState(threading.local):
    traces: tuple[Trace, ...] = ()
    write_scope = -1
    """The level at which the innermost transform, branch or loop began. Older traced arrays may not be written to."""
    write_count = 0
    """How many writes to traced arrays there have been."""


thread_state = _ThreadState()
new_level = itertools.count().__next__


def save_open_traces(entered: Trace) -> Restore | None:
    """Return a function that puts this thread's open traces back as they are now, after an interrupt."""
    if not entered.sees_stateful_ops:  # Only its own tracers refer to it, so there is nothing to restore.
        return None
    saved = thread_state.traces

    def restore() -> None:
        for trace in set(thread_state.traces).difference(saved):
            trace.__exit__(KeyboardInterrupt, None, None)
        for trace in set(saved).difference(thread_state.traces):
            trace.__enter__()
        thread_state.traces = saved

    return restore


closes_if_interrupted = restores_if_interrupted(save_open_traces)
"""Decorates the `__exit__` of a trace, so that Ctrl-C cannot leave the trace open."""


class Trace:
    """One run of a transform, or one graph being built. Op calls on its tracers go to its `apply`.

    Each new trace has a higher level than all earlier ones, and the highest trace among a call's inputs gets the call.
    Its tracers wrap those of earlier traces, which keeps an inner and an outer derivative apart. A trace is a context
    manager, and its tracers may be used only inside its block.

    Attributes:
        level: Orders traces by when they were made.
        active: Whether it is open.
        sees_stateful_ops: Whether it also gets stateful ops that have no traced input, such as a random draw.
        stages: Whether it also gets calls on the tracers of earlier traces. A branch needs this, so that its ops run
            only if it is taken.
        can_reopen: Whether it may record more after its block has ended, as a tape does for deferred writes.
        has_mutable_arrays: Whether user code gets a `TracedArray` around each of its tracers. A graph that is built by
            hand or by a pass hands out its tensors as they are.
        stand_ins: By the id of a tracer whose own trace has ended, what to use instead while this trace is open.
    """

    sees_stateful_ops: ClassVar[bool] = False
    stages: ClassVar[bool] = False
    can_reopen: ClassVar[bool] = False
    has_mutable_arrays = True
    stand_ins: Mapping[int, Any] = MappingProxyType({})

    def __init__(self) -> None:
        self.level = new_level()
        self.active = True

    def __enter__(self) -> Self:
        self.active = True
        # A trace is listed first and unlisted last, so `save_open_traces` finds one that is only half open.
        if self.sees_stateful_ops:
            thread_state.traces = tuple(sorted((*thread_state.traces, self), key=lambda trace: trace.level))
        if self.stages:
            staging.add(self)
        return self

    @closes_if_interrupted
    def __exit__(self, *exception: object) -> None:
        self.active = False
        staging.discard(self)
        if self.sees_stateful_ops and self in thread_state.traces:
            traces = list(thread_state.traces)
            traces.remove(self)
            thread_state.traces = tuple(traces)
        # On `array[i] = tracer`, NumPy puts an error of its own in front of ours, which says what to do.
        if exception and type(error := exception[1]) is ValueError and isinstance(error.__cause__, TracerError):
            raise error.__cause__.with_traceback(error.__traceback__) from None

    def suspend(self) -> TemporaryChange:
        """Return a block in which stateful ops skip this trace and later ones, and so reach the earlier traces."""
        hidden = [trace for trace in thread_state.traces if trace.level >= self.level]

        def hide() -> None:
            thread_state.traces = tuple([trace for trace in thread_state.traces if trace not in hidden])

        def restore() -> None:
            hide()
            thread_state.traces += tuple(hidden)  # An earlier trace may have been reopened meanwhile, and has to stay.

        return TemporaryChange(hide, restore)

    def apply(self, op: Op, inputs: Inputs, attrs: Attrs, name: str | None, device: str | None) -> Any:
        """Handle one call of an op. A definition's `tracing` function may call this to get the usual treatment.

        Args:
            op: The op that was called.
            inputs: One entry per declared input: an array, a handle or a tracer; a list of them; or `None` if absent.
            attrs: The attrs that the inputs do not determine, already checked, by parameter name.
            name: The caller's label for the call, if any.
            device: The device that the caller asked for, if any.

        Returns:
            What the op's function returns, with tracers in place of the results that this trace follows.
        """
        raise NotImplementedError

    def owns(self, value: Any) -> bool:
        """Whether `value` is one of this trace's own tracers."""
        return isinstance(value, Tracer) and value.owner is self

    def on_escaped_tracer(self, tracer: Any) -> Any:
        """What to use in place of a tracer of this trace, now that the trace has ended."""
        raise TracerError(
            "a traced value was used after its transform had ended; return it from the transformed function "
            "(with has_aux=True, say) instead of storing it outside"
        )


class MutableTracer(Tracer):
    """What user code holds in place of a tracer: an array that can be written to, and whose value may be a tracer.

    It belongs to no open trace, so that no trace can mistake it for one of its own immutable values.
    """

    __slots__ = ()
    owner = Trace()
    owner.active = False

    def read(self) -> Any:
        """Its present value."""
        raise NotImplementedError


def is_bare_tracer(value: Any) -> bool:
    """Whether `value` is a trace's own immutable tracer, and not the mutable array that user code holds."""
    return isinstance(value, Tracer) and not isinstance(value, MutableTracer)


def reopen_traces(traces: tuple[Trace, ...]) -> TemporaryChange:
    """Return a block in which ops go where they would have gone while exactly these traces were open."""
    present, closed = thread_state.traces, [trace for trace in traces if trace.can_reopen and not trace.active]

    def switch(visible: tuple[Trace, ...], is_active: bool) -> None:
        thread_state.traces = visible
        for trace in closed:
            trace.active = is_active

    earlier = tuple([trace for trace in traces if trace.active or trace.can_reopen])
    return TemporaryChange(lambda: switch(earlier, True), lambda: switch(present, False))


def resolve_escaped_tracer(tracer: Tracer) -> Any:
    """What to use for a tracer whose trace has ended."""
    for trace in reversed(thread_state.traces):
        if id(tracer) in trace.stand_ins:
            return trace.stand_ins[id(tracer)]
    return tracer.owner.on_escaped_tracer(tracer)


def get_open_traces() -> tuple[Trace, ...]:
    """This thread's open traces that see stateful ops, outermost first."""
    return thread_state.traces


staging: set[Trace] = set()
"""The open traces that stage, in any thread. While there are none, dispatch need not ask its own thread."""


def staging_trace() -> Trace | None:
    """This thread's innermost open trace that stages."""
    return next((trace for trace in reversed(thread_state.traces) if trace.stages), None)


def flatten(arguments: Iterable[Any]) -> list[Any]:
    """The values among an op's inputs or outputs: lists spread out, and absent optional inputs left out."""
    values: list[Any] = []
    for argument in arguments:
        if type(argument) is list:
            values += argument
        elif argument is not None:
            values.append(argument)
    return values


def unflatten(values: Iterable[Any], like: Iterable[Any]) -> tuple[Any, ...]:
    """The inverse of `flatten`."""
    remaining = iter(values)
    return tuple(
        [
            [next(remaining) for _ in model] if type(model) is list else None if model is None else next(remaining)
            for model in like
        ]
    )
