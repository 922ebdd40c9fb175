"""Reverse mode: record each call on a list, then walk the list backwards."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np

from opwright.arrays.snapshots import Snapshots
from opwright.autodiff.nan_debugging import ForwardNonFiniteError
from opwright.autodiff.op_rules import (
    Call,
    Pullback,
    apply_rule,
    check_cotangent,
    find_differentiable_outputs,
    has_unverified_rules,
    input_indices,
    rule_guard,
    rules_of,
    spread_rules,
)
from opwright.autodiff.sparse_accumulation import PendingSparse, accumulate
from opwright.autodiff.squares import bypass_abs
from opwright.autodiff.usage import track_usage
from opwright.autodiff.value_tracers import ValueTrace, ValueTracer, apply_decomposition, must_decompose
from opwright.core.dtypes import DType, is_differentiable
from opwright.core.errors import MissingGradientError
from opwright.core.op import Attrs, Inputs, Op, Rule
from opwright.core.tracers import Trace, flatten, unflatten
from opwright.dispatch.execution import is_watched
from opwright.rules.formulas import Cotangents, Usage, add_cotangents
from opwright.rules.sparse_cotangents import PARTIAL_COTANGENTS, SparseCotangent

Unsummed: TypeAlias = dict[Any, list[SparseCotangent]]
"""For the slots of some sources, a list that takes the sparse part of the cotangent, for the caller to add up."""

_LARGE_BYTES = 32768
"""Above this size, it takes longer to get fresh memory for an array than to find out that the tape need not keep it."""


class ReverseTracer(ValueTracer):
    __slots__ = ("slot",)

    def __init__(self, trace: Trace, value: Any, slot: int) -> None:
        self.owner = trace
        self.value = value
        self.dtype = value.dtype
        self.slot = slot


class ReverseTrace(ValueTrace):
    """Each traced value has a numbered slot, in which the backward pass gathers its cotangent.

    A step is `(op, inputs, attrs, outputs, parents, slots)`, where `parents` pairs the place of each traced
    input with its slot. `slots` lists the outputs' slots; for the common op, with one output, it is
    just that slot. A `Pullback` may stand in place of the op.
    """

    def __init__(self) -> None:
        super().__init__()
        self.steps: list[tuple[Any, ...]] = []
        self.snapshots = Snapshots()
        self._new_slot = itertools.count().__next__

    def watch(self, value: Any) -> ReverseTracer:
        return ReverseTracer(self, value, self._new_slot())

    def watch_handle(self, value: Any) -> Any:
        """`value` as an input of a stateful op. A tape starts to watch a variable here."""
        return value

    def record(self, pullback: Pullback, inputs: Sequence[Any], results: list[Any], depends: list[bool]) -> list[Any]:
        """Add a step that has a pullback of its own, and trace those of its results that depend on `inputs`."""
        slots = [self._new_slot() if flag else None for flag in depends]
        self.steps.append((pullback, None, None, None, [(None, tracer.slot) for tracer in inputs], slots))
        return self._wrap_results(results, slots)

    def apply(self, op: Op, inputs: Inputs, attrs: Attrs, name: str | None, device: str | None) -> Any:
        if op.is_stateful and must_decompose(op):
            return apply_decomposition(op, inputs, attrs, name)
        (rules, _, is_flat), given = op.bindings.rules or rules_of(op), inputs
        if not is_flat:
            given, rules = tuple(flatten(inputs)), spread_rules(op, inputs)
        values: Any = []
        parents, has_constants, has_large = [], False, False
        for value in given:
            if type(value) is ReverseTracer and value.owner is self:
                if rules[len(values)] is not None:
                    parents.append((len(values), value.slot))
                value = value.value
                if type(value) is np.ndarray and value.nbytes > _LARGE_BYTES:
                    has_large = True
            elif type(value) is np.ndarray and (value.base is not None or value.flags.writeable):
                has_constants = True
            values.append(value)
        if has_constants or self.snapshots.borrowed:
            for place in _find_reads(inputs, rules, parents, is_flat):
                values[place] = self._save_for_backward(values[place], given[place])
        if not is_flat:
            values = unflatten(values, inputs)
        if attrs or name is not None or device is not None:
            result = op.bindings.function(*values, **attrs, name=name, device=device)
        else:
            result = op.bindings.function(*values)
        if not parents:
            return result
        if not op.returns_one_value or op.has_auxiliary_outputs:
            return self._record_outputs(op, values, attrs, op.split(result), parents)
        tracer = ReverseTracer(self, result, self._new_slot())
        if tracer.dtype.kind != "f" and not is_differentiable(tracer.dtype):
            return result
        is_large = has_large or (type(result) is np.ndarray and result.nbytes > _LARGE_BYTES)
        if is_large and op.bindings.rules.are_formulas and not is_watched():
            values, result = _release_unread(values, result, rules, parents)
        self.steps.append((op, values, attrs, (result,), parents, tracer.slot))
        return tracer

    def _record_outputs(self, op: Op, inputs: Inputs, attrs: Attrs, outputs: Any, parents: list[Any]) -> Any:
        """Record a call that has a list of outputs or several, and return its result."""
        # An op may hand one of the caller's arrays straight back.
        given, places = set(map(id, flatten(inputs))), set(find_differentiable_outputs(op, outputs))
        values = [self.snapshots.take(value) if id(value) in given else value for value in flatten(outputs)]
        slots = [self._new_slot() if place in places else None for place in range(len(values))]
        if places:
            self.steps.append((op, inputs, attrs, unflatten(values, outputs), parents, slots))
        return op.join(unflatten(self._wrap_results(values, slots), outputs))

    def _save_for_backward(self, value: Any, given: Any) -> Any:
        """An input for a rule to read later: a copy, if the caller can still write to it."""
        if value is given:
            return self.snapshots.take(value)
        if self.snapshots.borrowed and self.snapshots.is_borrowed(value):
            given.value = self.snapshots.take(value)  # Later calls then read the copy, and need not compare the two.
        return given.value

    def _wrap_results(self, values: Sequence[Any], slots: Sequence[int | None]) -> list[Any]:
        return [values[at] if slot is None else ReverseTracer(self, values[at], slot) for at, slot in enumerate(slots)]

    def backward(
        self,
        seeds: Iterable[tuple[Any, Any]],
        sources: Sequence[Any],
        keep_steps: bool = False,
        unsummed: Unsummed | None = None,
    ) -> list[Any]:
        """The cotangent of each source, `None` where it is unconnected, given pairs of an output and its cotangent."""
        cotangents: dict[int, Any] = {}
        for output, seed in seeds:
            if seed is not None and self.owns(output):
                accumulate(cotangents, output.slot, seed)
        steps = list(self.steps) if keep_steps else self.steps
        if self.active:  # A tape that is still open records its own backward pass, for a higher derivative.
            steps = list(map(self._retrace_step, steps))
        wanted = [s.slot if type(s) is ReverseTracer and s.owner is self else None for s in sources]
        found = propagate(steps, cotangents, set(wanted), unsummed)
        return list(map(found.get, wanted))

    def _retrace_step(self, step: tuple[Any, ...]) -> tuple[Any, ...]:
        """`step` with tracers in place of the values that they stood for."""
        op, inputs, attrs, outputs, parents, slots = step
        if inputs is None:
            return self._forbid_second_derivative(op, [slot for _, slot in parents]), *step[1:]
        values = flatten(inputs)
        for place, slot in parents:
            values[place] = ReverseTracer(self, values[place], slot)
        results = self._wrap_results(flatten(outputs), [slots] if type(slots) is int else slots)
        return op, unflatten(values, inputs), attrs, unflatten(results, outputs), parents, slots

    def _forbid_second_derivative(self, pullback: Pullback, slots: list[int]) -> Pullback:
        """Make differentiating a pullback's results an error. It holds its inputs untraced, so terms would be lost."""

        def refuse(cotangents: Sequence[Any]) -> list[Any]:
            raise MissingGradientError(
                "a tape cannot differentiate its own gradient of traced control flow; nest two tapes"
            )

        def guarded(cotangents: Sequence[Any]) -> list[Any]:
            found = list(map(self.unwrap, pullback(cotangents)))
            inputs = [ReverseTracer(self, np.zeros(()), slot) for slot in slots]
            return self.record(refuse, inputs, found, [cotangent is not None for cotangent in found])

        return guarded


def _find_reads(inputs: Sequence[Any], rules: Any, parents: list[Any], is_flat: bool) -> Collection[int]:
    """The places of the values that the rules for `parents` will read."""
    reads: set[int] = set()
    for place, _ in parents:
        reads.update(rules[place].reads if type(rules[place]) is Rule else range(len(inputs)))
    return reads if is_flat else [place for place, index in enumerate(input_indices(inputs)) if index in reads]


def _release_unread(inputs: list[Any], output: Any, rules: Any, parents: list[Any]) -> tuple[list[Any], Any]:
    """A call's inputs and output, with a stand-in for each array of which its rules need only the shape and dtype."""
    reads = _find_reads(inputs, rules, parents, is_flat=True)
    reads_outputs = any(rules[index].reads_outputs for index, _ in parents)
    kept = [value if index in reads else _make_stand_in(value) for index, value in enumerate(inputs)]
    return kept, output if reads_outputs else _make_stand_in(output)


def _make_stand_in(value: Any) -> Any:
    if type(value) is not np.ndarray or value.dtype.kind not in "fc":
        return value
    # A small view keeps all of its owner alive.
    is_large = value.nbytes > _LARGE_BYTES or (type(value.base) is np.ndarray and value.base.nbytes > _LARGE_BYTES)
    return _broadcast_nan(value.shape, value.dtype) if is_large else value


@functools.lru_cache(maxsize=256)
def _broadcast_nan(shape: tuple[int, ...], dtype: DType) -> Any:
    """Without the cache, the gradient of a large stencil takes 20% longer."""
    return np.broadcast_to(np.array(np.nan, dtype), shape)


def propagate(
    steps: list[tuple[Any, ...]], cotangents: dict[Any, Any], wanted: set[Any], unsummed: Unsummed | None = None
) -> dict[Any, Any]:
    """Run the backward pass. It empties `steps` as it goes, which frees the values that they hold."""
    traits = {trait for op in {step[0] for step in steps if step[1] is not None} for trait in op.traits}
    if "absolute_value" in traits:
        bypass_abs(steps, wanted)
    if "tracks_usage" in traits:
        track_usage(steps, cotangents, pull_back_call)
    take, is_guarded = cotangents.pop, rule_guard.get() is not None
    sparse = PendingSparse(cotangents, steps, wanted)
    try:
        while steps:
            op, inputs, attrs, outputs, parents, slots = steps.pop()
            if sparse and (type(slots) is not int or slots in sparse):
                sparse.prepare_step(op, parents, slots)
            if type(slots) is not int:
                grads = [cotangents.get(slot) if slot in wanted else take(slot, None) for slot in slots]
                if not [grad for grad in grads if grad is not None]:
                    continue
                rules, are_formulas, _ = rules_of(op) if type(op) is Op else ((), False, False)
                grad = Cotangents(op, outputs, grads) if are_formulas and len(grads) > 1 else grads[0]
            else:
                grad = cotangents.get(slots) if slots in wanted else take(slots, None)
                if grad is None:
                    continue
                grads = [grad]
                rules, are_formulas, _ = op.bindings.rules or rules_of(op)
            if not are_formulas or (is_guarded and has_unverified_rules(op)):
                call = Call(op, tuple(inputs or ()), attrs, outputs)
                found = pull_back_call(call, grads, [place for place, _ in parents]) if type(op) is Op else op(grads)
                for (_, slot), cotangent in zip(parents, found, strict=True):
                    if type(cotangent) in PARTIAL_COTANGENTS:
                        sparse.collect(slot, cotangent)
                    elif cotangent is not None:
                        accumulate(cotangents, slot, cotangent)
                del call, found  # Otherwise their arrays would stay alive until the next such step.
                continue
            arguments = (grad, *inputs, *outputs)
            for index, slot in parents:
                rule = rules[index]
                cotangent = rule.vjp(*arguments, **attrs) if attrs else rule.vjp(*arguments)
                if rule.jvp is None:  # A rule made from a `derivative` always has the right shape, and needs no check.
                    if cotangent is None:
                        continue
                    primal = inputs[index]
                    if getattr(cotangent, "dtype", None) is not primal.dtype or cotangent.shape != primal.shape:
                        check_cotangent(op, index, cotangent, primal)
                    if type(cotangent) in PARTIAL_COTANGENTS:
                        sparse.collect(slot, cotangent)
                        continue
                cotangents[slot] = add_cotangents(cotangents[slot], cotangent) if slot in cotangents else cotangent
        for slot, parts in (unsummed or {}).items():
            parts += sparse.pop(slot).parts if slot in sparse else ()
        sparse.add_up(list(sparse))
    except ForwardNonFiniteError as error:
        raise error.in_backward_pass(op, outputs) from None
    return cotangents


def pull_back_call(
    call: Call, cotangents: Sequence[Any], wanted: Sequence[int], usage: Usage | None = None
) -> list[Any]:
    """The cotangents at the `wanted` places of a call's flattened inputs, from those of its flattened outputs."""
    rule = functools.partial(call.apply_rules, wanted=wanted, usage=usage, differentiate=pull_back_through)
    if rule_guard.get() and has_unverified_rules(call.op):
        return apply_rule(rule, cotangents, f"the gradient of {call.op.name}")
    return rule(cotangents)


def pull_back_through(
    function: Callable[..., Sequence[Any]], primals: Sequence[Any], seeds: Sequence[Any]
) -> list[Any]:
    """The vector-Jacobian product of a function from values to a list of values. On both sides `None` is zero."""
    with ReverseTrace() as trace:
        tracers = [trace.watch(primal) if is_differentiable(primal.dtype) else primal for primal in primals]
        outputs = function(*tracers)
    return trace.backward(zip(outputs, seeds, strict=True), tracers)
