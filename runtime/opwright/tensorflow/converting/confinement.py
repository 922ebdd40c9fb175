"""Keeping a model to its own folder: each path that it gives to an op is first checked, when it runs."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from opwright.core.op import Inputs, Op
from opwright.tensorflow.converting.regions import Region
from opwright_ops import raw


class Confinement:
    def __init__(self, folders: Iterable[Path]) -> None:
        self._folders = tuple(map(str, folders))
        self.is_used = False
        """Whether anything converted so far opens a file."""

    def confine_inputs(self, region: Region, op: Op, inputs: Inputs) -> Inputs:
        """Return `inputs`, with a check before each one that the op's definition declares to be a path."""

        def confine(path: object, access: str | None) -> object:
            if access is None or path is None:
                return path
            if type(path) is list:
                return [confine(each, access) for each in path]
            self.is_used = True
            folders = self._folders if access == "read" else ()
            return region.emit(raw.ConfinedPath, path, folders=folders, name=op.name)[0]

        return tuple(confine(value, argument.path) for value, argument in zip(inputs, op.inputs, strict=True))
