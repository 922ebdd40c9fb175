"""YAML as a tree of nodes that know their place. Scalars stay text: the field that holds one decides its type."""

from __future__ import annotations

import itertools
import operator
import re
from typing import Any, NamedTuple

from opwright_gen.diagnostics import Position, Source

CHARACTERS_PER_VALUE = 32
"""For the limit on aliases, a long text counts as several values."""

_MOST_LINES, _MOST_COLUMNS = 5000, 50_000  # that a formula can span
_ANCHORS_AND_TAGS = re.compile(r"(?:[&!]\S*\s+(?:#.*\s+)*)*")
# What stands for one character of a scalar's text. Group 1 holds those that are not white space.
_CHARACTER = {
    "'": re.compile(r"(''|\S)"),
    '"': re.compile(r"\\[\sfnrtvNLP_]|(\\x..|\\u....|\\U.{8}|\\.|\S)"),
    None: re.compile(r"(\S)"),
}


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
        self.size, self.depth = 1 + len(text) // CHARACTERS_PER_VALUE, 1

    @property
    def is_null(self) -> bool:
        return not self.style and self.text in ("", "~", "null", "Null", "NULL")

    def part(self, offset: int) -> Scalar:
        """The text from `offset` on, as a node of its own."""
        _, line, column = self.position_at(offset)
        return Scalar(self._source, _Mark(line - 1, column - 1), self.text[offset:], None)

    def position_at(self, offset: int) -> Position:
        """Where the character at `offset` of the text stands in the file, however the scalar is quoted or folded."""
        lines, line, column = self._source.lines, self._mark.line, self._mark.column
        source = "\n".join([lines[line][column : column + _MOST_COLUMNS], *lines[line + 1 : line + _MOST_LINES]])
        start = len(_ANCHORS_AND_TAGS.findall(source, endpos=1000)[0])
        start = source.find("\n", start) + 1 if self.style in ("|", ">") else start + bool(self.style)
        # Folding and indentation change only white space, so count the other characters off.
        characters = filter(
            operator.itemgetter(1), _CHARACTER.get(self.style, _CHARACTER[None]).finditer(source, start)
        )
        found = [*itertools.islice(characters, len("".join(self.text[: offset + 1].split())))]
        before = source[: found[-1].start() if found else 0]
        if "\n" not in before:
            return Position(self._source, line + 1, column + len(before) + 1)
        return Position(self._source, line + before.count("\n") + 1, len(before) - before.rfind("\n"))


class Sequence(Node):
    __slots__ = ("items",)
    items: list[Node]


class Mapping(Node):
    __slots__ = ("entries", "is_flow")
    entries: dict[str, tuple[Scalar, Node]]
    is_flow: bool
