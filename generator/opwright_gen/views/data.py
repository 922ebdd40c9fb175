"""An op as plain data that JSON can hold, for other tools to read."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

from opwright_gen.model import NO_DEFAULT, Argument, Attr, Formula, Op, Reference, TypedLiteral
from opwright_gen.views.prose import ProseView


def outline(op: Op) -> dict[str, Any]:
    return {
        "name": op.name,
        "function": op.python.name,
        "category": op.category,
        "summary": op.summary,
        "location": op.location,
        "hidden": op.python.hidden,
        "gradient_stubs": [argument.name for argument in op.gradient_stubs],
    }


def details(op: Op) -> dict[str, Any]:
    rules = {} if isinstance(op.gradient, Reference) else op.gradient
    gradient = {
        ", ".join(rule.joint_inputs) or name: rule.formula or "none"
        for name, rule in rules.items()
        if not rule.is_derivative
    }
    fields = {
        "description": op.description,
        "references": op.references,
        "signature": ProseView(op).signature,
        "inputs": [
            _argument(op, argument) | {"static": argument.static, "path": argument.path} for argument in op.inputs
        ],
        "outputs": [
            _argument(op, output) | {"saved": output.saved, "differentiable": output.differentiable}
            for output in op.outputs
        ],
        "attrs": [_attr(attr) for attr in op.attrs],
        "traits": op.traits,
        "requires": [requirement._asdict() for requirement in op.requires],
        "domain": [condition._asdict() for condition in op.domain],
        "kernel": op.kernel,
        "decomposition": op.decomposition,
        "shape": op.shape,
        "derivative": {name: rule.formula or "none" for name, rule in rules.items() if rule.is_derivative},
        "gradient": op.gradient if isinstance(op.gradient, Reference) else gradient,
        "batching": op.batching,
        "examples": [
            {"doctest": e.doctest} if e.doctest else {"args": e.arguments, "returns": e.returns} for e in op.examples
        ],
        "numpy": op.numpy,
        "tensorflow_name": op.tensorflow_name or op.name,
        "deprecated_names": op.python.deprecated_names,
    }
    return outline(op) | {key: _plain(value) for key, value in fields.items()}


def _declaration(item: Argument | Attr) -> dict[str, Any]:
    fields = {"name": item.name, "parameter": item.parameter, "type": item.type, "description": item.description}
    return fields if item.default is NO_DEFAULT else {**fields, "default": item.default}


def _argument(op: Op, argument: Argument) -> dict[str, Any]:
    return _declaration(argument) | {"length": argument.length, "dtypes": op.dtypes_of(argument)}


def _attr(attr: Attr) -> dict[str, Any]:
    return _declaration(attr) | {"allowed": attr.allowed, "minimum": attr.minimum, "inferred": attr.inferred}


def _plain(value: Any) -> Any:
    """JSON has no complex or non-finite numbers, so those become the text that Python reads back."""
    if isinstance(value, Formula):
        return value.text
    if isinstance(value, TypedLiteral):
        return _plain(value._asdict())
    if isinstance(value, (Reference, complex)) or (isinstance(value, float) and not math.isfinite(value)):
        return str(value)
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_plain(item) for item in value]
    return value.decode("latin-1") if isinstance(value, bytes) else value
