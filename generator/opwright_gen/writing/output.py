"""Bringing a package's directory in line with what was generated, or saying how it differs."""

from __future__ import annotations

import contextlib
import difflib
import glob
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from opwright.system.atomic_files import PARTIAL_SUFFIX, follow_links, make_folder, write_whole
from opwright_gen.diagnostics import Faults, Position, Source
from opwright_gen.writing.manifest import MANIFEST, Manifest, Selection, is_marked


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
    selection: Selection
    previous: Manifest
    targets: tuple[str, ...] = ()

    @cached_property
    def manifest(self) -> Manifest:
        unmarked = tuple(name for name, text in self.files.items() if not is_marked(text))
        return Manifest(self.selection, tuple(self.files), unmarked, self.targets)

    def changes(self) -> list[Change]:
        """What differs. The manifest comes last, after the files that it vouches for."""
        wanted = {**self.files, **dict.fromkeys(self._orphans())}
        pairs = [*sorted(wanted.items()), (MANIFEST, self.manifest.text())]
        return [change for name, new in pairs if (change := Change(name, self._read(name), new)).old != new]

    def _orphans(self) -> list[str]:
        """What the generator wrote and no longer would. A file that has lost its marker is the user's now."""
        unwanted = set(self.previous.files).difference(self.files)
        return [name for name in unwanted if name in self.previous.unmarked or is_marked(self._read(name) or "")]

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
            files, unmarked = {*self.files, *self.previous.files}, {*self.manifest.unmarked, *self.previous.unmarked}
            self._write(MANIFEST, Manifest(self.selection, tuple(files), tuple(unmarked), self.targets).text())
        for name, _, new in changes:
            path = self.directory / name
            if new is None:
                path.unlink()
            else:
                self._write(name, new)
            # Python would take old bytecode for current after a change of equal size within a second.
            for bytecode in path.parent.glob(f"__pycache__/{glob.escape(path.stem)}.*.pyc"):
                bytecode.unlink(missing_ok=True)
        self._remove_leftovers()
        return changes

    def _remove_leftovers(self) -> None:
        """Remove what a killed run left of the listed files, and the folders that are now empty."""
        paths = {self.directory / name for name in (MANIFEST, *self.files, *self.previous.files)}
        for folder in {path.parent for path in paths}:
            for partial in folder.glob(f".*{PARTIAL_SUFFIX}"):
                if folder / partial.stem[1:].rpartition(".")[0] in paths:
                    partial.unlink(missing_ok=True)
            with contextlib.suppress(OSError):  # only an empty folder goes
                folder.rmdir()

    def _refuse_foreign_files(self, changes: list[Change]) -> None:
        faults = Faults()
        for name, old, new in changes:
            if old and new is not None and not self._may_replace(name, old):
                position = Position(Source(str(self.directory / name), name), 1, 1)
                faults.add(position, "the generator did not write this file, so it will not replace it; move it away")
        faults.raise_if_any()

    def _may_replace(self, name: str, text: str) -> bool:
        if name == MANIFEST:
            return True
        if name in self.previous.files:
            # A link is written through, and a manifest from a stranger must not aim that at an unrelated file.
            return is_marked(text) or follow_links(self.directory / name).is_relative_to(follow_links(self.directory))
        # A user's copy of a generated file has the marker too, so that counts only if the manifest is lost.
        return is_marked(text) and not self.previous.files

    def _write(self, name: str, text: str) -> None:
        path = self.directory / name
        make_folder(path.parent)
        write_whole(path, text.encode())
