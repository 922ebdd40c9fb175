"""Bringing a package's directory in line with what was generated, or saying how it differs."""

from __future__ import annotations

import contextlib
import difflib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from opwright.core.files import PARTIAL_SUFFIX, replacing
from opwright_gen.diagnostics import Faults, Position, Source
from opwright_gen.manifest import MANIFEST, Manifest
from opwright_gen.rendering import MARKER


class Change(NamedTuple):
    name: str
    old: str | None
    new: str | None

    @property
    def state(self) -> str:
        return "missing" if self.old is None else "orphaned" if self.new is None else "stale"


@dataclass(frozen=True)
class Plan:
    directory: Path
    files: Mapping[str, str]
    manifest: Manifest
    previous_files: tuple[str, ...]

    def changes(self) -> list[Change]:
        """What differs. The manifest comes last, after the files that it vouches for."""
        wanted = {**self.files, **dict.fromkeys(set(self.previous_files) - set(self.files))}
        pairs = [*sorted(wanted.items()), (MANIFEST, self.manifest.text())]
        return [change for name, new in pairs if (change := Change(name, self._read(name), new)).old != new]

    def _read(self, name: str) -> str | None:
        try:  # in text mode, so that a checkout with CRLF line ends is not stale
            return (self.directory / name).read_text("utf-8-sig", errors="replace")
        except FileNotFoundError:
            return None

    def diff(self, change: Change) -> Iterator[str]:
        path = (self.directory / change.name).as_posix()
        yield f"{path}: {change.state}"
        old, new = (change.old or "").split("\n"), (change.new or "").split("\n")
        yield from difflib.unified_diff(old, new, f"{path} (on disk)", f"{path} (generated)", lineterm="")

    def write(self) -> list[Change]:
        changes = self.changes()
        self._refuse_foreign_files(changes)
        if any(change.old is None for change in changes):
            # Claim the new files first, so that a run killed midway leaves none that the next cannot account for.
            claimed = tuple({*self.files, *self.previous_files})
            self._write(MANIFEST, Manifest(self.manifest.selection, claimed).text())
        for name, _, new in changes:
            path = self.directory / name
            if new is None:
                path.unlink()
            else:
                self._write(name, new)
            # Python would take old bytecode for current after a change of equal size within a second.
            for bytecode in path.parent.glob(f"__pycache__/{path.stem}.*.pyc"):
                bytecode.unlink(missing_ok=True)
        for folder in {(self.directory / name).parent for name in (*self.files, *self.previous_files)}:
            for leftover in folder.glob(f".*{PARTIAL_SUFFIX}"):
                leftover.unlink(missing_ok=True)
            with contextlib.suppress(OSError):  # only an empty folder goes
                folder.rmdir()
        return changes

    def _refuse_foreign_files(self, changes: list[Change]) -> None:
        faults = Faults()
        for name, old, _ in changes:
            if old and name not in (MANIFEST, *self.previous_files) and MARKER not in old.partition("\n")[0]:
                position = Position(Source(str(self.directory / name), name), 1, 1)
                faults.add(position, "the generator did not write this file, so it will not replace it; move it away")
        faults.raise_if_any()

    def _write(self, name: str, text: str) -> None:
        path = self.directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as file:
            file.write(text.encode())
