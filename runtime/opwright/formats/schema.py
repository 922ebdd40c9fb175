"""Turning a table of messages into protobuf classes, with no compiler and no generated code."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

_Field = descriptor_pb2.FieldDescriptorProto
_DECLARATION = re.compile(
    r"(?:(?P<repeated>repeated )|oneof (?P<oneof>\w+) )?"
    r"(?:map<(?P<key>\w+), (?P<value>\w+)>|(?P<type>\w+)) (?P<name>\w+)"
)
_PACKAGE = "tensorflow"


def compile_schema(
    messages: Mapping[str, Mapping[int, str]], enums: Mapping[str, Mapping[str, int]]
) -> Callable[[str], Any]:
    """A function from a message's name to its class.

    A message maps each field's number to one of `type name`, `repeated type name`, `map<key, value> name` and
    `oneof group type name`.
    The classes have a pool of their own, so they do not clash with TensorFlow's in the same process.
    """
    file = descriptor_pb2.FileDescriptorProto(name="opwright.proto", package=_PACKAGE, syntax="proto3")
    for name, values in enums.items():
        enum = file.enum_type.add(name=name)
        for label, number in values.items():
            enum.value.add(name=label, number=number)

    def add_field(message: Any, number: int, name: str, type_name: str, is_repeated: bool = False) -> Any:
        label = _Field.LABEL_REPEATED if is_repeated else _Field.LABEL_OPTIONAL
        field = message.field.add(name=name, number=number, label=label)
        if type_name.islower():
            field.type = _Field.Type.Value(f"TYPE_{type_name.upper()}")
        else:
            field.type = _Field.TYPE_ENUM if type_name in enums else _Field.TYPE_MESSAGE
            field.type_name = f".{_PACKAGE}.{type_name}"
        return field

    for name, fields in messages.items():
        message, groups = file.message_type.add(name=name), dict[str, int]()
        for number, declaration in fields.items():
            parts = _DECLARATION.fullmatch(declaration)
            assert parts, declaration
            type_name = parts["type"]
            if parts["key"]:  # a map is a list of pairs
                entry = message.nested_type.add(name=f"{parts['name'].title().replace('_', '')}Entry")
                entry.options.map_entry = True
                add_field(entry, 1, "key", parts["key"])
                add_field(entry, 2, "value", parts["value"])
                type_name = f"{name}.{entry.name}"
            field = add_field(message, number, parts["name"], type_name, bool(parts["repeated"] or parts["key"]))
            if parts["oneof"]:
                field.oneof_index = groups.setdefault(parts["oneof"], len(groups))
        for group in groups:
            message.oneof_decl.add(name=group)

    pool: Any = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return lambda name: message_factory.GetMessageClass(pool.FindMessageTypeByName(f"{_PACKAGE}.{name}"))
