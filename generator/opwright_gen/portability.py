"""Whether generated code will use Opwright's internal modules, and so can run only on the version that wrote it."""

from __future__ import annotations

import ast
import pkgutil
import re
from collections.abc import Iterator, Mapping

import opwright
from opwright_gen.formulas.meanings import Analysis, Module, formulas_of
from opwright_gen.model import Formula, Op, Reference

_SUBMODULES = "|".join(module.name for module in pkgutil.iter_modules(opwright.__path__))
_INTERNAL = re.compile(rf"(opwright\.({_SUBMODULES})|opwright_ops\.\w+_(defs|grad)|opwright_gen)(\..*)?")
# The manual documents the members of these modules, but not the modules below them.
_PUBLIC = re.compile(r"opwright\.(runtime|testing)(\.\w+)?")


def uses_internals(op: Op, analyses: Mapping[Formula, Analysis]) -> bool:
    return any(_INTERNAL.fullmatch(name) and not _PUBLIC.fullmatch(name) for name in _find_imported_names(op, analyses))


def _find_imported_names(op: Op, analyses: Mapping[Formula, Analysis]) -> Iterator[str]:
    """The dotted name of everything that the definition reaches through a reference or its file's `imports`."""
    yield from (f"{field.module}.{field.function}" for field in vars(op).values() if isinstance(field, Reference))
    for formula, _, _ in formulas_of(op):
        meanings = analyses[formula].meanings
        if not any(
            isinstance(meaning, Module) and meaning.path.startswith("opwright") for meaning in meanings.values()
        ):
            continue  # Most formulas need no walk.
        for node in (node for part in (*formula.assignments, formula.result) for node in ast.walk(part)):
            attributes: list[str] = []
            while isinstance(node, ast.Attribute):
                attributes.insert(0, node.attr)
                node = node.value
            if isinstance(module := meanings.get(node), Module):
                yield ".".join([module.path, *attributes])
