"""Finding definition files: a library's own, its API overrides, and the standard library's."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from opwright_gen.diagnostics import Faults, suggestion
from opwright_gen.model import Op
from opwright_gen.reading import values
from opwright_gen.reading.definitions import op_entries, read_description, read_file, read_python, read_summary
from opwright_gen.resources import STANDARD_DEFINITIONS


def definition_files(directory: Path) -> Iterator[tuple[Path, str]]:
    """Each file with its name within the directory, in an order that is the same on every system."""
    names = (path.relative_to(directory) for path in directory.rglob("*") if path.suffix.lower() in (".yaml", ".yml"))
    # Hidden files are editors' locks and backups, or another tool's settings.
    for name in sorted(name.as_posix() for name in names if not any(part.startswith(".") for part in name.parts)):
        if not (directory / name).is_dir():
            yield directory / name, name


def read_directory(directory: Path, faults: Faults) -> tuple[dict[str, Op], set[str]]:
    """The ops by name, and the names of those that were too broken to model."""
    ops: dict[str, Op] = {}
    broken = set()
    for path, name in definition_files(directory):
        for op in read_file(path, name, faults):
            if isinstance(op, str):
                broken.add(op)
            elif ops.setdefault(op.name, op) is not op:
                faults.add(op.position, f"`{op.name}` is defined twice; first at {ops[op.name].position}")
    return ops, broken


def apply_overrides(ops: dict[str, Op], broken: set[str], directory: Path, faults: Faults) -> None:
    for path, name in definition_files(directory):
        for _, key, node in op_entries(path, name, faults):
            if key.text not in ops:
                if key.text not in broken:
                    faults.add(key.position, f"unknown op `{key.text}`{suggestion(key.text, ops)}")
                continue
            with faults:
                op = ops[key.text]
                fields = values.fields(node, ("summary", "description", "python"), faults, "field of an API override")
                changes: dict[str, Any] = {}
                if "summary" in fields:
                    changes["summary"] = read_summary(fields["summary"])
                if "description" in fields:
                    changes["description"] = read_description(fields["description"])
                if "python" in fields:
                    changes["python"] = read_python(fields["python"], op.python, faults)
                ops[op.name] = dataclasses.replace(op, **changes)


class StandardLibrary:
    """The standard ops, for formulas to call. Only the files that define those called are parsed."""

    def __init__(self) -> None:
        self._ops: dict[str, Op] = {}

    @cached_property
    def files(self) -> dict[str, tuple[Path, str]]:
        """By op name. The standard files all indent an op's name by two spaces."""
        return {
            op_name: (path, name)
            for path, name in definition_files(STANDARD_DEFINITIONS)
            for op_name in re.findall(r"^  ([A-Z]\w*):", path.read_text("utf-8"), re.MULTILINE)
        }

    def get(self, name: str) -> Op | None:
        if name not in self._ops and name in self.files:
            self._ops |= {op.name: op for op in read_file(*self.files[name], Faults()) if isinstance(op, Op)}
        return self._ops.get(name)
