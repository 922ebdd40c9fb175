"""A directory of definitions as one checked whole: formulas resolved, names distinct, no cycles."""

from __future__ import annotations

import ast
import graphlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from opwright_gen.diagnostics import Faults
from opwright_gen.formulas.analysis import Analyser, Analysis, Kind, Word, names_in_formulas
from opwright_gen.formulas.vocabulary import Context
from opwright_gen.model import Formula, Op, Reference
from opwright_gen.reading.directories import StandardLibrary, apply_overrides, read_directory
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
    ops, broken = read_directory(source_dir, faults)
    for directory in api_dirs:
        apply_overrides(ops, broken, directory, faults)
    lookup = _Lookup(ops, broken)
    analyses: dict[Formula, Analysis] = {}
    for op in ops.values():
        own_names = names_in_formulas(op, in_gradient=False)
        for formula, context, role in formulas_of(op):
            names = names_in_formulas(op, in_gradient=True) if role in ("gradient", "derivative") else own_names
            if role == "gradient":
                names["grad"] = Word.COTANGENT
            analyses[formula] = Analyser(op, context, names, lookup, faults).analyse(formula)
        _check_traits(op, faults)
        _check_rules(op, analyses, faults)
    _check_python_names(ops, faults)
    _check_cycles(ops, analyses, faults)
    faults.raise_if_any()
    return Library(ops, analyses, source_dir.resolve() == STANDARD_DEFINITIONS)


def formulas_of(op: Op) -> Iterator[tuple[Formula, Context, str]]:
    """Each formula with its context and the field that holds it."""
    if isinstance(op.kernel, Formula):
        yield op.kernel, Context.KERNEL, "kernel"
    if op.decomposition:
        yield op.decomposition, Context.OPS, "decomposition"
    if isinstance(op.batching, Formula):
        yield op.batching, Context.OPS, "batching"
    for requirement in op.requires:
        yield requirement.condition, Context.SHAPE, "requires"
    for shape in op.shape.values() if isinstance(op.shape, dict) else (op.shape,):
        if isinstance(shape, Formula):
            yield shape, Context.SHAPE, "shape"
    for rule in () if isinstance(op.gradient, Reference) else op.gradient.values():
        if rule.formula:
            yield rule.formula, Context.OPS, "derivative" if rule.is_derivative else "gradient"


class _Lookup:
    """Ops by name: this library's first, then the standard one's."""

    def __init__(self, ops: Mapping[str, Op], broken: set[str]) -> None:
        self._ops, self._broken, self._standard = ops, broken, StandardLibrary()

    def find(self, name: str) -> Op | None:
        return None if name in self._broken else self._ops.get(name) or self._standard.get(name)

    def is_broken(self, name: str) -> bool:
        return name in self._broken

    def names(self) -> Iterable[str]:
        return [*self._standard.files, *self._ops]


def _check_traits(op: Op, faults: Faults) -> None:
    if "elementwise" in op.traits and (not op.inputs or any(output.length for output in op.outputs)):
        faults.add(op.position, "an elementwise op needs an input, and cannot have a list output")
    if "commutative" in op.traits and (len(op.inputs) != 2 or op.inputs[0].type != op.inputs[1].type):
        faults.add(op.position, "a commutative op has two inputs of one type")


def _check_rules(op: Op, analyses: Mapping[Formula, Analysis], faults: Faults) -> None:
    for formula, _, role in formulas_of(op):
        analysis, result = analyses[formula], formula.result
        found = analysis.types.get(result)
        if role == "gradient" and found is Kind.PLAIN and not isinstance(result, (ast.List, ast.ListComp)):
            faults.add(
                formula.locate(result), "a gradient is an array computed from `grad`; write `none` where it is zero"
            )
        if role in ("shape", "requires") and found is Kind.ARRAY:
            faults.add(formula.locate(result), "this is an array; use its `shape(...)`, or mark it `static: true`")
        if role == "decomposition" and "stateful" not in op.traits:
            for callee in (callee for callee in analysis.callees.values() if "stateful" in callee.traits):
                faults.add(formula.locate(result), f"`{callee.name}` is stateful, so `{op.name}` needs that trait too")
        if role == "decomposition" and isinstance(result, ast.Tuple) and len(op.outputs) not in (1, len(result.elts)):
            faults.add(formula.locate(result), f"expected {len(op.outputs)} results, one per output")
    if isinstance(op.gradient, Reference):
        return
    for argument in op.inputs:
        rule = op.gradient.get(argument.name)
        if rule is None or rule.formula is None:
            continue
        problem = None
        if argument not in op.differentiable_inputs:
            problem = f"`{argument.name}` cannot be differentiated: it, or every output, is discrete"
        elif rule.is_derivative and "elementwise" not in op.traits:
            problem = "`derivative` is for ops with the trait `elementwise`; add that, or write a `gradient`"
        elif rule.is_derivative and (argument.length or [output.type for output in op.outputs] != [argument.type]):
            problem = f"`derivative` needs a single output of the same type as `{argument.name}`; write a `gradient`"
        if problem:
            faults.add(rule.formula.locate(rule.formula.result), problem)


def _check_python_names(ops: Mapping[str, Op], faults: Faults) -> None:
    modules = {f"{op.category}_{part}" for op in ops.values() for part in ("ops", "defs", "grad")}
    owners: dict[str, Op] = {}
    for op in ops.values():
        exported = [op.python.name, *op.python.deprecated_names]
        if len(set(exported)) < len(exported):
            faults.add(op.position, f"`{op.name}` lists one of its Python names twice")
        for name in exported:
            if name in modules:
                faults.add(op.position, f"`{name}` is the name of a generated module; set `python: {{name: ...}}`")
        # An op's snake-case name also names its record, whatever its function is called.
        for name in (*exported, f"{op.snake_name} "):
            if (first := owners.setdefault(name, op)) is not op:
                message = f"`{op.name}` and `{first.name}` ({first.position}) have one Python name, `{name.strip()}`"
                faults.add(op.position, message)


def _check_cycles(ops: Mapping[str, Op], analyses: Mapping[Formula, Analysis], faults: Faults) -> None:
    calls = {op.name: list(analyses[op.decomposition].callees) for op in ops.values() if op.decomposition}
    while True:
        try:
            return graphlib.TopologicalSorter(calls).prepare()
        except graphlib.CycleError as error:
            cycle = error.args[1][::-1]
            faults.add(ops[cycle[0]].position, f"these decompositions form a cycle: {' -> '.join(cycle)}")
            del calls[cycle[0]]
