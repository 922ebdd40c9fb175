"""Forward mode: carry a tangent beside each value."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

from opwright.autodiff.derivatives import Call, owners, rules_of
from opwright.autodiff.differentiating import ValueTrace, ValueTracer, call_beneath
from opwright.autodiff.reverse import Pullback, pull_back_through
from opwright.core.dtypes import RESOURCE, VARIANT, is_differentiable
from opwright.core.op import Attrs, Inputs, Op, Rule
from opwright.core.values import Trace, flatten, unflatten
from opwright.rules.formulas import add_cotangents, broadcast_like
from opwright_ops import raw


class ForwardTracer(ValueTracer):
    __slots__ = ("tangent",)

    def __init__(self, trace: Trace, value: Any, tangent: Any) -> None:
        self.trace, self.value, self.dtype, self.tangent = trace, value, value.dtype, tangent


class ForwardTrace(ValueTrace):
    def apply(self, op: Op, inputs: Inputs, attrs: Attrs, name: str | None, device: str | None) -> Any:
        call, active = call_beneath(self, op, inputs, attrs, name, device)
        outputs = flatten(call.outputs)
        if active and any(is_differentiable(output.dtype) for output in outputs):
            tangents = _push_forward(call, {place: tracer.tangent for place, tracer in active.items()})
            outputs = [v if t is None else ForwardTracer(self, v, t) for v, t in zip(outputs, tangents, strict=True)]
        return op.join(unflatten(outputs, call.outputs))

    def apply_to_pair(self, op: Op, x: Any, y: Any, attrs: Attrs) -> Any:
        """The quick case of an elementwise op with a `derivative`."""
        inputs = (x, y)[: len(op.inputs)]
        rules, are_formulas = rules_of(op)
        traced = [(rule, value) for rule, value in zip(rules, inputs, strict=True) if type(value) is ForwardTracer]
        if not are_formulas or not all([rule and rule.jvp for rule, _ in traced]):  # noqa: C419
            return self.apply(op, inputs, attrs, None, None)
        values = [value.value if type(value) is ForwardTracer else value for value in inputs]
        result = op.function(*values, **attrs)
        terms = [rule.jvp(tracer.tangent, *values, result, **attrs) for rule, tracer in traced]
        return ForwardTracer(self, result, _total(terms, result))


def _total(terms: list[Any], like: Any) -> Any:
    return broadcast_like(functools.reduce(add_cotangents, terms), like)


def _push_forward(call: Call, tangents: dict[int, Any]) -> list[Any]:
    op, inputs, attrs, _ = call
    is_one_value_each = not op.takes_lists and len(flatten(inputs)) == len(inputs)
    if "linear" in op.traits and is_one_value_each and not op.bindings.gradient:
        varied = (op.function(*inputs[:place], t, *inputs[place + 1 :], **attrs) for place, t in tangents.items())
        terms = [flatten(op.split(result)) for result in varied]
        return [functools.reduce(add_cotangents, each) for each in zip(*terms, strict=True)]
    rules, owner = rules_of(call.op).by_input, owners(call.inputs)
    formulas = [rule.jvp for place in tangents if isinstance(rule := rules[owner[place]], Rule) and rule.jvp]
    if len(formulas) == len(tangents):
        pairs = zip(formulas, tangents.values(), strict=True)
        terms = [jvp(tangent, *call.inputs, *call.outputs, **call.attrs) for jvp, tangent in pairs]
        return [_total(terms, call.outputs[0])]

    outputs = flatten(call.outputs)
    places = [place for place, output in enumerate(outputs) if is_differentiable(output.dtype)]
    return transposed(
        lambda cotangents: call.pull_back(cotangents, list(tangents)), outputs, places, list(tangents.values())
    )


def transposed(pullback: Pullback, outputs: list[Any], places: list[int], tangents: list[Any]) -> list[Any]:
    """The outputs' tangents. A pullback is linear, so its own pullback, at any point, is the push-forward."""
    places = [place for place in places if outputs[place].dtype != RESOURCE]

    def spread(values: Sequence[Any]) -> list[Any]:
        given = dict(zip(places, values, strict=True))
        return [given.get(place) for place in range(len(outputs))]

    point = [raw.ZerosLike(outputs[p]) if outputs[p].dtype == VARIANT else raw.OnesLike(outputs[p]) for p in places]
    return spread(pull_back_through(lambda *cotangents: pullback(spread(cotangents)), point, tangents))
