"""Proving that a gradient rule is linear in its cotangent when the rule contains a branch or a loop."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeAlias

from opwright.autodiff.linearity import LinearityProof
from opwright.graph.control_forms import LOOPS, Control
from opwright.graph.ir import Function
from opwright.graph.running import interpret
from opwright.graph.specs import without_value
from opwright.graph.tracing import TracedFunction

Faults: TypeAlias = list[str | None]
"""For each value, `None` if it does not depend on the cotangent, and otherwise its tracer's `fault`."""


def prove_call(proof: LinearityProof, call: Control) -> list[Any]:
    """Run the call, and mark the results that depend on the cotangent."""
    faults = _read_faults(proof, call.arguments)
    if call.family is LOOPS:
        condition, body = call.functions
        while (spread := _merge_faults([faults, _prove_function(proof, body, faults)])) != faults:
            faults = spread
        is_steered = _prove_function(proof, condition, faults) != [None]
    else:
        faults = _merge_faults([_prove_function(proof, branch, faults) for branch in call.functions])
        is_steered = proof.owns(call.selector)
    if is_steered:
        faults = ["it branches on the cotangent"] * len(faults)
    beneath = call._replace(selector=proof.unwrap(call.selector), arguments=list(map(proof.unwrap, call.arguments)))
    return _mark(proof, beneath.run(), faults)


def _prove_function(outer: LinearityProof, function: Function, faults: Faults) -> Faults:
    with TracedFunction("proof") as scratch:
        parameters = [scratch.parameter(without_value(tensor.spec)) for tensor in function.inputs]
        with LinearityProof(outer.name, outer.judges) as proof:
            return _read_faults(proof, interpret(function, _mark(proof, parameters, faults)))


def _mark(proof: LinearityProof, values: Sequence[Any], faults: Faults) -> list[Any]:
    return [value if fault is None else proof.mark(value, fault) for value, fault in zip(values, faults, strict=True)]


def _read_faults(proof: LinearityProof, values: Sequence[Any]) -> Faults:
    return [value.fault if proof.owns(value) else None for value in values]


def _merge_faults(alternatives: list[Faults]) -> Faults:
    """Return the worst case for each value: nonlinear (a message), then linear (empty), then constant (`None`)."""
    return [
        max((f for f in faults if f is not None), key=bool, default=None) for faults in zip(*alternatives, strict=True)
    ]
