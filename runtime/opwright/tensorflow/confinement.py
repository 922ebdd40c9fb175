"""Keeping a model to its own folder: each path that it gives to an op is first checked, when it runs."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from opwright.core.op import Inputs, Op
from opwright.tensorflow.regions import Region
from opwright_ops import raw

_PATHS = frozenset(("checkpoint_prefixes", "destination_prefix", "file_pattern", "filename", "filenames", "prefix"))
_READERS = ("InitializeTableFromTextFile", "ReadFile", "Restore")


class Confinement:
    def __init__(self, folders: Iterable[Path]) -> None:
        self._folders = tuple(map(str, folders))
        self.is_used = False
        """Whether anything converted so far opens a file."""

    def checked(self, region: Region, op: Op, inputs: Inputs) -> Inputs:
        """An op that takes a path is assumed to write there, unless it is known only to read."""
        places = [place for place, each in enumerate(op.inputs) if each.name in _PATHS and each.type == "string"]
        if not places:
            return inputs
        self.is_used = True
        folders = self._folders if op.name.startswith(_READERS) else ()

        def confined(path: object) -> object:
            if type(path) is list:
                return list(map(confined, path))
            return None if path is None else region.emit(raw.ConfinedPath, path, folders=folders, name=op.name)[0]

        return tuple(confined(value) if place in places else value for place, value in enumerate(inputs))
