"""YAML as a tree of nodes that know their place. Scalars stay text: the field that holds one decides its type."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from opwright_gen.diagnostics import Faults, Position, Source, fault

LARGEST_FILE_BYTES = 16 * 2**20
DEEPEST_NESTING = 40
MOST_NODES_FROM_ALIASES = 2_000_000


class _Mark(NamedTuple):
    line: int
    column: int


class Node:
    __slots__ = ("_mark", "_source", "depth", "size")

    def __init__(self, source: Source, mark: Any) -> None:
        self._source, self._mark = source, mark
        # Both count through aliases.
        self.size = self.depth = 1

    @property
    def position(self) -> Position:
        return Position(self._source, self._mark.line + 1, self._mark.column + 1)


class Scalar(Node):
    __slots__ = ("style", "text")

    def __init__(self, source: Source, mark: Any, text: str, style: str | None) -> None:
        self._source, self._mark, self.text, self.style = source, mark, text, style
        self.size = self.depth = 1

    @property
    def is_null(self) -> bool:
        return not self.style and self.text in ("", "~", "null", "Null", "NULL")

    def part(self, offset: int) -> Scalar:
        """The text from `offset` on, as a node of its own."""
        _, line, column = self.position_at(offset)
        return Scalar(self._source, _Mark(line - 1, column - 1), self.text[offset:], None)

    def position_at(self, offset: int) -> Position:
        """Where the character at `offset` of the text stands in the file, however the scalar is quoted or folded."""
        in_block = self.style in ("|", ">")
        line = self._mark.line + in_block
        column = 0 if in_block else self._mark.column + bool(self.style)
        # Folding and indentation change only white space, so match the other characters up.
        wanted = [character for character in self.text[: offset + 1] if not character.isspace()]
        position = self.position
        for number in range(line + 1, len(self._source.lines) + 1):
            text = self._source.lines[number - 1]
            while wanted and (found := text.find(wanted[0], column)) >= 0:
                position, column = Position(self._source, number, found + 1), found + 1
                del wanted[0]
            if not wanted:
                break
            column = 0
        return position


class Sequence(Node):
    __slots__ = ("items",)
    items: list[Node]

    def as_scalar(self, text: str) -> Scalar:
        """`text`, which spells this list another way, as a scalar in the same place."""
        return Scalar(self._source, self._mark, text, None)


class Mapping(Node):
    __slots__ = ("entries", "is_flow")
    entries: dict[str, tuple[Scalar, Node]]
    is_flow: bool


def read_documents(path: Path, name: str, faults: Faults) -> list[Node]:
    """The root of each document in the file."""
    start = Position(Source(str(path), name), 1, 1)
    try:
        if path.stat().st_size > LARGEST_FILE_BYTES:
            raise fault(start, f"the file is larger than {LARGEST_FILE_BYTES >> 20} MiB; split it")
        text = yaml.reader.Reader(path.read_bytes()).buffer[:-1]
    except OSError as error:
        raise fault(start, f"cannot read the file: {error.strerror}") from None
    except yaml.reader.ReaderError as error:
        raise fault(
            start, f"this is not UTF-8 text ({error.reason}, at offset {error.position}); save it as UTF-8"
        ) from None
    source = Source(str(path), name, re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff")))
    try:
        return list(_compose(source, faults))
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        assert mark is not None
        position = Position(source, mark.line + 1, mark.column + 1)
        raise fault(position, _explained(error, position)) from None


def _explained(error: yaml.MarkedYAMLError, position: Position) -> str:
    line = (*position.source.lines, "", "")[position.line - 1]
    if "\t" in line[: position.column]:
        return "YAML does not allow tabs for indentation; use spaces"
    if "flow" in (error.context or "") and (typed := re.search(r"(?<![\"'])list\[\w+\]", line)):
        return f'inside {{...}}, YAML reads `[` as the start of a list; quote it: "{typed[0]}"'
    message = f"invalid YAML: {error.problem}{f' {error.context}' if error.context else ''}"
    return f"{message}; quote a value that holds `: `, `#` or brackets, or that starts with a symbol"


def _compose(source: Source, faults: Faults) -> Iterator[Node]:
    """Build nodes from parser events. PyYAML's own composer recurses without limit, and keeps duplicate keys."""
    anchors: dict[str, Node] = {}
    open_collections: list[tuple[Any, list[Node]]] = []
    children: list[Node] = []
    from_aliases = 0
    node: Node
    event: Any
    for event in iter(yaml.CSafeLoader(source.text).get_event, None):
        kind = type(event)
        if kind is yaml.ScalarEvent:
            node = Scalar(source, event.start_mark, event.value, event.style)
        elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
            open_collections.append((event, children))
            children = []
            _check_depth(len(open_collections), source, event)
            continue
        elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
            items, (event, children) = children, open_collections.pop()
            if kind is yaml.MappingEndEvent:
                node = Mapping(source, event.start_mark)
                node.entries, node.is_flow = _entries(items, faults), bool(event.flow_style)
            else:
                node = Sequence(source, event.start_mark)
                node.items = items
            node.size += sum([item.size for item in items])
            node.depth += max([item.depth for item in items], default=0)
        elif kind is yaml.AliasEvent:
            if event.anchor not in anchors:
                raise fault(
                    Node(source, event.start_mark).position, f"no anchor `&{event.anchor}` ends before this alias"
                )
            children.append(anchors[event.anchor])
            from_aliases += children[-1].size
            _check_depth(len(open_collections) + children[-1].depth, source, event)
            if from_aliases > MOST_NODES_FROM_ALIASES:
                raise fault(
                    Node(source, event.start_mark).position, f"aliases expand to over {MOST_NODES_FROM_ALIASES} values"
                )
            continue
        else:
            if kind is yaml.DocumentEndEvent:
                yield children.pop()
            continue
        children.append(node)
        if event.anchor:
            anchors[event.anchor] = node


def _check_depth(depth: int, source: Source, event: Any) -> None:
    if depth > DEEPEST_NESTING:
        raise fault(Node(source, event.start_mark).position, f"nested more than {DEEPEST_NESTING} levels deep")


def _entries(items: list[Node], faults: Faults) -> dict[str, tuple[Scalar, Node]]:
    entries: dict[str, tuple[Scalar, Node]] = {}
    merged: dict[str, tuple[Scalar, Node]] = {}
    for key, value in zip(items[::2], items[1::2], strict=True):
        if not isinstance(key, Scalar):
            faults.add(key.position, "a key must be text; quote it if it starts with a bracket")
        elif key.text == "<<" and not key.style:
            for base in value.items if isinstance(value, Sequence) else [value]:
                if isinstance(base, Mapping):
                    merged |= {name: entry for name, entry in base.entries.items() if name not in merged}
                else:
                    faults.add(key.position, "`<<` merges a mapping, or a list of mappings")
        elif key.text in entries:
            faults.add(key.position, f"`{key.text}` is given twice; first at {entries[key.text][0].position}")
        else:
            entries[key.text] = key, value
    return merged | entries if merged else entries
