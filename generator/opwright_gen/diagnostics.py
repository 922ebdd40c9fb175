"""Faults in definitions, and where they are."""

from __future__ import annotations

import difflib
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

_WIDEST_EXCERPT = 120
_LONGEST_MESSAGE = 600


@dataclass(frozen=True, eq=False)
class Source:
    """A definition file."""

    path: str
    """As the user would type it."""
    name: str
    """Within its source directory: the only form that reaches generated files."""
    text: str = field(default="", repr=False)

    @cached_property
    def lines(self) -> list[str]:
        return re.split("[\n\x85\u2028\u2029]", self.text)  # as YAML counts them


class Position(NamedTuple):
    source: Source
    line: int
    column: int

    def __str__(self) -> str:
        return f"{self.source.path}:{self.line}:{self.column}"

    def excerpt(self) -> list[str]:
        """The source line with a caret under the column, or nothing if there is no such line."""
        line = "".join(self.source.lines[self.line - 1 : self.line])
        if not line.strip():
            return []
        start = max(0, min(self.column - _WIDEST_EXCERPT // 2, len(line) - _WIDEST_EXCERPT))
        end = start + _WIDEST_EXCERPT
        before = printable("..." * bool(start) + line[start : self.column - 1])
        after = printable(line[self.column - 1 : end]) + "..." * (end < len(line))
        width = sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in before if not unicodedata.combining(c))
        return [f"{self.line:5} | {before}{after}", f"      | {' ' * width}^"]


class Fault(NamedTuple):
    position: Position
    message: str

    def __str__(self) -> str:
        message, half = self.message, _LONGEST_MESSAGE // 2
        if len(message) > _LONGEST_MESSAGE:
            message = f"{message[:half]} ... {message[-half:]}"
        return "\n".join([printable(f"{self.position}: {message}"), *self.position.excerpt()])


class DefinitionError(Exception):
    """One or more faults."""

    def __init__(self, *faults: Fault) -> None:
        super().__init__(*faults)
        self.faults = faults

    def __str__(self) -> str:
        return "\n".join(map(str, self.faults))


class Faults:
    """Collects the faults of one run. As a context manager it notes a `DefinitionError` and carries on."""

    def __init__(self) -> None:
        self.found: list[Fault] = []

    def add(self, position: Position, message: str) -> None:
        self.found.append(Fault(position, message))

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        if isinstance(error, DefinitionError):
            self.found += error.faults
        return isinstance(error, DefinitionError)

    def raise_if_any(self) -> None:
        if self.found:
            distinct = {(f.position.source.path, *f.position[1:], f.message): f for f in self.found}
            raise DefinitionError(*(distinct[key] for key in sorted(distinct)))


def fault(position: Position, message: str) -> DefinitionError:
    return DefinitionError(Fault(position, message))


def printable(text: str) -> str:
    """`text` with escapes for the characters that could end a line or hide in it."""
    return text if text.isprintable() else "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def printable_lines(text: str) -> str:
    return "\n".join(map(printable, text.split("\n")))


def amount(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def nearest(name: str, candidates: Iterable[str], likeness: float = 0.6) -> str | None:
    by_folded = {candidate.casefold(): candidate for candidate in candidates}
    matches = difflib.get_close_matches(name[:100].casefold(), by_folded, n=1, cutoff=likeness)
    return by_folded[matches[0]] if matches else None


def suggestion(name: str, candidates: Iterable[str]) -> str:
    """The end of a message about an unknown name: the nearest valid one or, if they are few, all of them."""
    known = list(dict.fromkeys(candidates))
    if match := nearest(name, known):
        return f"; did you mean `{match}`?"
    return f"; expected one of {', '.join(known)}" if 0 < len(known) <= 20 else ""
