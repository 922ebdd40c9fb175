"""Reading an op's inputs, outputs and attrs."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Callable, Collection
from typing import Any, NamedTuple

from opwright.core import dtype_names
from opwright_gen import naming
from opwright_gen.diagnostics import Faults, Position, fault, nearest, suggestion
from opwright_gen.model import ATTR_TYPES, DERIVED_DTYPE, HELD_DTYPE, NO_DEFAULT, PATH_ACCESSES, Argument, Attr
from opwright_gen.reading import values
from opwright_gen.reading.fields import ATTR_FIELDS, INPUT_FIELDS, OUTPUT_FIELDS
from opwright_gen.reading.nodes import Mapping, Node, Scalar
from opwright_gen.reading.prose import read_description

MOST_DECLARATIONS = 256


class Signature(NamedTuple):
    inputs: tuple[Argument, ...]
    outputs: tuple[Argument, ...]
    attrs: tuple[Attr, ...]

    @property
    def parameters(self) -> list[Argument | Attr]:
        return [*self.inputs, *(attr for attr in self.attrs if not attr.inferred)]


def read_signature(op_fields: dict[str, Node], faults: Faults) -> Signature:
    """Read what can be read; what cannot is left out."""
    for part in Signature._fields:
        if len(values.entries(op_fields.get(part))) > MOST_DECLARATIONS:
            raise fault(op_fields[part].position, f"an op has at most {MOST_DECLARATIONS} {part}; use a list")
    attr_fields = [(key, _long_form(node, ATTR_FIELDS, faults)) for key, node in values.entries(op_fields.get("attrs"))]
    # Taken as typed, so that a fault in an attr is not repeated at each use of it.
    attr_types = {key.text: getattr(fields.get("type"), "text", "").replace(" ", "") for key, fields in attr_fields}
    attrs, inputs, outputs = [], [], []
    for key, fields in attr_fields:
        with faults:
            attrs.append(_attr(key, fields, attr_types, faults))
    for key, node in values.entries(op_fields.get("inputs")):
        with faults:
            _refuse_output_fields(node)
            inputs.append(_input(key, _long_form(node, INPUT_FIELDS, faults), attr_types))
    for key, node in values.entries(op_fields.get("outputs")):
        with faults:
            outputs.append(_output(key, _long_form(node, OUTPUT_FIELDS, faults), attr_types))
    if outputs and sum(output.saved for output in outputs) == len(values.entries(op_fields.get("outputs"))):
        faults.add(outputs[0].position, "every output is saved, so callers would get nothing; remove one `saved: true`")

    inferred = {name for argument in inputs for name in (argument.type, argument.length)}
    attrs = [dataclasses.replace(attr, inferred=True) if attr.name in inferred else attr for attr in attrs]
    _check_distinct([(item.name, item.position) for item in (*inputs, *attrs)], "name", faults)
    parameters = {item.name: item for item in (*inputs, *(attr for attr in attrs if not attr.inferred))}
    _check_distinct([(item.parameter, item.position) for item in parameters.values()], "Python name", faults)
    _check_distinct([(output.parameter, output.position) for output in outputs], "Python name", faults)
    _check_dependent_defaults(attrs, faults)
    _check_held_defaults(attrs, inputs, faults)
    return Signature(tuple(inputs), tuple(outputs), tuple(attrs))


def with_stand_ins(signature: Signature, op_fields: dict[str, Node]) -> Signature:
    """`signature`, with a guess at each input, output and attr that could not be read."""

    def completed(part: str, stand_in: Callable[[Scalar, str], Any]) -> tuple[Any, ...]:
        read = {item.name: item for item in getattr(signature, part)}
        typed = [
            (key, node.entries.get("type", (key, key))[1] if isinstance(node, Mapping) else node)
            for key, node in values.entries(op_fields.get(part))
        ]
        return tuple(read.get(key.text) or stand_in(key, getattr(node, "text", "")) for key, node in typed)

    def argument(key: Scalar, typed: str) -> Argument:
        return Argument(key.text, key.position, "float32", key.text, length="N" if "*" in typed else None, static=True)

    def attr(key: Scalar, typed: str) -> Attr:
        return Attr(key.text, key.position, nearest(typed, ATTR_TYPES) or "int", key.text)

    return Signature(completed("inputs", argument), completed("outputs", argument), completed("attrs", attr))


def _long_form(node: Node, known: Collection[str], faults: Faults) -> dict[str, Node]:
    return values.fields(node, known, faults) if isinstance(node, Mapping) else {"type": node}


def _type_node(key: Scalar, fields: dict[str, Node]) -> Scalar:
    if "type" not in fields:
        raise fault(key.position, f"`{key.text}` needs a `type`")
    return values.scalar(fields["type"], "a type")


def _description(fields: dict[str, Node]) -> str:
    return read_description(fields["description"]) if "description" in fields else ""


def _attrs_of_type(attr_types: dict[str, str], *wanted: str) -> list[str]:
    return [name for name, attr_type in attr_types.items() if attr_type in wanted or attr_type not in ATTR_TYPES]


def _argument(key: Scalar, fields: dict[str, Node], attr_types: dict[str, str], **more: Any) -> Argument:
    node = _type_node(key, fields)
    length: str | None = None
    if attr_types.get(node.text) == "list[dtype]":
        dtype = length = node.text
    else:
        if counted := re.fullmatch(r"(\w+) *\* *(.+)", node.text):
            length, counters = counted[1], _attrs_of_type(attr_types, "int")
            if length not in counters:
                hint = suggestion(length, counters) or f"; add `{length}: int` to `attrs`"
                raise fault(node.position, f"`{length}` is not an int attr{hint}")
            node = node.part(counted.start(2))
        dtype = values.dtype_expression(node, _attrs_of_type(attr_types, "dtype"))
    name = values.name(key)
    parameter = naming.parameter_name(values.name(fields.get("parameter", key)))
    return Argument(name, key.position, dtype, parameter, _description(fields), length=length, **more)


def _input(key: Scalar, fields: dict[str, Node], attr_types: dict[str, str]) -> Argument:
    default: Any = NO_DEFAULT
    if node := fields.get("default"):
        default = None if values.is_null(node) else values.array(node, _type_node(key, fields).text == "string")
    static = "static" in fields and values.boolean(fields["static"])
    path = values.choice(fields["path"], PATH_ACCESSES, "kind of path") if "path" in fields else None
    argument = _argument(key, fields, attr_types, default=default, static=static, path=path)
    if path and argument.type != "string":
        raise fault(fields["path"].position, f"`{key.text}` names a file, so its type must be `string`")
    if DERIVED_DTYPE.fullmatch(argument.type):
        raise fault(fields["type"].position, f"give the input a dtype attr of its own, with `default: {argument.type}`")
    return argument


def _refuse_output_fields(input_node: Node) -> None:
    hints = {
        "saved": "gradient rules can read every input already, so remove it",
        "differentiable": "write `none` as this input's `gradient`",
    }
    for key, _ in values.entries(input_node) if isinstance(input_node, Mapping) else ():
        if key.text in hints:
            raise fault(key.position, f"`{key.text}` is for outputs; {hints[key.text]}")


def _output(key: Scalar, fields: dict[str, Node], attr_types: dict[str, str]) -> Argument:
    saved = "saved" in fields and values.boolean(fields["saved"])
    differentiable = "differentiable" not in fields or values.boolean(fields["differentiable"])
    if saved and not differentiable:
        raise fault(
            fields["differentiable"].position,
            "`differentiable: false` is for an output that callers see, not a `saved` one; remove one of the two, "
            f"and write `StopGradient({key.text})` in a rule that may take a saved output for a constant",
        )
    return _argument(key, fields, attr_types, saved=saved, differentiable=differentiable)


def _attr(key: Scalar, fields: dict[str, Node], attr_types: dict[str, str], faults: Faults) -> Attr:
    name = values.name(key)
    if name in dtype_names.NAMES:
        raise fault(key.position, f"`{name}` is a dtype, so it cannot name an attr")
    attr_type = attr_types[name]
    if attr_type not in ATTR_TYPES:
        values.choice(_type_node(key, fields), ATTR_TYPES, "attr type")
    item_type = attr_type.removeprefix("list[").removesuffix("]")

    allowed: list[Any] = []
    if (node := fields.get("allowed")) and item_type not in ("int", "float", "string", "dtype"):
        raise fault(node.position, f"a {attr_type} attr takes no `allowed`")
    count = len(faults.found)
    for item in values.items(node) if node else ():
        with faults:
            is_dtype = item_type == "dtype"
            allowed.append(values.dtype(item, dtype_names.GROUPS) if is_dtype else values.attr_value(item, item_type))
    if len(faults.found) > count:
        allowed.clear()  # the default may well be the misspelt one

    minimum = None
    if node := fields.get("minimum"):
        if item_type == attr_type and attr_type not in ("int", "float"):
            raise fault(node.position, f"a {attr_type} attr takes no `minimum`")
        minimum = values.real(node) if attr_type == "float" else values.integer(node)

    parameter = naming.parameter_name(values.name(fields.get("parameter", key)))
    parameter += "_" * (parameter == "grad")  # gradient rules take attrs by keyword, beside the cotangent
    attr = Attr(
        name,
        key.position,
        attr_type,
        parameter,
        _description(fields),
        NO_DEFAULT,
        tuple(dict.fromkeys(allowed)),
        minimum,
    )
    if node := fields.get("default"):
        return dataclasses.replace(attr, default=_default(attr, node, attr_types))
    return attr


def _default(attr: Attr, node: Node, attr_types: dict[str, str]) -> Any:
    if attr.type == "dtype":
        if held := HELD_DTYPE.fullmatch(values.text(node).replace(" ", "")):
            return held[0]
        default = values.dtype_expression(node, _attrs_of_type(attr_types, "dtype"))
        if default not in dtype_names.NAMES:
            return default
    elif (
        values.is_null(node)
        and attr.type != "shape"
        and not (attr.type == "string" and values.text(node) in attr.allowed)
    ):
        return None
    return checked_attr_value(attr, node)


def checked_attr_value(attr: Attr, node: Node) -> Any:
    value = values.attr_value(node, attr.type)
    allowed = dtype_names.expand(attr.allowed) if attr.item_type == "dtype" else attr.allowed
    for item in value if attr.is_list else (value,):
        if allowed and item not in allowed:
            raise fault(
                node.position, f"`{attr.name}` does not allow `{item}`{suggestion(str(item), map(str, allowed))}"
            )
    if attr.minimum is not None and (len(value) if attr.is_list else value) < attr.minimum:
        raise fault(node.position, f"this is below the minimum of `{attr.name}`, {attr.minimum}")
    return value


def _check_distinct(names: list[tuple[str, Position]], what: str, faults: Faults) -> None:
    seen: dict[str, Position] = {}
    for name, position in names:
        if seen.setdefault(name, position) is not position:
            faults.add(position, f"the {what} `{name}` is used twice; also at {seen[name]}")


def _check_held_defaults(attrs: list[Attr], inputs: list[Argument], faults: Faults) -> None:
    handles = [a.name for a in inputs if a.type in dtype_names.HANDLES and not a.length and not a.optional]
    for attr in attrs:
        held = HELD_DTYPE.fullmatch(str(attr.default)) if attr.type == "dtype" else None
        if held and held[1] not in handles:
            faults.add(attr.position, f"`{held[1]}` is not a resource or variant input{suggestion(held[1], handles)}")


def _check_dependent_defaults(attrs: list[Attr], faults: Faults) -> None:
    defaults = {
        a.name: a.default.rstrip(")").rpartition("(")[2]
        for a in attrs
        if a.type == "dtype" and isinstance(a.default, str) and not HELD_DTYPE.fullmatch(a.default)
    }
    for attr in attrs if defaults else ():
        current = attr.name
        for _ in defaults:
            current = defaults.get(current, "")
        if current in defaults:
            faults.add(attr.position, f"the default of `{attr.name}` depends on itself")
