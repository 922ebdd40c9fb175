"""Compiling the backward pass of a tape that keeps coming back, as a training loop's does.

On small arrays, walking a tape costs more than its kernels. Tapes that have the same ops, wiring, attrs, dtypes,
shapes and static inputs run the same backward pass, so one compiled function serves them all.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any

from opwright.autodiff.derivatives import owners
from opwright.autodiff.reverse import ReverseTrace, propagate
from opwright.core import shapes
from opwright.core.conversion import PLAIN
from opwright.core.errors import OpError
from opwright.core.execution import watchers
from opwright.core.inference import Spec, infer
from opwright.core.op import Attrs, Op
from opwright.core.registration import forget_on_registration
from opwright.core.values import flatten, unflatten
from opwright.rules.formulas import filled

_SIGHTINGS_BEFORE_COMPILING = 50
"""Of a tape's outline, and then of the tape. Compiling costs about what a hundred compiled passes save."""
_LONGEST_TAPE = 2000
_MOST_BYTES = 2**21
"""A compiled pass holds the whole tape until it ends, and on large arrays it gains nothing."""
_MOST_REMEMBERED = 64
_MOST_PER_OUTLINE = 4
_STANDARD_PACKAGE = "opwright_ops"


class _Tape:
    """All tapes that differ in nothing but the values on them."""

    def __init__(self, wiring: Any, steps: list[Any], values: list[Any]) -> None:
        self._wiring = wiring
        # A traced input repeats an output or a source, so there is no need to look at it.
        is_traced = [place in dict(step[4]) for step in steps for place in range(len(flatten(step[1])))]
        constants = [place for place, flag in enumerate(is_traced) if not flag]
        self._first_output = len(is_traced)
        self._look_at([*constants, *range(self._first_output, len(values))], values)
        self.is_compilable = sum(value.nbytes for value in values) <= _MOST_BYTES and all(
            _is_plain(step[0]) for step in steps
        )
        arguments = (step[0].inputs[index] for step in steps for index in owners(step[1]))
        self.static_places = [place for place, argument in enumerate(arguments) if argument.static]
        self.passes: dict[tuple[bytes, ...], int | Callable[..., list[Any]] | None] = {}
        """By the static inputs: how often it was seen, then the compiled pass, or `None` if there can be none."""

    def fits(self, wiring: Any, values: list[Any]) -> bool:
        if self._wiring != wiring:
            return False
        for place, kind, dtype, shape in self._specs:
            value = values[place]
            if type(value) is not kind or value.shape != shape or (value.dtype is not dtype and value.dtype != dtype):
                return False
        return True

    def overlook_predictable_outputs(self, steps: list[Any], values: list[Any]) -> None:
        """Stop looking at outputs whose shapes follow from those of their inputs."""
        flags = [flag for step in steps for flag in _have_known_shapes(*step[:3])]
        predictable = {place for place, flag in enumerate(flags, self._first_output) if flag}
        self._look_at([place for place, *_ in self._specs if place not in predictable], values)

    def _look_at(self, places: list[int], values: list[Any]) -> None:
        self._specs = [(place, type(values[place]), values[place].dtype, values[place].shape) for place in places]


def _have_known_shapes(op: Op, inputs: Sequence[Any], attrs: Attrs) -> list[bool]:
    specs = unflatten([Spec(value.dtype, value.shape) for value in flatten(inputs)], inputs)
    return [shapes.is_known(spec.shape) for spec in flatten(infer(op, specs, attrs))]


class HotTapes:
    def __init__(self) -> None:
        self._outlines: dict[Any, int] = {}
        self._tapes: dict[Any, deque[_Tape]] = {}
        forget_on_registration(self)

    def forget(self) -> None:
        self._tapes = {}

    def gradients(self, trace: ReverseTrace, output: Any, sources: Sequence[Any]) -> list[Any] | None:
        """The gradient of `output` for each source, or `None` if the tape has to be walked."""
        steps = trace.steps
        if not 0 < len(steps) <= _LONGEST_TAPE or trace.snapshots.borrowed or watchers or not trace.owns(output):
            return None
        outline = len(steps), id(steps[-1][0])
        if (seen := self._outlines.get(outline, 0)) < _SIGHTINGS_BEFORE_COMPILING:
            _remember(self._outlines, outline, seen + 1)
            return None
        ops, inputs, attrs, outputs, parents, slots = zip(*steps, strict=True)
        try:
            values = [*chain(*inputs, *outputs), *[source.value for source in sources]]
            nesting = None
            if list in map(type, slots):  # some op may have lists, or inputs that are left out
                nesting = [[len(value)] if type(value) is list else value is None for value in values]
                values = flatten(values)
            wiring = output.slot, len(values), ops, parents, slots, attrs, nesting
            tapes = self._tapes.get(outline) or _remember(self._tapes, outline, deque(maxlen=_MOST_PER_OUTLINE))
            for tape in list(tapes):  # comparing a few is quicker than hashing one
                if tape.fits(wiring, values):
                    break
            else:
                if not PLAIN.issuperset(map(type, values)):  # tracers of an outer transform, or handles
                    return None
                tapes.appendleft(tape := _Tape(wiring, steps, values))
        except (TypeError, ValueError):  # a step with a pullback of its own, or an attr that is an array
            return None
        if not tape.is_compilable:
            return None
        statics = tuple([values[place].tobytes() for place in tape.static_places])
        known = tape.passes.get(statics, 0)
        if type(known) is int:
            if known < _SIGHTINGS_BEFORE_COMPILING:
                known += 1
            elif known := _compiled(steps, values, tape.static_places, output, sources):
                tape.overlook_predictable_outputs(steps, values)
            _remember(tape.passes, statics, known)
        try:
            return known(values) if callable(known) else None
        except OpError:  # the walk says it in terms of the caller's ops
            return None


def _is_plain(op: Op) -> bool:
    """Others' rules may read state that changes, and so may attrs that are arrays or functions."""
    has_fixed_attrs = not any("tensor" in attr.type or "function" in attr.type for attr in op.parameters)
    has_our_rules = op.package == _STANDARD_PACKAGE and op.bindings.gradient is None
    return has_our_rules and not op.is_stateful and has_fixed_attrs


def _remember(memory: dict[Any, Any], key: Any, value: Any) -> Any:
    if len(memory) >= _MOST_REMEMBERED and key not in memory:
        memory.clear()
    memory[key] = value
    return value


def _compiled(
    steps: list[Any], values: list[Any], static_places: list[int], output: Any, sources: Sequence[Any]
) -> Callable[..., list[Any]] | None:
    from opwright.graph.compiler import optimised  # only a hot tape pays for importing the compiler
    from opwright.graph.emitting import emit
    from opwright.graph.tracing import trace

    def backward(*tensors: Any) -> list[Any]:
        given = dict(enumerate(tensors)) | {place: values[place] for place in static_places}
        remaining = iter(given.values())
        inputs = [unflatten(remaining, step[1]) for step in steps]
        outputs = [unflatten(remaining, step[3]) for step in steps]
        traced = [(s[0], i, s[2], o, s[4], s[5]) for s, i, o in zip(steps, inputs, outputs, strict=True)]
        found = propagate(traced, {output.slot: output.dtype.type(1)}, {source.slot for source in sources})
        return [filled(found.get(source.slot), primal) for source, primal in zip(sources, remaining, strict=True)]

    try:
        function = optimised(trace(backward, [Spec(value.dtype, value.shape) for value in values]))
    except OpError:  # a rule that is missing, or that needs to see values
        return None
    if function.is_stateful or function.captured:
        return None
    used = {*function.outputs, *(tensor for node in function.nodes for tensor in node.operands)}
    places = [place for place, tensor in enumerate(function.inputs) if tensor in used]
    function.inputs = [function.inputs[place] for place in places]
    program = emit(function)
    return lambda given: program(*[given[place] for place in places])


hot_tapes = HotTapes()
