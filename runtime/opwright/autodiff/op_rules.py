"""One op's derivative, from whichever kind of rule its definition gives."""

from __future__ import annotations

import contextvars
import functools
import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from opwright.arrays.boundaries import call_on_arrays
from opwright.core import shapes
from opwright.core.dtypes import RESOURCE, is_differentiable, name_of
from opwright.core.errors import MissingGradientError, OpTypeError, OpValueError
from opwright.core.op import Argument, Attrs, ByDecomposition, Gradient, HandWritten, Inputs, Op, Rule
from opwright.core.signature import all_attrs
from opwright.core.tracers import flatten, unflatten
from opwright.dispatch.registration import identifier
from opwright.rules.formulas import Cotangents, Usage, instantiate_zeros
from opwright.system.interrupts import TemporaryChange

Pullback: TypeAlias = Callable[[Sequence[Any]], list[Any]]
"""From the cotangents of some results to those of some inputs. On both sides `None` is zero."""

Differentiate: TypeAlias = Callable[[Callable[..., Sequence[Any]], Sequence[Any], Sequence[Any]], list[Any]]
"""Reverse mode: from a function, its arguments and its results' cotangents to the arguments' cotangents."""

RuleGuard: TypeAlias = Callable[[Pullback, Sequence[Any], str], list[Any]]
"""Takes the place of `apply_rule`, to check the rule first."""

rule_guard = contextvars.ContextVar[RuleGuard | None]("rule_guard", default=None)


def guard_rules(guard: RuleGuard | None) -> TemporaryChange:
    earlier = rule_guard.get()
    return TemporaryChange(lambda: rule_guard.set(guard), lambda: rule_guard.set(earlier))


def apply_rule(rule: Pullback, cotangents: Sequence[Any], name: str) -> list[Any]:
    """Run a gradient rule that nothing has verified. `name` is what an error calls it."""
    guard = rule_guard.get()
    return guard(rule, cotangents, name) if guard else rule(cotangents)


_trusted_packages: set[str] = set()


def trust_gradient_rules(package: str) -> None:
    """Let forward mode transpose the gradient rules in a library's definitions without proving them linear first.

    The proof runs each rule once more on every call, and refuses some rules that are linear. Skip it for a library
    that passes `opwright verify`, which compares forward mode with finite differences. The standard library is
    trusted in this way. A rule given to `register_gradient` is still proved.

    Args:
        package: The library's import name, such as `"my_ops"`.
    """
    if not isinstance(package, str):
        raise OpTypeError(f'expected the import name of a library, such as "my_ops", got {package!r}')
    _trusted_packages.add(package)


trust_gradient_rules("opwright_ops")


def has_unverified_rules(op: Op) -> bool:
    """Whether forward mode must prove its rules linear. The ops of a decomposition answer for themselves."""
    is_trusted = op.package in _trusted_packages and op.bindings.gradient is None
    return not is_trusted and any(isinstance(rule, (Rule, HandWritten)) for rule in rules_of(op).by_input)


def has_trait(op: Any, trait: str) -> bool:
    """Whether a trait holds of the derivative of an op, or of a tape's step. A registered gradient need not obey it."""
    return type(op) is Op and trait in op.traits and op.bindings.gradient is None


class Rules(NamedTuple):
    by_input: tuple[Any, ...]
    are_formulas: bool
    """Whether the op has no lists, and a formula or nothing for each input: the common, quick case."""
    is_flat: bool
    """Whether each input is one value, so that its index is also its place among the flattened inputs."""


def rules_of(op: Op) -> Rules:
    rules: Rules | None = op.bindings.rules
    if rules is None:
        by_input = _get_declared_rules(op) if op.bindings.gradient is None else (op.bindings.gradient,) * len(op.inputs)
        is_plain = not op.has_auxiliary_outputs and not any(a.length or a.optional for a in (*op.inputs, *op.outputs))
        are_formulas = all(rule is None or (isinstance(rule, Rule) and not rule.joint) for rule in by_input)
        rules = Rules(by_input, is_plain and are_formulas, not any(a.length or a.optional for a in op.inputs))
        op.bindings.rules = rules
    return rules


def _get_declared_rules(op: Op) -> Gradient:
    return op.gradient() if op.gradient else (None,) * len(op.inputs)


def input_indices(inputs: Sequence[Any]) -> list[int]:
    """For each value in `flatten(inputs)`, the index of its input."""
    indices: list[int] = []
    for index, value in enumerate(inputs):
        indices += [index] * (len(value) if type(value) is list else value is not None)
    return indices


def pair_inputs(op: Op, inputs: Inputs) -> list[tuple[Argument, Any]]:
    """Each value in `flatten(inputs)`, after the input that it belongs to."""
    return [(argument, item) for argument, value in zip(op.inputs, inputs, strict=True) for item in flatten([value])]


def spread_rules(op: Op, inputs: Inputs) -> Sequence[Any]:
    """For each value in `flatten(inputs)`, its rule."""
    by_input, _, is_flat = rules_of(op)
    return by_input if is_flat else [by_input[index] for index in input_indices(inputs)]


def output_declarations(op: Op, outputs: Sequence[Any]) -> list[Argument]:
    """For each value in `flatten(outputs)`, the output that it belongs to."""
    return [op.outputs[index] for index in input_indices(tuple(outputs))]


def find_differentiable_outputs(op: Op, outputs: Sequence[Any]) -> list[int]:
    """The places in `flatten(outputs)` of the values that have a derivative."""
    places = [place for place, value in enumerate(flatten(outputs)) if is_differentiable(value.dtype)]
    if not op.has_auxiliary_outputs:
        return places
    declared = output_declarations(op, outputs)
    return [place for place in places if not declared[place].constant]


class Call(NamedTuple):
    """An op call that has been made."""

    op: Op
    inputs: Inputs
    attrs: Attrs
    outputs: tuple[Any, ...]

    def apply_rules(
        self, cotangents: Sequence[Any], wanted: Sequence[int], usage: Usage | None, differentiate: Differentiate
    ) -> list[Any]:
        """The cotangents at the `wanted` places of the flattened inputs, from those of the flattened outputs.

        On both sides `None` is zero. `differentiate` serves the inputs whose rule is the op's decomposition.
        """
        op, inputs, attrs, outputs = self
        if op.has_auxiliary_outputs:
            declared = output_declarations(op, outputs)
            cotangents = [None if o.constant else c for o, c in zip(declared, cotangents, strict=True)]
            if all(cotangent is None for cotangent in cotangents):
                return [None] * len(wanted)
            # Only a higher derivative gives a saved output a cotangent, which a rule must not drop.
            for place, output in enumerate(declared):
                if output.saved and cotangents[place] is not None and (error := self.find_missing_slope(place, wanted)):
                    raise error
        remaining = iter(cotangents)
        by_output = [[next(remaining) for _ in o] if type(o) is list else next(remaining) for o in outputs]
        if len(outputs) == 1:
            grad = instantiate_zeros(by_output[0], outputs[0])
        else:
            grad = Cotangents(op, outputs, by_output, usage)
        owner, rules = input_indices(inputs), _get_declared_rules(op)
        needed = {owner[place] for place in wanted}
        # A registered function comes first, and what it leaves out falls to the definition.
        found = self._apply_function_rule(op.bindings.gradient, grad, needed) if op.bindings.gradient else {}
        for index in sorted(needed):
            if index in found or (rule := rules[index]) is None:
                continue
            if isinstance(rule, Rule):
                result = rule.vjp(grad, *inputs, *outputs, **attrs)
                found = (self._split_joint_result(rule, result) if rule.joint else {index: result}) | found
            elif isinstance(rule, ByDecomposition):
                places = [p for p in wanted if owner[p] not in found and isinstance(rules[owner[p]], ByDecomposition)]
                found |= self._differentiate_decomposition(cotangents, places, differentiate)
            else:
                found = self._apply_function_rule(rule, grad, needed - found.keys()) | found
            if index not in found:
                raise MissingGradientError(
                    f"the gradient function of {op.name} ({op.location}) returned nothing for `{op.inputs[index].name}`"
                )
        return [self._pick_and_check(found.get(owner[p]), owner[p], p - owner.index(owner[p])) for p in wanted]

    def find_missing_slope(self, place: int, wanted: Iterable[int]) -> MissingGradientError | None:
        """An error, if the output at `place` is saved and the rule of a `wanted` input leaves its derivative out."""
        op, owner, index = self.op, input_indices(self.inputs), input_indices(self.outputs)[place]
        for input_place in wanted if op.outputs[index].saved else ():
            rule = rules_of(op).by_input[owner[input_place]]
            if isinstance(rule, HandWritten) or (isinstance(rule, Rule) and index not in rule.covers):
                output, name = op.outputs[index].name, op.inputs[owner[input_place]].name
                return MissingGradientError(
                    f"this derivative of {op.name} needs the slope of its saved output `{output}` by `{name}`. "
                    f"Add a term in `grad.{output}` to the gradient formula for `{name}` ({op.location}), or have "
                    f"the rules compute `{output}` from the inputs and the other outputs"
                )
        return None

    def _split_joint_result(self, rule: Rule, results: Any) -> dict[int, Any]:
        if not isinstance(results, (tuple, list)) or len(results) != len(rule.joint):
            names = ", ".join(self.op.inputs[index].name for index in rule.joint)
            raise OpTypeError(
                f"the gradient of {self.op.name} ({self.op.location}) must be a tuple with one item for each of {names}"
            )
        return dict(zip(rule.joint, results, strict=True))

    def _pick_and_check(self, cotangent: Any, index: int, item: int) -> Any:
        primal = self.inputs[index]
        if cotangent is not None and type(primal) is list:
            if len(cotangent) != len(primal):
                raise OpValueError(f"{_rule_name(self.op, index)} has {len(cotangent)} items for {len(primal)} inputs")
            cotangent, primal = cotangent[item], primal[item]
        if cotangent is not None:
            check_cotangent(self.op, index, cotangent, primal)
        return cotangent

    def _apply_function_rule(self, rule: HandWritten, grad: Any, needed: set[int]) -> dict[int, Any]:
        op, function = self.op, rule.load()
        named = {argument.name: value for argument, value in zip(op.inputs, self.inputs, strict=True)}
        parameters = _list_keywords(function)
        if parameters is None or any(attr.inferred and attr.name in parameters for attr in op.attrs):
            named |= all_attrs(op, self.inputs, self.attrs)
        named |= {attr.name: self.attrs[attr.keyword] for attr in op.parameters}
        for output, value in zip(op.outputs, self.outputs, strict=True):
            named[f"output_{output.name}" if output.name in named else output.name] = value
        available = {"grad_" if name == "grad" else identifier(name): value for name, value in named.items()}
        available.setdefault("needs", {op.inputs[index].name for index in needed})
        if unknown := sorted(set(parameters or ()) - available.keys()):
            raise OpTypeError(
                f"the gradient function of {op.name} takes `{unknown[0]}`; it may take {', '.join(available)}"
            )
        keywords = available if parameters is None else {name: available[name] for name in parameters}
        if len(op.outputs) > 1 and sum(not output.saved for output in op.outputs) == 1:
            grad = grad[0]
        result = call_on_arrays(function, grad, **keywords)
        indices = {name: index for index, a in enumerate(op.inputs) for name in (a.keyword, f"{a.name}_", a.name)}
        if not isinstance(result, Mapping) or not result.keys() <= indices.keys():
            names = ", ".join(argument.name for argument in op.inputs)
            raise OpTypeError(f"the gradient function of {op.name} must return a dict whose keys are among: {names}")
        return {indices[name]: cotangent for name, cotangent in result.items()}

    def _differentiate_decomposition(
        self, cotangents: Sequence[Any], places: list[int], differentiate: Differentiate
    ) -> dict[int, Any]:
        op, values, owner = self.op, flatten(self.inputs), input_indices(self.inputs)
        if op.is_stateful and "reads_state" not in op.traits:  # A trace would have decomposed it beforehand.
            raise MissingGradientError(
                f"{op.name} is stateful, so its decomposition cannot run again for its gradient; "
                f"give its definition ({op.location}) a gradient, or use opwright.grad"
            )

        def decomposed(*chosen: Any) -> list[Any]:
            assert op.decomposition is not None
            replaced = dict(enumerate(values)) | dict(zip(places, chosen, strict=True))
            return flatten(op.split(op.decomposition(*unflatten(replaced.values(), self.inputs), **self.attrs)))

        found = dict(zip(places, differentiate(decomposed, [values[p] for p in places], cotangents), strict=True))
        by_input = unflatten((found.get(place) for place in range(len(values))), self.inputs)
        return {owner[place]: by_input[owner[place]] for place in places}


@functools.cache
def _list_keywords(function: Callable[..., Any]) -> tuple[str, ...] | None:
    """The parameters after `grad`, or `None` if it takes any keyword."""
    parameters = list(inspect.signature(function).parameters.values())[1:]
    return None if any(p.kind is p.VAR_KEYWORD for p in parameters) else tuple(p.name for p in parameters)


def _rule_name(op: Op, index: int) -> str:
    return f"the gradient of {op.name} ({op.location}) for `{op.inputs[index].name}`"


def check_cotangent(op: Op, index: int, cotangent: Any, primal: Any) -> None:
    """Refuse what a wrong rule returned, before broadcasting can hide it."""
    if not hasattr(cotangent, "dtype"):
        raise OpTypeError(f"{_rule_name(op, index)} is a {type(cotangent).__name__}, not an array")
    if primal.dtype == RESOURCE:  # A variable's cotangent has the dtype and shape of its value, not of its handle.
        return
    if cotangent.dtype != primal.dtype:
        raise OpTypeError(
            f"{_rule_name(op, index)} is {name_of(cotangent.dtype)}, but the input is {name_of(primal.dtype)}"
        )
    if not shapes.compatible(cotangent.shape, primal.shape):
        raise OpValueError(
            f"{_rule_name(op, index)} has shape {cotangent.shape}, but the input has {primal.shape}; "
            "if the input is broadcast, wrap the formula in `unbroadcast(..., input)`"
        )
