"""Proving that a gradient rule which a user wrote is linear in its cotangent, as forward mode needs to transpose it.

The rule runs once on cotangents of zero, and each op that it applies to them is judged by its definition. An op whose
own gradient does not depend on them is affine in them. A chain of affine ops that maps zero to zero is linear.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any, NoReturn

import numpy as np

from opwright.autodiff.op_rules import Call, Pullback, guard_rules, output_declarations, rules_of, spread_rules
from opwright.autodiff.reverse import pull_back_call
from opwright.autodiff.value_tracers import ValueTrace, ValueTracer, apply_decomposition
from opwright.core.dtypes import RESOURCE, is_differentiable, is_inexact
from opwright.core.errors import OpValueError
from opwright.core.op import Attrs, ByDecomposition, Inputs, Op
from opwright.core.tracers import Tracer, flatten, unflatten
from opwright.rules.formulas import zero_cotangent
from opwright.rules.sparse_cotangents import densify
from opwright.system.interrupts import in_own_context
from opwright_ops import raw


def require_linear_rules() -> AbstractContextManager[None]:
    """Inside, each rule that a user wrote must be linear, however deep in loops or checkpoints it is."""
    return guard_rules(_apply_if_linear)


@in_own_context
def _apply_if_linear(rule: Pullback, cotangents: Sequence[Any], name: str) -> list[Any]:
    def dense_rule(given: Sequence[Any]) -> list[Any]:
        return list(map(densify, rule(given)))

    with guard_rules(None):
        with LinearityProof(name) as proof, np.errstate(all="ignore"):
            zeros = [None if cotangent is None else zero_cotangent(cotangent) for cotangent in cotangents]
            at_zero = dense_rule([proof.mark(z) if z is not None and is_differentiable(z.dtype) else z for z in zeros])
        for result in at_zero:
            if proof.owns(result) and result.fault:
                raise OpValueError(proof.describe(result.fault))
        return [_check_offset(*pair, cotangents, proof) for pair in zip(dense_rule(cotangents), at_zero, strict=True)]


def _check_offset(result: Any, at_zero: Any, cotangents: Sequence[Any], proof: LinearityProof) -> Any:
    """Return `result`, tied to a check that its rule gives zero for zero. A graph makes the check when it runs."""
    if result is None or at_zero is None or not is_inexact(at_zero.dtype):
        return result
    offset = raw.StopGradient(proof.unwrap(at_zero))
    offset = raw.SelectV2(raw.Equal(offset, offset), offset, 0)  # An infinite slope turns zero into NaN.
    message = proof.describe("it is not zero for a cotangent of zero")
    if proof.owns(at_zero):
        return raw.CheckAgreement(result, raw.ZerosLike(offset), offset, message)
    never = raw.CheckAgreement(False, raw.ZerosLike(offset), offset, message)
    seeds = [cotangent for cotangent in cotangents if isinstance(cotangent, Tracer) and is_inexact(cotangent.dtype)]
    if not isinstance(never, Tracer) or not seeds:
        return result
    # A graph drops a check that no tangent depends on, so the result is tied to a cotangent without being changed.
    return raw.SelectV2(never, raw.Cast(raw.Sum(raw.Reshape(seeds[0], [-1]), 0), result.dtype), result)


class DependentTracer(ValueTracer):
    """A value that depends on the cotangent. `fault` says why it may not be affine in it, or else is empty."""

    __slots__ = ("fault",)
    owner: LinearityProof

    def __init__(self, trace: LinearityProof, value: Any, fault: str) -> None:
        self.owner, self.value, self.dtype, self.fault = trace, value, value.dtype, fault

    def __bool__(self) -> NoReturn:
        raise OpValueError(self.owner.describe("it branches on the cotangent"))


class LinearityProof(ValueTrace):
    """Follows what depends on a rule's cotangents. A fault matters only if it reaches what the rule returns.

    Args:
        name: What an error calls the rule.
        judges: Whether to look for faults, or only for dependence.
    """

    def __init__(self, name: str, judges: bool = True) -> None:
        super().__init__()
        self.name, self.judges = name, judges

    def mark(self, value: Any, fault: str = "") -> DependentTracer:
        return DependentTracer(self, value, fault)

    def describe(self, fault: str) -> str:
        return (
            f"forward mode needs a gradient rule that is linear in its cotangent and written in ops, but {self.name} "
            f"is not known to be: {fault}. Use grad or vjp"
        )

    def apply(self, op: Op, inputs: Inputs, attrs: Attrs, name: str | None, device: str | None) -> Any:
        given = flatten(inputs)
        places = [place for place, value in enumerate(given) if self.owns(value)]
        if op.is_stateful and any(value.dtype == RESOURCE for value in given):
            raise OpValueError(self.describe(f"it passes the cotangent to {op.name}"))
        if self.judges and _is_judged_by_decomposition(op):
            return apply_decomposition(op, inputs, attrs, name)
        values = unflatten(map(self.unwrap, given), inputs)
        result = op.function(*values, **attrs, name=name, device=device)
        if "shape_only" in op.traits:
            return result
        call = Call(op, values, attrs, op.split(result))
        fault = next((given[place].fault for place in places if given[place].fault), "")
        if self.judges and not fault and not self._is_affine(call, places):
            fault = f"it applies {op.name} to the cotangent"
        marked = []
        for output, declared in zip(flatten(call.outputs), output_declarations(op, call.outputs), strict=True):
            is_unknown = self.judges and not fault and (declared.saved or declared.constant)
            marked.append(self.mark(output, f"it uses `{declared.name}` of {op.name}" if is_unknown else fault))
        return op.join(unflatten(marked, call.outputs))

    def _is_affine(self, call: Call, places: list[int]) -> bool:
        """Whether the op's results are affine in the inputs at these places, taken together."""
        op, outputs, rules = call.op, flatten(call.outputs), spread_rules(call.op, call.inputs)
        if {"discontinuous", "surrogate_gradient"} & set(op.traits):
            return False
        are_auxiliary = [output.saved or output.constant for output in output_declarations(op, call.outputs)]
        pairs = list(zip(outputs, are_auxiliary, strict=True))
        if any(rules[place] is None for place in places):
            return False
        if not all(is_auxiliary or is_differentiable(output.dtype) for output, is_auxiliary in pairs):
            return False
        if "linear" in op.traits and len(places) == 1:
            return True
        with LinearityProof(self.name, judges=False) as dependence:
            marked = (dependence.mark(v) if place in places else v for place, v in enumerate(flatten(call.inputs)))
            results = unflatten(map(dependence.mark, outputs), call.outputs)
            traced = Call(op, unflatten(marked, call.inputs), call.attrs, results)
            zeros = [None if is_auxiliary else zero_cotangent(output) for output, is_auxiliary in pairs]
            slopes = list(map(densify, pull_back_call(traced, zeros, places)))
        return not any(slope is None or dependence.owns(slope) for slope in slopes)


def _is_judged_by_decomposition(op: Op) -> bool:
    """Whether the op's decomposition says more about its results than its gradient does."""
    rules = rules_of(op).by_input
    is_derived = any(isinstance(rule, ByDecomposition) for rule in rules)
    return op.decomposition is not None and (is_derived or "surrogate_gradient" in op.traits)
