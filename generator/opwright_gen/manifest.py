"""The manifest: which ops a package was asked to hold, and which of its files the generator wrote."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import TypeAlias

from opwright_gen.diagnostics import Position, Source, fault

MANIFEST = "manifest.json"
_VERSION = 1

Selection: TypeAlias = Mapping[str, tuple[str, ...] | None] | None
"""The ops of each category. `None` means all: for a category all its ops, and at the top all categories."""


@dataclass(frozen=True)
class Manifest:
    selection: Selection
    files: tuple[str, ...]

    def text(self) -> str:
        selection = "all" if self.selection is None else {c: ops or "all" for c, ops in sorted(self.selection.items())}
        fields = {"generator": "opwright", "version": _VERSION, "selection": selection, "files": sorted(self.files)}
        return json.dumps(fields, indent=2) + "\n"


def read_manifest(package: Path) -> Manifest | None:
    path = package / MANIFEST
    if not path.exists():
        return None
    start = Position(Source(str(path), MANIFEST), 1, 1)
    try:
        fields = json.loads(path.read_bytes())
        if fields["generator"] != "opwright":
            raise ValueError
        if fields["version"] > _VERSION:
            raise fault(start, "a newer Opwright wrote this package; upgrade to regenerate it")
        chosen = fields["selection"]
        selection = None if chosen == "all" else {c: None if ops == "all" else tuple(ops) for c, ops in chosen.items()}
        if not all(map(_stays_inside, fields["files"])):
            raise ValueError
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        raise fault(start, "this is not a manifest that Opwright wrote; restore it, or move it away") from None
    return Manifest(selection, tuple(fields["files"]))


def _stays_inside(name: str) -> bool:
    return all(not path.anchor and ".." not in path.parts for path in (PurePosixPath(name), PureWindowsPath(name)))
