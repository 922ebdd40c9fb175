"""A node's attrs and inputs, in the form that an op takes them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from opwright.core import dtype_names
from opwright.core.dtypes import DType, as_dtype
from opwright.core.op import REQUIRED, Argument, Attrs, Inputs, Op
from opwright.formats.tensors import array_from_proto, dtype_from_enum, shape_from_proto

# For each type of attr: the message field that holds it, and the function that converts that field.
_FIELDS: dict[str, tuple[str, Callable[[Any], Any]]] = {
    "int": ("i", int),
    "float": ("f", float),
    "bool": ("b", bool),
    "string": ("s", lambda text: text.decode(errors="surrogateescape")),
    "dtype": ("type", dtype_from_enum),
    "shape": ("shape", shape_from_proto),
    "tensor": ("tensor", array_from_proto),
    "tensor message": ("tensor", lambda message: message),
    "function": ("func", lambda reference: reference),
}


def read_attr(attrs: Mapping[str, Any], name: str, kind: str, default: Any = REQUIRED) -> Any:
    """The attr `name`, of a type such as `int` or `list[shape]`. A function is left as its `NameAttrList`."""
    if name not in attrs:
        if default is REQUIRED:
            raise ValueError(f"it lacks the attr `{name}`")
        return default
    value, is_list = attrs[name], kind.startswith("list[")
    field, convert = _FIELDS[kind[5:-1] if is_list else kind]
    if value.WhichOneof("value") not in ("list" if is_list else field, None):
        raise TypeError(f"its attr `{name}` must be of type {kind}")
    return tuple(map(convert, getattr(value.list, field))) if is_list else convert(getattr(value, field))


def parameters_of(op: Op, attrs: Mapping[str, Any]) -> Attrs:
    """Read the op's parameters from a node's attrs. Attrs that the op does not have are ignored."""
    return {
        attr.keyword: read_attr(attrs, attr.name, attr.type)
        for attr in op.parameters
        if attr.name in attrs or attr.default is REQUIRED
    }


def length_of(argument: Argument, attrs: Mapping[str, Any]) -> int:
    """How many tensors an input or an output stands for."""
    if not argument.length:
        return 1
    if argument.length == argument.type:
        return len(read_attr(attrs, argument.type, "list[dtype]", ()))
    return int(read_attr(attrs, argument.length, "int", 0))


def nested(op: Op, operands: list[Any], attrs: Mapping[str, Any]) -> Inputs:
    """Group a node's flat inputs into one entry for each input of the op."""
    has_one_list = sum(bool(argument.length) for argument in op.inputs) == 1
    inputs: list[Any] = []
    start = 0
    for argument in op.inputs:
        if argument.length:
            count = max(len(operands) - len(op.inputs) + 1 if has_one_list else length_of(argument, attrs), 0)
            inputs.append(operands[start : start + count])
            start += count
        else:
            inputs.append(operands[start] if start < len(operands) else None)
            start += start < len(operands) or not argument.optional
    if start != len(operands):
        raise ValueError(f"it has {len(operands)} inputs, but the op takes {start}")
    return tuple(inputs)


def declared_dtype(op: Op | None, attrs: Mapping[str, Any], index: int) -> DType | None:
    """The dtype of a node's output as far as its attrs tell, even if its op is unknown."""
    if op is None:
        for name in ("output_types", "component_types", "Tout"):
            if name in attrs and index < len(attrs[name].list.type):
                return dtype_from_enum(attrs[name].list.type[index])
        return None
    for output in op.outputs:
        if index < (count := length_of(output, attrs)):
            return _dtype_of(op, output, attrs, index)
        index -= count
    raise ValueError("it has fewer outputs than that")


def _dtype_of(op: Op, output: Argument, attrs: Mapping[str, Any], index: int) -> DType | None:
    if output.length == output.type:
        return dtype_from_enum(attrs[output.type].list.type[index])
    if output.type in attrs:
        return dtype_from_enum(attrs[output.type].type)
    name = next((attr.default for attr in op.attrs if attr.name == output.type), output.type)
    return as_dtype(name) if name in dtype_names.NAMES else None
