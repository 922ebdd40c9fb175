"""Faults in definitions, and where they are."""

from __future__ import annotations

import difflib
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple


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
        return self.text.split("\n")


class Position(NamedTuple):
    source: Source
    line: int
    column: int

    def __str__(self) -> str:
        return f"{self.source.path}:{self.line}:{self.column}"


class Fault(NamedTuple):
    position: Position
    message: str

    def __str__(self) -> str:
        return f"{self.position}: {self.message}"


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
            in_order = sorted(set(self.found), key=lambda f: (f.position.source.path, *f.position[1:], f.message))
            raise DefinitionError(*in_order)


def fault(position: Position, message: str) -> DefinitionError:
    return DefinitionError(Fault(position, message))


def suggestion(name: str, candidates: Iterable[str]) -> str:
    """The end of a message about an unknown name: the nearest valid one or, if they are few, all of them."""
    by_folded = {candidate.casefold(): candidate for candidate in candidates}
    if nearest := difflib.get_close_matches(name.casefold(), by_folded, n=1):
        return f"; did you mean `{by_folded[nearest[0]]}`?"
    return f"; expected one of {', '.join(by_folded.values())}" if 0 < len(by_folded) <= 20 else ""
