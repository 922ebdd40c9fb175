"""A TensorFlow `OpDef`, with its `ApiDef` if there is one, as the fields of a definition."""

from __future__ import annotations

import keyword
import math
import re
from typing import Any

import numpy as np

from opwright.formats import messages, tensors
from opwright.formats.op_defs import VISIBILITY
from opwright_gen.mathematics import escape_bad_formulas
from opwright_gen.model import SCALAR_ATTR_TYPES

_TYPES = {"type": "dtype", "func": "function"}
_VALUE_FIELDS = {"int": "i", "float": "f", "bool": "b", "string": "s", "dtype": "type", "function": "func"}
_LARGEST_DEFAULT = 10_000


def op_name(op: Any) -> str:
    """`Addons>Gelu` is `AddonsGelu`, `__Internal` is `_Internal` and `None` is `None_`."""
    name = re.sub("^_+", "_", op.name.replace(">", ""))
    return f"{name}_" if keyword.iskeyword(name) else name


def definition(op: Any, api: Any) -> dict[str, Any]:
    description = [api.description_prefix, api.description or op.description, api.description_suffix]
    if reason := api.deprecation_message or op.deprecation.explanation:
        description.append(f"Deprecated: {reason}")
    types = [_argument_type(argument) for argument in op.input_arg]
    traits = {"stateful": op.is_stateful, "commutative": op.is_commutative and len(types) == 2 and len(set(types)) == 1}
    notes = _merged(api.attr)
    return _filled(
        summary=escape_bad_formulas((api.summary or op.summary).strip()) or f"TensorFlow's `{op.name}` op.",
        description=escape_bad_formulas("\n\n".join(filter(None, map(str.strip, description)))),
        inputs=_arguments(op.input_arg, api.in_arg, renamed=True),
        outputs=_arguments(op.output_arg, api.out_arg, renamed=False),
        attrs={attr.name: _attr(attr, notes.get(attr.name)) for attr in op.attr},
        traits=[trait for trait, holds in traits.items() if holds],
        kernel="none",
        tensorflow_name=op.name if op.name != op_name(op) else None,
        python=_filled(hidden=api.visibility in (VISIBILITY["SKIP"], VISIBILITY["HIDDEN"])),
    )


def _filled(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}


def _short(fields: dict[str, Any]) -> Any:
    return fields["type"] if len(fields) == 1 else fields


def _merged(notes: Any) -> dict[str, Any]:
    """What the `api_def` files say of each argument or attr, a later one overriding only what it gives."""
    by_name: dict[str, Any] = {}
    for note in notes:
        merged = by_name.setdefault(note.name, type(note)())
        for field, _ in note.ListFields():
            merged.ClearField(field.name)
        merged.MergeFrom(note)
    return by_name


def _wording(item: Any, note: Any, renamed: bool = True) -> dict[str, Any]:
    description = (note and note.description) or item.description
    new_name = renamed and note and note.rename_to != item.name and note.rename_to
    return _filled(parameter=new_name, description=escape_bad_formulas(" ".join(description.split())))


def _arguments(arguments: Any, notes: Any, renamed: bool) -> dict[str, Any]:
    by_name = _merged(notes)
    return {a.name: _short({"type": _argument_type(a)} | _wording(a, by_name.get(a.name), renamed)) for a in arguments}


def _argument_type(argument: Any) -> str:
    item: str = argument.type_list_attr or argument.type_attr or _dtype(argument.type)
    return f"{argument.number_attr} * {item}" if argument.number_attr else item


def _attr(attr: Any, note: Any) -> Any:
    listed = re.fullmatch(r"list\((\w+)\)", attr.type)
    item = listed[1] if listed else attr.type
    item = _TYPES.get(item, item)
    if item not in SCALAR_ATTR_TYPES:
        raise ValueError(f"the attr `{attr.name}` has the unknown type `{attr.type}`")
    fields: dict[str, Any] = {"type": f"list[{item}]" if listed else item}
    if allowed := _values(attr.allowed_values, item) if attr.HasField("allowed_values") else None:
        fields["allowed"] = list(dict.fromkeys(allowed))
    if attr.has_minimum:
        fields["minimum"] = attr.minimum
    holder = note if note and note.HasField("default_value") else attr
    if holder.HasField("default_value"):
        value = holder.default_value
        fields["default"] = _values(value, item) if listed else _value(getattr(value, _field(item)), item)
    return _short(fields | _wording(attr, note))


def _field(item_type: str) -> str:
    return _VALUE_FIELDS.get(item_type, item_type)


def _values(attr_value: Any, item_type: str) -> list[Any]:
    return [_value(value, item_type) for value in getattr(attr_value.list, _field(item_type))]


def _value(value: Any, item_type: str) -> Any:
    match item_type:
        case "float":
            return float(str(np.float32(value)))  # 0.1, not the double nearest to the float nearest to it
        case "string":
            return value.decode()
        case "dtype":
            return _dtype(value) if value else None
        case "shape":
            return tensors.shape_from_proto(value)
        case "tensor":
            return {"value": _elements(value), "dtype": _dtype(value.dtype)}
        case "function":
            return None
    return value


def _dtype(number: int) -> str:
    if number % messages.REFERENCE_OFFSET not in messages.DATA_TYPES:
        raise ValueError("a dtype is missing or unknown")
    return messages.DATA_TYPES[number % messages.REFERENCE_OFFSET][1]


def _elements(tensor: Any) -> Any:
    if math.prod(max(size, 1) for size in tensors.known_shape_from_proto(tensor.tensor_shape)) > _LARGEST_DEFAULT:
        raise ValueError(f"a default holds more than {_LARGEST_DEFAULT} values")
    return tensors.array_from_proto(tensor).tolist()
