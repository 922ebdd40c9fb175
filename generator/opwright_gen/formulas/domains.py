"""Checking that each condition of a `domain` tests the values of inputs, element by element."""

from __future__ import annotations

import ast

from opwright.core import dtype_names
from opwright_gen.diagnostics import Faults
from opwright_gen.formulas.meanings import Analysis
from opwright_gen.formulas.vocabulary import OPERATORS
from opwright_gen.model import Argument, Formula, Op

# These reduce an array to one value, or need one value, so they cannot apply to each element.
_ON_WHOLE_ARRAYS = frozenset({"all", "any", "max", "min", "sum", "prod", "mean", "bool", "int", "float"})


def find_values(node: ast.AST, analysis: Analysis) -> list[Argument]:
    """The inputs whose elements `node` reads, as opposed to their shapes, dtypes or presence."""
    meanings = [analysis.meanings.get(part) for part in ast.walk(node) if part in analysis.types]
    return [meaning for meaning in meanings if isinstance(meaning, Argument)]


def check_condition(op: Op, condition: Formula, analysis: Analysis, faults: Faults) -> None:
    place, inputs = condition.locate(condition.result), find_values(condition.result, analysis)
    if not inputs:
        faults.add(place, "this reads the values of no input; move a condition on attrs or shapes to `requires`")
    elif not _is_test(op, condition.result, inputs):
        faults.add(place, f"this is not a condition; write a comparison such as `{inputs[0].name} > 0`")
    for argument in {argument.name: argument for argument in inputs}.values():
        if argument.length or argument.type in dtype_names.HANDLES:
            faults.add(place, f"`{argument.name}` is not a single array; check its contents in the kernel")
        elif "linear" in op.traits and argument in op.differentiable_inputs:
            faults.add(
                place,
                f"a `linear` op also runs on tangents of `{argument.name}`; remove the trait",
            )
    for node in ast.walk(condition.result):
        if problem := _find_problem(node, analysis):
            faults.add(condition.locate(node), problem)


def _is_test(op: Op, node: ast.expr, inputs: list[Argument]) -> bool:
    if isinstance(node, ast.Name):
        return op.dtypes_of(inputs[0]) == ("bool",)
    if isinstance(node, (ast.BinOp, ast.UnaryOp)):
        return isinstance(node.op, (ast.BitAnd, ast.BitOr, ast.BitXor, ast.Not, ast.Invert))
    return True


def _find_problem(node: ast.AST, analysis: Analysis) -> str | None:
    match node:
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)) if name in _ON_WHOLE_ARRAYS:
            if find_values(node, analysis):
                return f"a `domain` holds element by element, so it cannot use `{name}`; compare the input itself"
        case ast.Compare() if not all(OPERATORS[type(operator)].op for operator in node.ops):
            if find_values(node, analysis):
                return "elements are compared with `<`, `<=`, `>`, `>=`, `==` or `!=`; join several tests with `or`"
        case ast.IfExp() if find_values(node.test, analysis):
            return "`if` cannot test an array; write `not a or b` for `b if a`"
    return None
