"""Checking an op's derivatives on its samples."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from opwright.autodiff.gradient_checks import check_gradients
from opwright.autodiff.op_rules import rules_of
from opwright.autodiff.transforms import vjp
from opwright.core.dtypes import RESOURCE
from opwright.core.errors import GradientMismatchError, MissingGradientError, OpError
from opwright.core.op import REQUIRED, Op, Rule
from opwright.core.tracers import flatten
from opwright.testing.calls import Call, UnpackedCall, is_array, is_continuous
from opwright.testing.comparing import are_finite, precision_of
from opwright.testing.compiled import check_compiled_gradient, find_back_ends
from opwright.testing.handles import unpack_handles
from opwright.testing.reports import Mismatch, Report, Status, describe_error
from opwright.testing.sampling import Sample

_COARSEST_PRECISION = float(np.finfo(np.float32).eps)
# How far, relative to its values, a failing call is moved to tell a kink or a pole from a wrong rule.
_NUDGES = (0.002, 0.01, 0.03)
_NUDGES_IN_FLOAT32 = (0.02, 0.03, 0.05, 0.05, 0.08, 0.08, 0.1, 0.1)
_MOST_COMPILED = 4
_REPEATS = 24
"""Enough repeats that an unseeded draw with few outcomes is not mistaken for a seeded one."""


def stubs_of(op: Op) -> list[str]:
    if op.tracing or op.gradient is None or op.bindings.gradient is not None:
        return []
    return [a.name for a, rule in zip(op.inputs, op.gradient(), strict=True) if isinstance(rule, Rule) and rule.stub]


def check_derivatives(report: Report, samples: Sequence[Sample], random: np.random.Generator) -> None:
    op = report.op
    if op.gradient is None and op.tracing is None:
        return
    rules = zip(op.inputs, rules_of(op).by_input, strict=True)
    has_rules = op.tracing or any(rule is not None and argument.name not in report.stubs for argument, rule in rules)
    samples = list(map(_on_arrays, samples))
    usable = [s for s in samples if _find_places_with_rules(s.call, report) and any(map(is_continuous, s.outputs))]
    if op.is_stateful:
        usable = list(filter(_is_repeatable, usable))
    if not usable:
        if has_rules and samples:
            why = (
                "the op is stateful, and no sample is seeded"
                if op.is_stateful
                else "no sample has both real or complex inputs and results"
            )
            report.gap(f"derivatives: {why}")
        return
    for sample in usable:
        with report.checking("gradient", sample.call):
            if places := _find_places_with_rules(sample.call, report):
                _check_rules_run(sample.call, places, report)
    usable = [sample for sample in usable if _find_places_with_rules(sample.call, report)]
    to_compile = [sample for sample in usable if sample.is_thorough and sample.is_finite][:_MOST_COMPILED]
    for sample in to_compile:
        with report.checking("jit of gradient", sample.call):
            places = _find_places_with_rules(sample.call, report)
            for backend in find_back_ends() if sample is to_compile[0] else find_back_ends()[:1]:
                check_compiled_gradient(sample.call, places, backend)
    if "surrogate_gradient" in op.traits:
        return
    for is_complex in (False, True):
        group = [s for s in usable if s.is_complex == is_complex]
        finite = [sample for sample in group if sample.is_finite and are_finite(sample.call.values)]
        best = min((precision_of(sample.values) for sample in finite), default=1.0)
        chosen = [sample for sample in finite if precision_of(sample.values) == best <= _COARSEST_PRECISION]
        chosen = [sample for sample in chosen if sample.is_thorough] or chosen
        checked = False
        for sample in chosen:
            if not report.has_failed("gradient"):
                with report.checking("gradient", sample.call):
                    checked |= _check_numerically(sample, report, random)
        if group and not checked and not report.has_failed("gradient"):
            kind = "complex" if is_complex else "real"
            why = "no sample of float32 or better is inside the op's domain; give `samples` a `range`"
            report.gap(f"{kind} derivatives: {why}", Status.UNCHECKED)


def _on_arrays(sample: Sample) -> Sample:
    if all(map(is_array, sample.values)):
        return sample
    call = sample.call
    unpacked = UnpackedCall(call.op, call.inputs, call.attrs, unpack_handles(call.values), sample.outputs)
    return sample._replace(call=unpacked, outputs=unpack_handles(sample.outputs))


def _find_places_with_rules(call: Call, report: Report) -> list[int]:
    """Return the places of the inputs that have a gradient rule, even if the rule is `none`."""
    pairs = enumerate(zip(call.owners, call.values, strict=True))
    return [p for p, (owner, value) in pairs if is_continuous(value) and owner.name not in report.stubs]


def _is_repeatable(sample: Sample) -> bool:
    """Whether a stateful op acts as a function of its arrays here, as one that is seeded or only logs them does."""
    if not all(map(is_array, sample.values)):
        return False
    return all(all(map(np.array_equal, sample.call.copy().run(), sample.outputs)) for _ in range(_REPEATS))


def _check_rules_run(call: Call, places: list[int], report: Report) -> None:
    """In every dtype, however coarse, the rules give cotangents of the inputs' shapes and dtypes.

    This also finds the stubs that a record does not show: inputs that a gradient function leaves out, or that a
    decomposition hands to another op's stub.
    """
    point = [call.values[place].copy() for place in places]
    try:
        outputs, pullback = vjp(call.copy().differentiable_function_of(places), *point)
        pullback([np.ones_like(output) for output in outputs])
    except MissingGradientError:
        if len(places) > 1:
            for place in places:
                _check_rules_run(call, [place], report)
        elif (name := call.owners[places[0]].name) not in report.stubs:
            report.stubs.append(name)
    except Exception as error:
        code = call.script_for_transform("out, pullback = ow.vjp({function}, {values})\npullback(out)", places, point)
        raise Mismatch(describe_error(error), code) from error


def _check_numerically(sample: Sample, report: Report, random: np.random.Generator) -> bool:
    """Compare with finite differences. Returns whether that could be done at or near this sample."""
    call, seed = sample.call, int(random.integers(1000))
    places = [place for place in _find_places_with_rules(call, report) if not _is_discrete(call, place, random)]
    if not places:
        return True

    def error_at(point: Call) -> Exception | None:
        try:
            _compare(point, places, seed, report)
        except (GradientMismatchError, OpError, ValueError) as error:
            return error
        return None

    error = error_at(call)
    if error is None:
        return True
    # A wrong rule is wrong nearby too. A kink, a tie or the edge of the domain is left behind by a small move.
    is_wrong_nearby = False
    for size in _NUDGES if precision_of(sample.values) < _COARSEST_PRECISION else _NUDGES_IN_FLOAT32:
        nudged = call.with_replaced(places, [_nudge(call.values[place], size, random) for place in places])
        if _is_valid(nudged):
            if error_at(nudged) is None:
                return True
            is_wrong_nearby = True
    if not is_wrong_nearby:
        return False
    names = ", ".join(f"input {index} is `{call.owners[place].keyword}`" for index, place in enumerate(places))
    template = f"ow.check_gradients({{function}}, {{values}}, seed={seed})"
    code = call.script_for_transform(template, places, call.values_at(places))
    advice = _advise_on_drawn_attrs(sample, lambda other: error_at(other) is None)
    raise Mismatch(f"{describe_error(error)} ({names}){advice}", code)


def _advise_on_drawn_attrs(sample: Sample, passes: Callable[[Call], bool]) -> str:
    """How to pin the numeric attrs that were drawn, if the gradient is right at their defaults.

    An iterative op's gradient usually holds only once it has converged, which it has not at `max_iter=1`.
    """
    call, cases = sample.call, sample.call.op.samples()
    if callable(cases):
        return ""
    drawn = [
        attr
        for attr in call.op.parameters
        if attr.type in ("int", "float")
        and attr.default not in (REQUIRED, None, call.attrs[attr.keyword])
        and not (cases and all(attr.keyword in case for case in cases))
    ]
    for attrs in [*([attr] for attr in drawn), *[drawn] * (len(drawn) > 1)]:
        pinned = dataclasses.replace(call, attrs=call.attrs | {attr.keyword: attr.default for attr in attrs})
        if _is_valid(pinned) and passes(pinned):
            values = ", ".join(f"{attr.name}={call.attrs[attr.keyword]}" for attr in attrs)
            pins = ", ".join(f"{attr.name}: {attr.default}" for attr in attrs)
            return (
                f". It fails at the drawn {values}, but passes at the default. If the gradient is not meant to hold "
                f"there, pin the value in every case of `samples`, as in `samples: [{{{pins}}}]`"
            )
    return ""


def _compare(call: Call, places: list[int], seed: int, report: Report) -> None:
    """Check both modes to second order, or as much of that as other ops' stubs leave possible."""
    function, values = call.copy().differentiable_function_of(places), call.values_at(places)
    has_variables = any(value.dtype == RESOURCE for value in flatten(call.inputs))  # which have no tangents
    try:
        check_gradients(function, *values, modes=["reverse"] if has_variables else ["reverse", "forward"], seed=seed)
    except MissingGradientError as error:
        check_gradients(function, *values, order=1, modes=["reverse"], seed=seed)
        with contextlib.suppress(MissingGradientError):  # Forward mode needs the gradients of the rule's own ops.
            if not has_variables:
                check_gradients(function, *values, order=1, modes=["forward"], seed=seed)
        if len(places) == 1:
            report.gap(f"second derivatives for `{call.owners[places[0]].name}`: {str(error).partition('. ')[0]}")
        for place in places if len(places) > 1 else ():
            _compare(call, [place], seed, report)


def _is_discrete(call: Call, place: int, random: np.random.Generator) -> bool:
    """Whether an input with `gradient: none` has no valid value nearby, like a count that is stored in a float."""
    op, value = call.op, call.values[place]
    if op.tracing or rules_of(op).by_input[op.inputs.index(call.owners[place])] is not None:
        return False
    moves = (_nudge(value, _NUDGES[0], random), *(np.asarray(value + step, value.dtype) for step in (1e-4, -1e-4)))
    return not any(_is_valid(call.with_replaced([place], [moved])) for moved in moves)


def _nudge(value: Any, size: float, random: np.random.Generator) -> Any:
    def noise() -> Any:
        return random.uniform(0.3, 1, value.shape) * random.choice([-1, 1], value.shape)

    scale = size * (np.abs(value) + (np.abs(value).max(initial=0) / 10 or 1))
    return np.asarray(value + scale * (noise() + 1j * noise() if value.dtype.kind == "c" else noise()), value.dtype)


def _is_valid(call: Call) -> bool:
    try:
        return are_finite(filter(is_array, call.copy().run()))
    except OpError:
        return False
