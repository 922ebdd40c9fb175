"""Checking an op under PyTorch or JAX: against its NumPy function, and by the framework's own judges."""

from __future__ import annotations

import importlib
import importlib.util
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from opwright.autodiff.gradient_checks import check_gradients
from opwright.autodiff.transforms import vjp
from opwright.core.errors import GradientMismatchError, MissingGradientError, OpError
from opwright.core.inference import Spec
from opwright.core.op import Op
from opwright.core.tracers import flatten, unflatten
from opwright.dispatch.targets import ARRAY_CLASSES, forwarders, has_target
from opwright.frameworks.computations import make_op_call
from opwright.system.lazy_imports import LazyModule
from opwright.testing.calls import Call, is_array, is_continuous
from opwright.testing.comparing import are_finite, require_same
from opwright.testing.reports import Report
from opwright.testing.sampling import Sample

_JUDGES: dict[str, Any] = {
    "torch": LazyModule("opwright.testing.torch_judge"),
    "jax": LazyModule("opwright.testing.jax_judge"),
}
_SHARED_DTYPES = frozenset(map(np.dtype, "?bhiqBefdFD"))
_MOST_CALLS = 4
"""Each new set of dtypes and shapes is traced or compiled, which takes far longer than a NumPy call."""


def list_targets(package: str) -> list[str]:
    return [target for target in ARRAY_CLASSES if has_target(package, target)]


def is_installed(target: str) -> bool:
    return importlib.util.find_spec(target) is not None


def check_target(report: Report, target: str, samples: Sequence[Sample], random: np.random.Generator) -> None:
    op, judge = report.op, _JUDGES[target]
    if not is_installed(target):
        report.gap(f"the {target} target: {target} is not installed")
        return
    importlib.import_module(f"{op.package}.{target}")
    if (op, target) not in forwarders:  # The target leaves it out.
        return
    usable = [sample for sample in samples if _suits_frameworks(sample)]
    for index, sample in enumerate(_choose_variety(usable)):
        call, places = sample.call, sample.call.dynamic_places
        with report.checking(target, call):
            function, arrays = _make_function(call, target, places), call.values_at(places)
            expected = flatten(_drop_saved(op, call.run_by_output()))
            require_same(judge.call(function, arrays), expected, (target, "NumPy"), call.values)
            if index == 0:
                inputs = [Spec(v.dtype) if place in places else v for place, v in enumerate(call.values)]
                judge.check_operator(function, arrays, make_op_call(op, unflatten(inputs, call.inputs), call.attrs))
    for is_complex in (False, True):
        group = [s for s in usable if s.is_complex == is_complex]
        for sample in _choose_for_derivatives(group, report.stubs):
            with report.checking(f"{target} gradient", sample.call):
                _check_derivatives(sample.call, target, report.stubs, random)


def _suits_frameworks(sample: Sample) -> bool:
    return sample.is_finite and all(is_array(value) and value.dtype in _SHARED_DTYPES for value in sample.values)


def _choose_variety(samples: Sequence[Sample]) -> list[Sample]:
    """Choose a few samples: first one for each combination of kinds of dtype, and then other thorough ones."""
    by_kinds: dict[tuple[str, ...], Sample] = {}
    for sample in samples:
        by_kinds.setdefault(tuple(value.dtype.kind for value in sample.call.values), sample)
    others = [sample for sample in samples if sample.is_thorough and all(sample is not s for s in by_kinds.values())]
    return [*by_kinds.values(), *others][:_MOST_CALLS]


def _list_differentiable_places(call: Call, stubs: Sequence[str]) -> list[int]:
    return [p for p in call.dynamic_places if is_continuous(call.values[p]) and call.owners[p].name not in stubs]


def _choose_for_derivatives(samples: Sequence[Sample], stubs: Sequence[str]) -> list[Sample]:
    """The most precise sample that has a derivative, if any does."""

    def has_derivative(sample: Sample) -> bool:
        values = sample.call.values_at(_list_differentiable_places(sample.call, stubs))
        return bool(values) and are_finite(values) and any(map(is_continuous, sample.outputs))

    def rate(sample: Sample) -> tuple[bool, bool]:
        return _is_double(sample.values), all(value.size for value in sample.call.values)

    return sorted(filter(has_derivative, samples), key=rate, reverse=True)[:1]


def _is_double(values: Sequence[Any]) -> bool:
    return all(value.dtype.char in "dD" for value in values if is_continuous(value))


def _drop_saved(op: Op, outputs: Sequence[Any]) -> list[Any]:
    return [value for value, output in zip(outputs, op.outputs, strict=True) if not output.saved]


def _make_function(call: Call, target: str, places: Sequence[int]) -> Callable[..., list[Any]]:
    """The generated function of the target, as a function of the inputs at `places` that returns a flat list."""
    op = call.op
    function = getattr(importlib.import_module(f"{op.package}.{target}.{op.category}_ops"), op.public_function.__name__)
    count = sum(not output.saved for output in op.outputs)

    def call_target(*arrays: Any) -> list[Any]:
        inputs = call.with_replaced(places, arrays).inputs
        result = function(**{a.keyword: value for a, value in zip(op.inputs, inputs, strict=True)}, **call.attrs)
        return flatten(result if count > 1 else [result])

    return call_target


def _check_derivatives(call: Call, target: str, stubs: Sequence[str], random: np.random.Generator) -> None:
    op, judge, places = call.op, _JUDGES[target], _list_differentiable_places(call, stubs)
    values, whole = call.values_at(places), _make_function(call, target, places)
    by_output = zip(call.run_by_output(), op.outputs, strict=True)
    flags = [is_continuous(v) and not o.constant for each, o in by_output if not o.saved for v in flatten([each])]
    if not any(flags):
        return
    plain = call.differentiable_function_of(places)

    def function(*arrays: Any) -> list[Any]:
        return [value for value, is_differentiable in zip(whole(*arrays), flags, strict=True) if is_differentiable]

    try:
        outputs, pullback = vjp(plain, *values)
        seeds = [np.asarray(random.uniform(0.5, 1, output.shape), output.dtype) for output in outputs]
        seeds = [seed * (1 - 0.5j) if seed.dtype.kind == "c" else seed for seed in seeds]
        expected = pullback(seeds)
    except MissingGradientError:
        return  # The checks on NumPy report it.
    if are_finite(expected):
        require_same(judge.pull_back(function, values, seeds), expected, (target, "NumPy"), [*call.values, *outputs])
    is_judged = _is_double([*call.values, *outputs]) and all(value.size for value in (*values, *outputs))
    if is_judged and "surrogate_gradient" not in op.traits and (order := _find_smooth_order(plain, values)):
        judge.check_derivatives(function, values, order)


def _find_smooth_order(function: Callable[..., Any], values: Sequence[Any]) -> int:
    """How many derivatives the op has at this point. Finite differences say nothing at a kink or a domain's edge."""
    for order in (2, 1):
        try:
            check_gradients(function, *values, order=order)
        except (GradientMismatchError, OpError, ValueError):
            continue
        return order
    return 0
