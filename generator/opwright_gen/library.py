"""A directory of definitions as one checked whole: formulas resolved, names distinct, no cycles."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from opwright_gen import consistency, progress
from opwright_gen.diagnostics import Faults
from opwright_gen.formulas.analysis import Analyser
from opwright_gen.formulas.meanings import Analysis, Word, formulas_of, names_in_formulas
from opwright_gen.model import Formula, Op
from opwright_gen.reading.directories import Definitions, StandardLibrary, apply_overrides, read_directory
from opwright_gen.resources import STANDARD_DEFINITIONS


@dataclass(frozen=True)
class Library:
    ops: Mapping[str, Op]
    analyses: Mapping[Formula, Analysis]
    is_standard: bool

    def callees(self, op: Op) -> Iterator[Op]:
        """The ops of this library that the formulas of `op` name."""
        for formula, _, _ in formulas_of(op):
            yield from (callee for name, callee in self.analyses[formula].callees.items() if name in self.ops)


def load_library(source_dir: Path, api_dirs: Sequence[Path] = ()) -> Library:
    """Read and check a library. Raises `DefinitionError` with all its faults."""
    faults = Faults()
    found = read_directory(source_dir, faults)
    for directory in api_dirs:
        apply_overrides(found, directory, faults)
    lookup = _Lookup(found)
    analyses: dict[Formula, Analysis] = {}
    for op in progress.counted("Checking ops", (*found.ops.values(), *found.sketches)):
        own_names = names_in_formulas(op, in_gradient=False)
        for formula, context, role in formulas_of(op):
            names = names_in_formulas(op, in_gradient=True) if role in ("gradient", "derivative") else own_names
            if role == "gradient":
                names["grad"] = Word.COTANGENT
            analyses[formula] = Analyser(op, context, names, lookup, faults, role).analyse(formula)
    for op in found.ops.values():
        consistency.check_traits(op, faults)
        consistency.check_rules(op, analyses, faults)
    consistency.check_python_names(found.ops, faults)
    consistency.check_cycles(found.ops, analyses, faults)
    faults.raise_if_any()
    return Library(found.ops, analyses, source_dir.resolve() == STANDARD_DEFINITIONS)


class _Lookup:
    """Ops by name: this library's first, then the standard one's."""

    def __init__(self, own: Definitions) -> None:
        self._own, self._standard = own, StandardLibrary()

    def find(self, name: str) -> Op | None:
        return self._own.ops.get(name) or (None if self.is_broken(name) else self._standard.get(name))

    def is_broken(self, name: str) -> bool:
        return name in self._own.broken

    def names(self) -> Iterable[str]:
        return [*self._standard.files, *self._own.ops]
