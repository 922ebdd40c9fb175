"""Forward mode: carry a tangent beside each value."""

from __future__ import annotations

import functools
from collections.abc import Collection, Sequence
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
    spread_rules,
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
        elif active:
            errors_by_place = _find_missing_slopes(call, active) if op.has_auxiliary_outputs else {}
            given = {place: tracer.tangent for place, tracer in active.items()}
            tangents = _push_forward(call, given, errors_by_place)
            traced = [v if t is None else ForwardTracer(self, v, t) for v, t in zip(outputs, tangents, strict=True)]
            for place, error in errors_by_place.items():
                traced[place] = MissingTangentTracer(self, outputs[place], error)
            if is_absolute_value(op) and type(traced[0]) is ForwardTracer:
                traced[0].signed = active[0]
            outputs = traced
        return op.join(unflatten(outputs, call.outputs))


def _find_missing_slopes(call: Call, active: Collection[int]) -> dict[int, MissingGradientError]:
    """By place, an error for each saved output whose derivative some rule of an active input leaves out."""
    op, owner, errors = call.op, input_indices(call.inputs), {}
    for place, (value, index) in enumerate(zip(flatten(call.outputs), input_indices(call.outputs), strict=True)):
        output = op.outputs[index]
        lacking = [owner[at] for at in active if not covers_output(rules_of(op).by_input[owner[at]], index)]
        if lacking and output.saved and not output.constant and is_differentiable(value.dtype):
            errors[place] = missing_slope(op, output, op.inputs[lacking[0]])
    return errors


def _is_linear(op: Op, inputs: Inputs) -> bool:
    is_flat = not op.takes_lists and len(flatten(inputs)) == len(inputs)
    return is_flat and "linear" in op.traits and not op.bindings.gradient


def _has_derivative(rule: Any) -> bool:
    return type(rule) is Rule and rule.jvp is not None


def push_forward_call(call: Call, tangents: dict[int, Any]) -> list[Any]:
    """The tangent of each flattened output that callers can differentiate, and `None` for the others."""
    declared = output_declarations(call.op, call.outputs)
    return _push_forward(call, tangents, [place for place, output in enumerate(declared) if output.saved])


def _push_forward(call: Call, tangents: dict[int, Any], skipped: Collection[int]) -> list[Any]:
    """The tangents of the flattened outputs, but for those at `skipped`, from those of the inputs by place."""
    (op, inputs, attrs, _), outputs = call, flatten(call.outputs)
    places = [place for place, value in enumerate(outputs) if is_differentiable(value.dtype)]
    if op.has_auxiliary_outputs:
        declared = output_declarations(op, call.outputs)
        places = [place for place in places if place not in skipped and not declared[place].constant]
    elif not places:
        return [None] * len(outputs)
    elif _is_linear(op, inputs):
        # Each tangent in turn takes the place of its input.
        results = (op.function(*inputs[:at], tangent, *inputs[at + 1 :], **attrs) for at, tangent in tangents.items())
        terms = [flatten(op.split(result)) for result in results]
        return [functools.reduce(add_cotangents, each) for each in zip(*terms, strict=True)]
    elif all(map(_has_derivative, rules := list(map(spread_rules(op, inputs).__getitem__, tangents)))):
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
