"""The names that a definition takes from other modules. Only `verify` can tell whether they exist."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Mapping

from opwright_gen.formulas import numpy_names
from opwright_gen.formulas.meanings import Analysis, Kind, Module, formulas_of
from opwright_gen.model import Formula, Op, Reference


def find_external_names(op: Op, analyses: Mapping[Formula, Analysis]) -> tuple[str, ...]:
    """Each as `pkgutil.resolve_name` takes it, such as `numpy:linalg.det`."""
    rules = (op.kernel, op.shape, op.gradient, op.batching, op.tracing, op.samples)
    names = {f"{rule.module}:{rule.function}" for rule in rules if isinstance(rule, Reference)}
    for formula, _, _ in formulas_of(op):
        names.update(_names_in(analyses[formula]))
    return tuple(sorted(names.union(op.numpy)))


def find_traced_functions(op: Op, analyses: Mapping[Formula, Analysis]) -> tuple[str, ...]:
    """The functions of NumPy and SciPy that the op's formulas may give a tracer."""
    names = set()
    for analysis in (analyses[formula] for formula, _, _ in formulas_of(op)):
        for call, name in analysis.numpy_calls.items():
            arguments = (*call.args, *(keyword.value for keyword in call.keywords))
            is_creation = name.removeprefix("numpy.") in numpy_names.CREATION_FUNCTIONS
            if name and not is_creation and any(_may_be_traced(argument, analysis) for argument in arguments):
                names.add(name)
    return tuple(sorted(names))


def _may_be_traced(node: ast.expr, analysis: Analysis) -> bool:
    return analysis.types.get(node) in (Kind.ARRAY, Kind.ARRAYS)


def _names_in(analysis: Analysis) -> Iterator[str]:
    attributes = [node for node in analysis.types if isinstance(node, ast.Attribute)]
    for node in set(attributes).difference(attribute.value for attribute in attributes):
        owner: ast.expr = node
        path: list[str] = []
        while isinstance(owner, ast.Attribute):
            path.insert(0, owner.attr)
            owner = owner.value
        if isinstance(module := analysis.meanings.get(owner), Module):
            yield f"{module.path}:{'.'.join(path)}"
