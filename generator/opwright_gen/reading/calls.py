"""Reading the calls that a definition spells out: its examples and its samples."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from opwright_gen.diagnostics import Faults, fault
from opwright_gen.model import NO_DEFAULT, Argument, Attr, Example, Reference
from opwright_gen.reading import values
from opwright_gen.reading.fields import EXAMPLE_FIELDS, SAMPLE_FIELDS
from opwright_gen.reading.nodes import Mapping, Node, Sequence
from opwright_gen.reading.signature import Signature, checked_attr_value


def _parameters(node: Node, signature: Signature, faults: Faults) -> list[tuple[Argument | Attr, Node]]:
    """What each key of a call names, by its name in the definition or in Python."""
    parameters = signature.parameters
    known = {item.parameter: item for item in parameters} | {item.name: item for item in parameters}
    inferred = {attr.name for attr in signature.attrs if attr.inferred}.difference(known)
    for key in (key for key, _ in values.entries(node) if key.text in inferred):
        raise fault(key.position, f"`{key.text}` follows from the inputs; to fix a dtype, give an input a `dtype`")
    return [(known[key], value) for key, value in values.fields(node, known, faults, "input or attr").items()]


def _literal(parameter: Argument | Attr, node: Node) -> Any:
    if values.is_null(node) and parameter.default is None:
        return None
    if isinstance(parameter, Attr):
        return checked_attr_value(parameter, node)
    if parameter.length and not isinstance(node, Sequence):
        raise fault(node.position, f"`{parameter.name}` is a list of arrays")
    return values.array(node, parameter.type == "string")


def read_example(node: Node, signature: Signature, faults: Faults) -> Example:
    count = len(faults.found)
    fields = values.fields(node, EXAMPLE_FIELDS, faults)
    if "doctest" in fields:
        if len(fields) > 1 or ">>>" not in values.text(fields["doctest"]):
            raise fault(node.position, "a `doctest` stands alone, and holds lines that start with `>>>`")
        return Example(node.position, {}, {}, values.text(fields["doctest"]).strip())
    given = _parameters(fields["args"], signature, faults) if "args" in fields else []
    arguments = {parameter.name: _literal(parameter, value) for parameter, value in given}
    required = signature.parameters
    missing = [f"`{item.name}`" for item in required if item.default is NO_DEFAULT and item.name not in arguments]
    missing += ["`returns`"] * (bool(signature.outputs) and "returns" not in fields)
    if missing and len(faults.found) == count:
        raise fault(node.position, f"the example lacks {', '.join(missing)}")
    saved = {output.name for output in signature.outputs if output.saved}
    for key, _ in values.entries(fields["returns"]) if isinstance(fields.get("returns"), Mapping) else ():
        if key.text in saved - {"value", "dtype"}:
            raise fault(key.position, f"`{key.text}` is saved, so a call does not return it; remove it")
    visible = tuple(output for output in signature.outputs if not output.saved) or signature.outputs
    returns = _results(fields["returns"], visible, faults) if "returns" in fields else {}
    return Example(node.position, arguments, returns)


def _results(node: Node, outputs: tuple[Argument, ...], faults: Faults) -> dict[str, Any]:
    by_name = {output.name: output for output in outputs}
    if isinstance(node, Mapping) and (len(outputs) > 1 or node.entries.keys() == by_name.keys()):
        nodes = values.fields(node, by_name, faults, "output")
    else:
        results = [node] if len(outputs) == 1 else values.items(node)
        if len(results) != len(outputs):
            raise fault(node.position, f"expected {len(outputs)} results, one per output, got {len(results)}")
        nodes = dict(zip(by_name, results, strict=True))
    return {name: _literal(by_name[name], result) for name, result in nodes.items()}


def read_samples(node: Node, signature: Signature, faults: Faults) -> tuple[dict[str, Any], ...] | Reference:
    return values.reference(node) or tuple(
        {parameter.name: _sample(parameter, value, faults) for parameter, value in _parameters(case, signature, faults)}
        for case in values.items(node)
    )


def _sample(parameter: Argument | Attr, node: Node, faults: Faults) -> Any:
    """A mapping of `SAMPLE_FIELDS`; for a list input, perhaps a list of them. A bare literal is a `value`."""
    if isinstance(parameter, Attr):
        if isinstance(node, Sequence) and parameter.type in ("int", "float", "bool", "string", "dtype"):
            return {"choices": [_literal(parameter, item) for item in node.items]}
        return _sample_fields(node, lambda item: _literal(parameter, item), ("value", "choices"), faults)

    def literal(item: Node) -> Any:
        return None if values.is_null(item) and parameter.optional else values.array(item, parameter.type == "string")

    if parameter.length and isinstance(node, Sequence):
        return [_sample_fields(item, literal, tuple(SAMPLE_FIELDS), faults) for item in node.items]
    return _sample_fields(node, literal, tuple(SAMPLE_FIELDS), faults)


def _sample_fields(
    node: Node, literal: Callable[[Node], Any], known: tuple[str, ...], faults: Faults
) -> dict[str, Any]:
    if not isinstance(node, Mapping):
        return {"value": literal(node)}
    readers: dict[str, Callable[[Node], Any]] = {
        "shape": lambda sizes: tuple(map(values.integer, values.items(sizes))),
        "range": _range,
        "value": literal,
        "choices": lambda choices: [literal(item) for item in values.items(choices)],
        "dtype": values.dtype,
    }
    return {key: readers[key](value) for key, value in values.fields(node, known, faults).items()}


def _range(node: Node) -> tuple[float, ...]:
    bounds = tuple(map(values.real, values.items(node)))
    if len(bounds) != 2 or not bounds[0] <= bounds[1]:
        raise fault(node.position, "a range is `[least, greatest]`")
    return bounds
