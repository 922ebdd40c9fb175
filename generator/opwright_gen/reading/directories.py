"""Finding definition files: a library's own, its API overrides, and the standard library's."""

from __future__ import annotations

import dataclasses
import re
import unicodedata
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from opwright_gen.diagnostics import Faults, printable, suggestion
from opwright_gen.model import Op
from opwright_gen.reading import values
from opwright_gen.reading.definitions import Sketch, op_entries, read_file, read_python
from opwright_gen.reading.fields import OVERRIDE_FIELDS
from opwright_gen.reading.prose import read_description, read_references, read_summary
from opwright_gen.resources import STANDARD_DEFINITIONS

_OP_KEY = re.compile(r"^[ \t]*(_?[A-Z]\w+):", re.MULTILINE)


def visible_files(directory: Path) -> Iterator[tuple[Path, str]]:
    """Each file with its name within the directory, in an order and a spelling that are the same on every system."""

    def walk(folder: Path, ancestors: frozenset[Path]) -> Iterator[Path]:
        # Hidden files are editors' locks and backups, or another tool's settings.
        for path in (path for path in folder.iterdir() if not path.name.startswith(".")):
            if not path.is_dir():
                yield path
            elif path.resolve() not in ancestors:
                yield from walk(path, ancestors | {path.resolve()})

    paths = walk(directory, frozenset({directory.resolve()}))
    named = [(path, printable(unicodedata.normalize("NFC", path.relative_to(directory).as_posix()))) for path in paths]
    return iter(sorted(named, key=lambda pair: pair[1]))


def definition_files(directory: Path) -> Iterator[tuple[Path, str]]:
    return ((path, name) for path, name in visible_files(directory) if path.suffix.lower() in (".yaml", ".yml"))


@dataclasses.dataclass
class Definitions:
    ops: dict[str, Op] = dataclasses.field(default_factory=dict)
    broken: set[str] = dataclasses.field(default_factory=set)
    """The ops whose faults are already reported, so that a use of one is not another."""
    sketches: list[Op] = dataclasses.field(default_factory=list)
    """What could be made out of those: enough to check the names in their formulas."""


def read_directory(directory: Path, faults: Faults) -> Definitions:
    found = Definitions()
    for path, name in definition_files(directory):
        count = len(faults.found)
        for op in read_file(path, name, faults):
            if isinstance(op, Sketch):
                found.broken.add(op.name)
                found.sketches += filter(None, [op.op])
            elif (first := found.ops.setdefault(op.name, op)) is not op:
                faults.add(op.position, f"`{op.name}` is defined twice; first at {first.position}")
        if len(faults.found) > count:  # a fault may have hidden any of the file's ops
            found.broken.update(_OP_KEY.findall(faults.found[-1].position.source.text))
    return found


def apply_overrides(found: Definitions, directory: Path, faults: Faults) -> None:
    ops = found.ops
    for path, name in definition_files(directory):
        for _, key, node in op_entries(path, name, faults):
            if key.text not in ops:
                if key.text not in found.broken:
                    faults.add(key.position, f"unknown op `{key.text}`{suggestion(key.text, ops)}")
                continue
            with faults:
                op = ops[key.text]
                fields = values.fields(node, OVERRIDE_FIELDS, faults, "field of an API override")
                changes: dict[str, Any] = {}
                if "summary" in fields:
                    changes["summary"] = read_summary(fields["summary"])
                if "description" in fields:
                    changes["description"] = read_description(fields["description"])
                if "references" in fields:
                    changes["references"] = read_references(fields["references"])
                if "python" in fields:
                    changes["python"] = read_python(fields["python"], op.python, [*op.inputs, *op.attrs], faults)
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
