"""Forward mode: carry a tangent beside each value."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Sequence
from typing import Any, NoReturn

from opwright.autodiff.linearity import require_linear_rules
from opwright.autodiff.op_rules import (
    Call,
    Pullback,
    find_differentiable_outputs,
    has_trait,
    output_declarations,
    spread_rules,
)
from opwright.autodiff.reverse import pull_back_call, pull_back_through
from opwright.autodiff.squares import ignores_sign
from opwright.autodiff.value_tracers import ValueTrace, ValueTracer, apply_decomposition, must_decompose
from opwright.core.dtypes import RESOURCE, VARIANT
from opwright.core.errors import MissingGradientError
from opwright.core.op import Attrs, Inputs, Op, Rule
from opwright.core.tracers import Trace, flatten, unflatten
from opwright.rules.formulas import add_cotangents, broadcast_like
from opwright.rules.sparse_cotangents import densify
from opwright_ops import raw


class ForwardTracer(ValueTracer):
    __slots__ = ("signed", "tangent")

    def __init__(self, trace: Trace, value: Any, tangent: Any) -> None:
        self.owner, self.value, self.dtype, self.tangent = trace, value, value.dtype, tangent
        self.signed: ForwardTracer | None = None
        """What it is the absolute value of, if an op with the trait `absolute_value` made it."""


class MissingTangentTracer(ForwardTracer):
    """A saved output whose tangent no rule gives, or what is computed from one. Only reading the tangent raises."""

    __slots__ = ("error",)

    def __init__(self, trace: Trace, value: Any, error: MissingGradientError) -> None:
        self.owner, self.value, self.dtype, self.signed, self.error = trace, value, value.dtype, None, error

    @property
    def tangent(self) -> NoReturn:
        raise self.error


class ForwardTrace(ValueTrace):
    def apply(self, op: Op, inputs: Inputs, attrs: Attrs, name: str | None, device: str | None) -> Any:
        if op.is_stateful and must_decompose(op):
            return apply_decomposition(op, inputs, attrs, name)
        flat, active = flatten(inputs), {}
        for place, (value, rule) in enumerate(zip(flat, spread_rules(op, inputs), strict=True)):
            if isinstance(value, ForwardTracer) and value.owner is self:
                flat[place] = value.value
                if rule is not None:
                    active[place] = value
        signed: dict[int, Any] = {place: tracer.signed for place, tracer in active.items()}
        if ignores_sign(op, inputs, signed):
            active, flat = signed, [signed[at].value if at in signed else value for at, value in enumerate(flat)]
        values = unflatten(flat, inputs)
        with self.suspend() if op.is_stateful else contextlib.nullcontext():
            result = op.function(*values, **attrs, name=name, device=device)
        if not active:
            return result
        call = Call(op, values, attrs, op.split(result))
        return op.join(unflatten(self._trace_outputs(call, active), call.outputs))

    def _trace_outputs(self, call: Call, active: dict[int, Any]) -> list[Any]:
        """The flattened outputs with their tangents, given by place the tracers that the call differentiates."""
        outputs, places = flatten(call.outputs), []
        inherited = next((tracer.error for tracer in active.values() if type(tracer) is MissingTangentTracer), None)
        for place in find_differentiable_outputs(call.op, call.outputs):
            if error := inherited or (call.op.has_auxiliary_outputs and call.find_missing_slope(place, active)):
                outputs[place] = MissingTangentTracer(self, outputs[place], error)
            else:
                places.append(place)
        if not places:
            return outputs
        tangents = _push_forward(call, {place: tracer.tangent for place, tracer in active.items()}, places)
        traced = [v if t is None else ForwardTracer(self, v, t) for v, t in zip(outputs, tangents, strict=True)]
        if has_trait(call.op, "absolute_value") and type(traced[0]) is ForwardTracer:
            traced[0].signed = active[0]
        return traced


def push_forward_call(call: Call, tangents: dict[int, Any]) -> list[Any]:
    """The tangent of each flattened output that callers can differentiate, and `None` for the others."""
    places, declared = find_differentiable_outputs(call.op, call.outputs), output_declarations(call.op, call.outputs)
    places = [place for place in places if not declared[place].saved]
    return _push_forward(call, tangents, places) if places else [None] * len(declared)


def _push_forward(call: Call, tangents: dict[int, Any], places: list[int]) -> list[Any]:
    """The tangents of the flattened outputs at `places`, from those of the inputs by place. The others are `None`."""
    (op, inputs, attrs, _), outputs = call, flatten(call.outputs)
    is_linear = has_trait(op, "linear") and not op.takes_lists and len(flatten(inputs)) == len(inputs)
    if is_linear and not op.has_auxiliary_outputs:
        # Each tangent in turn takes the place of its input.
        results = (op.function(*inputs[:at], tangent, *inputs[at + 1 :], **attrs) for at, tangent in tangents.items())
        terms = [flatten(op.split(result)) for result in results]
        return [functools.reduce(add_cotangents, each) for each in zip(*terms, strict=True)]
    rules = list(map(spread_rules(op, inputs).__getitem__, tangents))
    if not op.has_auxiliary_outputs and all(type(rule) is Rule and rule.jvp is not None for rule in rules):
        pairs = zip(rules, tangents.values(), strict=True)
        terms = [rule.jvp(tangent, *inputs, *outputs, **attrs) for rule, tangent in pairs]
        return [broadcast_like(functools.reduce(add_cotangents, terms), outputs[0])]
    pullback = functools.partial(pull_back_call, call, wanted=list(tangents))
    return transpose_pullback(pullback, outputs, places, list(tangents.values()))


def transpose_pullback(pullback: Pullback, outputs: list[Any], places: list[int], tangents: list[Any]) -> list[Any]:
    """Compute the outputs' tangents from a pullback. It is linear, so its own pullback is the forward derivative."""
    places = [place for place in places if outputs[place].dtype != RESOURCE]

    def spread(values: Sequence[Any]) -> list[Any]:
        given = dict(zip(places, values, strict=True))
        return [given.get(place) for place in range(len(outputs))]

    def pull_back(*cotangents: Any) -> list[Any]:
        with require_linear_rules():
            return list(map(densify, pullback(spread(cotangents))))

    point = [raw.ZerosLike(outputs[p]) if outputs[p].dtype == VARIANT else raw.OnesLike(outputs[p]) for p in places]
    return spread(pull_back_through(pull_back, point, tangents))
