"""Reading a node as the type that its field declares."""

from __future__ import annotations

import functools
import keyword
import re
from collections.abc import Collection
from typing import Any

from opwright.core import dtype_names
from opwright_gen.diagnostics import Faults, fault, nearest, suggestion
from opwright_gen.model import DERIVED_DTYPE, Reference, TypedLiteral
from opwright_gen.reading.fields import NAME
from opwright_gen.reading.nodes import Mapping, Node, Scalar, Sequence

_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_NAME = re.compile(NAME)
_DOTTED = r"[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)*"
_REFERENCE = re.compile(rf"({_DOTTED}):({_DOTTED})", re.ASCII)


def scalar(node: Node, expected: str = "text") -> Scalar:
    if not isinstance(node, Scalar):
        raise fault(node.position, f"expected {expected}, got a {'mapping' if isinstance(node, Mapping) else 'list'}")
    return node


def text(node: Node) -> str:
    return scalar(node).text


def is_null(node: Node) -> bool:
    return isinstance(node, Scalar) and node.is_null


def is_none(node: Node) -> bool:
    """Whether the node is the word `none`, which declares that there is no kernel or no gradient."""
    return isinstance(node, Scalar) and node.text.lower() == "none"


def items(node: Node) -> list[Node]:
    """The items of a list. A single value stands for a list of one."""
    return node.items if isinstance(node, Sequence) else [] if is_null(node) else [node]


def entries(node: Node | None) -> Collection[tuple[Scalar, Node]]:
    if node is None or is_null(node):
        return ()
    if not isinstance(node, Mapping):
        raise fault(node.position, "expected a mapping, as in `name: value`")
    if node.is_flow:
        _refuse_split_text(node)
    return node.entries.values()


def _refuse_split_text(node: Mapping) -> None:
    """In `{x: Mul(grad, y)}` YAML ends the value at the comma, and reads `y)` as a key with no value."""
    start, pieces = None, []
    for key, value in node.entries.values():
        is_plain = isinstance(value, Scalar) and not value.style
        if is_plain and not text(value):
            pieces.append(key.text)
        elif start and pieces:
            break
        else:
            start, pieces = (key, value) if is_plain else None, []
    if start and pieces:
        key, value = start
        whole = ", ".join([text(value), *pieces])
        raise fault(value.position, f'inside {{...}}, YAML ends a value at a comma; quote it: {key.text}: "{whole}"')


def fields(node: Node, known: Collection[str], faults: Faults, what: str = "field") -> dict[str, Node]:
    """A mapping's values by key. An unknown key is a fault; a mere slip is also read as meant, to check its value."""
    found = {}
    for key, value in entries(node):
        if key.text in known:
            found[key.text] = value
        else:
            faults.add(key.position, f"unknown {what} `{key.text}`{suggestion(key.text, known)}")
            if meant := nearest(key.text, known, likeness=0.75):
                found.setdefault(meant, value)
    return found


def choice(node: Node, options: Collection[str], what: str) -> str:
    word = text(node)
    if word not in options:
        raise fault(node.position, f"unknown {what} `{word}`{suggestion(word, options)}")
    return word


def name(node: Node) -> str:
    word = text(node)
    if not _NAME.fullmatch(word):
        raise fault(
            node.position, f"`{word}` is not a valid name; use up to 100 ASCII letters, digits and `_`, a letter first"
        )
    return word


def dotted_name(node: Node) -> str:
    word = text(node)
    if not re.fullmatch(_DOTTED, word, re.ASCII) or any(map(keyword.iskeyword, word.split("."))):
        raise fault(node.position, f"expected a dotted Python name, got `{word}`")
    return word


def reference(node: Node) -> Reference | None:
    match = _REFERENCE.fullmatch(node.text.strip()) if isinstance(node, Scalar) else None
    return Reference(*match.groups()) if match and not any(map(keyword.iskeyword, match[2].split("."))) else None


def boolean(node: Node) -> bool:
    word = scalar(node, "true or false").text
    if word.lower() not in _BOOLEANS:
        raise fault(node.position, f"expected true or false, got `{word}`")
    return _BOOLEANS[word.lower()]


@functools.lru_cache(maxsize=4096)
def _number(word: str) -> int | float | complex | None:
    if len(word) > 400:  # longer than any number that a dtype can hold
        return None
    word = re.sub(r"\.(?=inf|nan)", "", word.lower())
    for parse in (int, lambda digits: int(digits, 0), float, complex):
        try:
            return parse(word)
        except ValueError:
            continue
    return None


def integer(node: Node) -> int:
    number = _number(scalar(node, "an integer").text)
    if not isinstance(number, int):
        raise fault(node.position, f"expected an integer, got `{text(node)}`")
    return number


def real(node: Node) -> float:
    number = _number(scalar(node, "a number").text)
    if not isinstance(number, (int, float)):
        raise fault(node.position, f"expected a number, got `{text(node)}`")
    return float(str(number))  # by way of text, a huge integer becomes infinity instead of an error


def dtype(node: Node, also: Collection[str] = ()) -> str:
    return choice(node, (*dtype_names.NAMES, *also), "dtype")


def dtype_expression(node: Node, dtype_attrs: Collection[str]) -> str:
    """A dtype, a dtype attr, or `real(...)` or `complex(...)` of one."""
    derived = DERIVED_DTYPE.fullmatch(text(node).replace(" ", ""))
    if derived and derived[2] not in dtype_attrs:
        raise fault(node.position, f"unknown dtype attr `{derived[2]}`{suggestion(derived[2], dtype_attrs)}")
    return derived[0] if derived else dtype(node, dtype_attrs)


def shape(node: Node) -> tuple[int | None, ...] | None:
    if is_null(node) or is_none(node):
        return None
    sizes = tuple(-1 if is_null(item) or is_none(item) else integer(item) for item in items(node))
    if min(sizes, default=0) < -1:
        raise fault(node.position, "a size cannot be negative")
    return tuple(None if size == -1 else size for size in sizes)


def array(node: Node, of_strings: bool = False) -> Any:
    """A number, a string, nested lists of them, or `{value: ..., dtype: ...}`."""
    if isinstance(node, Sequence):
        return [array(item, of_strings) for item in node.items]
    if isinstance(node, Mapping):
        parts = {key.text: value for key, value in entries(node)}
        if parts.keys() != {"value", "dtype"}:
            raise fault(node.position, "an array with its dtype is written `{value: [1, 2], dtype: int32}`")
        dtype_name = dtype(parts["dtype"])
        return TypedLiteral(array(parts["value"], dtype_name == "string"), dtype_name)
    word = scalar(node)
    if of_strings or word.style:
        return word.text
    if word.is_null:
        raise fault(node.position, "expected a value")
    if word.text.lower() in ("true", "false"):
        return boolean(node)
    number = _number(word.text)
    return word.text if number is None else number


def attr_value(node: Node, attr_type: str) -> Any:
    if attr_type.startswith("list["):
        return tuple(attr_value(item, attr_type[5:-1]) for item in items(node))
    if attr_type == "function":
        raise fault(node.position, "a function cannot be written as a literal")
    readers = {"int": integer, "float": real, "bool": boolean, "string": text, "dtype": dtype, "shape": shape}
    return readers.get(attr_type, array)(node)
