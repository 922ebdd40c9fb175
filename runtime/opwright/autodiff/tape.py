"""`GradientTape`: reverse mode over a block of code, instead of over a function."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any, Literal, Self

import numpy as np

from opwright.arrays.boundaries import on_bare_tracers, stand_in
from opwright.arrays.snapshots import Snapshots
from opwright.arrays.state import read, wrap
from opwright.autodiff.jacobian_blocks import compute_blocks
from opwright.autodiff.reverse import ReverseTrace, ReverseTracer
from opwright.autodiff.transforms import as_primal, as_tangent
from opwright.autodiff.value_tracers import ValueTracer
from opwright.autodiff.variable import Variable, variable_of
from opwright.core import trees
from opwright.core.errors import OpTypeError, OpValueError, TracerError
from opwright.core.op import Attrs, Inputs, Op
from opwright.core.ownership import copy_if_shared
from opwright.core.tracers import Tracer, flatten
from opwright.dispatch.conversion import as_operand
from opwright.dispatch.cross_thread import ThreadMonitor
from opwright.system.interrupts import Restore, TemporaryChange, restores_if_interrupted
from opwright_ops import raw


class _TapeTrace(ReverseTrace):
    """The trace behind a tape. A variable has one slot, its handle's, in which the cotangents of its reads gather."""

    sees_stateful_ops = can_reopen = True

    def __init__(self, watches_trainable: bool) -> None:
        super().__init__()
        self._watches_trainable = watches_trainable
        self.handles: dict[int, ReverseTracer] = {}
        self.variables: list[Variable] = []
        self.monitor = ThreadMonitor()

    def __enter__(self) -> Self:
        self.monitor.__enter__()
        return super().__enter__()

    def __exit__(self, *exception: object) -> None:
        self.monitor.__exit__()
        super().__exit__(*exception)

    def check_reads(self, sources: list[Any]) -> None:
        """Refuse a gradient that would lack the terms of another thread's reads."""
        # If only other threads read a source, then they may have handed over what they computed from it.
        unrecorded = [s for s in self.monitor.list_calls() if id(s.handle) not in self.handles and not s.is_recorded]
        for call in (*self.monitor.list_missed_calls(), *unrecorded):
            variable = variable_of(call.handle)
            is_watched = variable is not None and (
                id(call.handle) in self.handles or (self._watches_trainable and variable.trainable)
            )
            if is_watched and call.op.outputs and any(source is variable for source in sources):
                raise TracerError(
                    f"{call} ran in another thread, where this tape could not record it; "
                    "call `read_value()` in the tape's own thread, and pass the result to the others"
                )

    def watch_variable(self, variable: Variable) -> None:
        if id(variable.handle) not in self.handles:
            self.handles[id(variable.handle)] = self.watch(variable.handle)
            self.variables.append(variable)

    def apply(self, op: Op, inputs: Inputs, attrs: Attrs, name: str | None, device: str | None) -> Any:
        if self.monitor.by_thread:
            self.monitor.record_use(flatten(inputs))
        if not op.is_stateful:
            return super().apply(op, inputs, attrs, name, device)
        inputs = tuple([list(map(self.watch_handle, v)) if type(v) is list else self.watch_handle(v) for v in inputs])
        with self.suspend():
            return super().apply(op, inputs, attrs, name, device)

    def watch_handle(self, value: Any) -> Any:
        if self._watches_trainable and id(value) not in self.handles:
            variable = variable_of(value)
            if variable is not None and variable.trainable:
                self.watch_variable(variable)
        return self.handles.get(id(value), value)

    def on_escaped_tracer(self, tracer: Any) -> Any:
        value = tracer.value
        if self.steps and type(value) is np.ndarray:  # A backward pass may still read it.
            value = value.view()
            value.setflags(write=False)
        return value

    def strip_inner_tracers(self, value: Any) -> Any:
        """Strip from `value` the tracers of tapes that were opened after this one."""
        if isinstance(value, Variable):
            return self.handles.get(id(value.handle), value)
        value = read(value)
        while isinstance(value, ValueTracer) and value.owner.level > self.level:
            value = value.value
        return value

    def pull_back(
        self, targets: list[Any], seeds: list[Any], sources: list[Any], unconnected: str, keep_steps: bool
    ) -> list[Any]:
        """The gradient of each source, as the caller is to get it."""
        outputs = zip(map(self.strip_inner_tracers, targets), seeds, strict=True)
        found = self.backward(outputs, list(map(self.strip_inner_tracers, sources)), keep_steps)
        if unconnected == "zero":
            found = [raw.ZerosLike(source) if g is None else g for g, source in zip(found, sources, strict=True)]
        return copy_if_shared(found, seeds)

    def release(self) -> None:
        """Free what was recorded, although traced values that the caller keeps still refer to this trace."""
        self.steps, self.handles, self.snapshots = [], {}, Snapshots()
        self.monitor.forget()


class GradientTape:
    """Records the ops that run in its `with` block, so that their results can be differentiated afterwards.

    Trainable variables are watched as they are read. An array is watched with `x = tape.watch(x)`. Once the block
    has ended, the values computed in it act as plain arrays.

    Args:
        persistent: Whether it may give more than one gradient. Otherwise the first frees the record.
        watch_accessed_variables: Whether to watch trainable variables without being asked to.
    """

    def __init__(self, persistent: bool = False, watch_accessed_variables: bool = True) -> None:
        self._persistent, self._watches_trainable = persistent, watch_accessed_variables
        self._trace: _TapeTrace | None = None  # It is made on entry, so that it nests with other traces in that order.
        self._originals: dict[int, Any] = {}
        """By id, each array that `watch` was given, so that one passed as a source gets an error."""
        self._watched_values: dict[int, tuple[Any, Any]] = {}
        """By id, each array that `watch` returned, with the value that it had before any write."""
        self._is_spent = False

    def __enter__(self) -> Self:
        if self._trace is None:
            self._trace = _TapeTrace(self._watches_trainable)
        elif self._trace.active:
            raise OpValueError("this tape is already recording; nest another one instead")
        self._get_trace().__enter__()
        return self

    def _stop(self, *exception: object) -> None:
        if self._trace is not None:
            self._trace.__exit__(*exception)

    def _save_state(self) -> Restore | None:
        return None if self._trace is not None and self._trace.active else self._stop

    @restores_if_interrupted(_save_state)
    def __exit__(self, *exception: object) -> None:
        self._stop(*exception)

    def __del__(self) -> None:
        if trace := getattr(self, "_trace", None):
            trace.release()

    def watch(self, value: Any) -> Any:
        """Start to follow a value. Call this inside the tape's block.

        Args:
            value: An array, a number or a variable, or several nested in any way.

        Returns:
            What to compute with in its place, nested alike. The tape does not follow the original array.
        """
        trace = self._get_trace()
        if not trace.active:
            raise OpValueError("a tape can watch a value only inside its `with` block")
        return trees.map_leaves(lambda leaf: self._watch_leaf(trace, leaf), value)

    def _watch_leaf(self, trace: _TapeTrace, leaf: Any) -> Any:
        if isinstance(leaf, Variable):
            trace.watch_variable(leaf)
            return leaf
        watched = self._make_watched(trace, leaf)
        array = leaf if watched is read(leaf) else stand_in(watched, leaf)
        self._watched_values.setdefault(id(array), (array, watched))
        return array

    def _make_watched(self, trace: _TapeTrace, value: Any) -> Any:
        primal = as_primal(value)
        if not isinstance(primal, Tracer) or primal.owner.level < trace.level:
            self._originals[id(value)] = value
            return trace.watch(trace.snapshots.take(primal))
        if trace.owns(primal):
            return primal
        if not isinstance(primal, ReverseTracer):
            raise TracerError("a tape cannot watch a value of a transform that began inside it; open the tape there")
        return ReverseTracer(primal.owner, self._make_watched(trace, primal.value), primal.slot)

    def watched_variables(self) -> tuple[Variable, ...]:
        """The variables that it has watched, in the order in which it met them."""
        return tuple(self._trace.variables) if self._trace else ()

    def stop_recording(self) -> TemporaryChange:
        """Return a context manager, in whose block results are constants to this tape."""
        if not self._get_trace().active:
            raise OpValueError("this tape is not recording")
        return TemporaryChange(self._stop, self._resume)

    def _resume(self) -> None:
        self._stop()  # An interrupt may have left it half open.
        self.__enter__()

    def gradient(
        self,
        target: Any,
        sources: Any,
        output_gradients: Any = None,
        unconnected_gradients: Literal["none", "zero"] = "none",
    ) -> Any:
        """Compute the gradient of the sum of `target` for each of `sources`.

        Args:
            target: A value computed under the tape, or several, nested in any way.
            sources: Variables, results of `watch`, or values computed from those, nested in any way.
            output_gradients: What to weight each target by, nested like `target`. By default, ones.
            unconnected_gradients: Whether a source that no target depends on gets `None` or zeros.

        Returns:
            The gradients, nested like `sources`.
        """
        if target is None:
            raise OpTypeError("the target of a gradient cannot be None")
        targets, structure = trees.flatten(target)
        weights = trees.leaves_like(structure, output_gradients, "output_gradients", spread=output_gradients is None)
        leaves, source_structure = self._flatten_sources(sources, unconnected_gradients)
        trace = self._get_trace()
        targets = list(map(read, targets))
        seeds = [_make_seed(value, weight) for value, weight in zip(targets, weights, strict=True)]
        with self._backward_pass():
            found = trace.pull_back(targets, seeds, leaves, unconnected_gradients, keep_steps=self._persistent)
        return trees.unflatten(source_structure, map(wrap, found))

    def jacobian(self, target: Any, sources: Any, unconnected_gradients: Literal["none", "zero"] = "none") -> Any:
        """Compute the derivative of each element of `target` for each of `sources`.

        Args:
            target: One array that was computed under the tape.
            sources: Variables, results of `watch`, or values computed from those, nested in any way.
            unconnected_gradients: Whether a source that `target` does not depend on gets `None` or zeros.

        Returns:
            For each source an array of shape `target.shape + source.shape`, nested like `sources`.
        """
        leaves, structure = self._flatten_sources(sources, unconnected_gradients)
        trace, target = self._get_trace(), read(target)
        like = as_operand(target)
        row = on_bare_tracers(lambda seed: trace.pull_back([target], [seed], leaves, unconnected_gradients, True))
        with self._backward_pass():
            has_staged_steps = any(inputs is None for _, inputs, *_ in trace.steps)
            blocks = compute_blocks(row, like, leaves, may_transpose=not has_staged_steps)
            return trees.unflatten(structure, map(wrap, blocks))

    def _flatten_sources(self, sources: Any, unconnected_gradients: str) -> tuple[list[Any], trees.Structure]:
        if unconnected_gradients not in ("none", "zero"):
            raise OpValueError(f"unconnected_gradients is 'none' or 'zero', got {unconnected_gradients!r}")
        leaves, structure = trees.flatten(sources)
        trace = self._get_trace()
        given, leaves = leaves, [self._watched_values.get(id(leaf), (leaf, leaf))[1] for leaf in leaves]
        if trace.monitor.by_thread:
            trace.check_reads(leaves)
        for original, leaf in zip(given, leaves, strict=True):
            if id(original) in self._originals and not trace.owns(trace.strip_inner_tracers(leaf)):
                raise OpTypeError(
                    "this source was passed to `watch`, but the tape follows only what `watch` returns; "
                    "write `x = tape.watch(x)`"
                )
        return list(map(read, leaves)), structure

    def _get_trace(self) -> _TapeTrace:
        if self._trace is None:
            raise OpValueError("this tape has not been opened; use it as `with GradientTape() as tape:`")
        if self._is_spent:
            raise OpValueError("this tape has already given its gradient; for several, make it with persistent=True")
        return self._trace

    @contextlib.contextmanager
    def _backward_pass(self) -> Iterator[None]:
        trace = self._get_trace()
        if self._persistent:
            yield
            return
        trace.__exit__()
        self._is_spent = True
        try:
            yield
        finally:
            trace.release()
            self._originals.clear()
            self._watched_values.clear()


def _make_seed(target: Any, weight: Any) -> Any:
    value = as_operand(target)
    if weight is not None:
        return as_tangent(weight, value, "output gradient")
    return value.dtype.type(1) if value.shape == () and value.dtype.kind == "f" else raw.OnesLike(value)
