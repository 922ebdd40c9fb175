"""Forward mode: carry a tangent beside each value."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any, NoReturn

from opwright.autodiff.linearity import require_linear_rules
from opwright.autodiff.op_rules import (
    Call,
    Pullback,
    covers_output,
    input_indices,
    missing_slope,
    output_declarations,
    rules_of,
)
from opwright.autodiff.reverse import pull_back_call, pull_back_through
from opwright.autodiff.squares import ignores_sign, is_absolute_value
from opwright.autodiff.value_tracers import ValueTrace, ValueTracer, apply_decomposition, call_unwrapped, must_decompose
from opwright.core.dtypes import RESOURCE, VARIANT, is_differentiable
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
        call, active = call_unwrapped(self, op, inputs, attrs, name, device)
        if ignores_sign(op, inputs, {place: tracer.signed for place, tracer in active.items()}):
            signed = tuple(active[place].signed if place in active else value for place, value in enumerate(inputs))
            call, active = call_unwrapped(self, op, signed, attrs, name, device)
        outputs = flatten(call.outputs)
        if errors := [tracer.error for tracer in active.values() if type(tracer) is MissingTangentTracer]:
            outputs = [
                MissingTangentTracer(self, v, errors[0]) if is_differentiable(v.dtype) and not output.constant else v
                for v, output in zip(outputs, output_declarations(op, call.outputs), strict=True)
            ]
        elif active and op.has_auxiliary_outputs:
            outputs = self._trace_with_auxiliary_outputs(call, active)
        elif active and any(is_differentiable(output.dtype) for output in outputs):
            tangents = _push_forward(call, {place: tracer.tangent for place, tracer in active.items()})
            outputs = [v if t is None else ForwardTracer(self, v, t) for v, t in zip(outputs, tangents, strict=True)]
            if is_absolute_value(op) and type(outputs[0]) is ForwardTracer:
                outputs[0].signed = active[0]
        return op.join(unflatten(outputs, call.outputs))

    def _trace_with_auxiliary_outputs(self, call: Call, active: dict[int, Any]) -> list[Any]:
        op, outputs, owner = call.op, flatten(call.outputs), input_indices(call.inputs)
        rules, places, errors = rules_of(op).by_input, [], {}
        for place, index in enumerate(input_indices(call.outputs)):
            output = op.outputs[index]
            if output.constant or not is_differentiable(outputs[place].dtype):
                continue
            lacking = [owner[at] for at in active if output.saved and not covers_output(rules[owner[at]], index)]
            if lacking:
                errors[place] = missing_slope(op, output, op.inputs[lacking[0]])
            else:
                places.append(place)
        pullback = functools.partial(pull_back_call, call, wanted=list(active))
        tangents = transpose_pullback(pullback, outputs, places, [tracer.tangent for tracer in active.values()])
        traced = [v if t is None else ForwardTracer(self, v, t) for v, t in zip(outputs, tangents, strict=True)]
        for place, error in errors.items():
            traced[place] = MissingTangentTracer(self, outputs[place], error)
        return traced


def _is_linear(op: Op) -> bool:
    return "linear" in op.traits and not op.bindings.gradient


def _has_derivative(rule: Any) -> bool:
    return type(rule) is Rule and rule.jvp is not None


def _apply_to_each_tangent(op: Op, inputs: Sequence[Any], tangents: dict[int, Any], attrs: Attrs) -> list[Any]:
    """The op's result with each tangent in turn in place of its input. For a linear op, these add up to the tangent."""
    function = op.bindings.function
    return [function(*inputs[:place], tangent, *inputs[place + 1 :], **attrs) for place, tangent in tangents.items()]


def _apply_derivatives(rules: Any, inputs: Sequence[Any], tangents: dict[int, Any], output: Any, attrs: Attrs) -> Any:
    """The tangent from the op's `derivative` formulas. `rules` and `tangents` are by place in the flat inputs."""
    total = None
    for place, tangent in tangents.items():
        term = rules[place].jvp(tangent, *inputs, output, **attrs)
        total = term if total is None else add_cotangents(total, term)
    return broadcast_like(total, output)


def push_forward_call(call: Call, tangents: dict[int, Any]) -> list[Any]:
    """The tangent of each flattened output that callers can differentiate, and `None` for the others."""
    if not call.op.has_auxiliary_outputs:
        return _push_forward(call, tangents)
    outputs, declared = flatten(call.outputs), output_declarations(call.op, call.outputs)
    places = [
        p for p, o in enumerate(declared) if not o.saved and not o.constant and is_differentiable(outputs[p].dtype)
    ]
    pullback = functools.partial(pull_back_call, call, wanted=list(tangents))
    return transpose_pullback(pullback, outputs, places, list(tangents.values()))


def _push_forward(call: Call, tangents: dict[int, Any]) -> list[Any]:
    op, inputs, attrs, _ = call
    if _is_linear(op) and not op.takes_lists and len(flatten(inputs)) == len(inputs):
        terms = [flatten(op.split(result)) for result in _apply_to_each_tangent(op, inputs, tangents, attrs)]
        return [functools.reduce(add_cotangents, each) for each in zip(*terms, strict=True)]
    rules = [rules_of(op).by_input[index] for index in input_indices(inputs)]
    if all(_has_derivative(rules[place]) for place in tangents):
        return [_apply_derivatives(rules, inputs, tangents, call.outputs[0], attrs)]

    outputs = flatten(call.outputs)
    places = [place for place, output in enumerate(outputs) if is_differentiable(output.dtype)]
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
