"""Finding the arrays in a formula that have no dtype of their own, and the array whose dtype each is to take.

A number takes the dtype of the array that it meets. So does what an elementwise op makes of numbers alone, such as
`Sqrt(2 / pi)` or `SelectV2(x > 0, 1, alpha)`, and a comparison that is used as a factor.
"""

from __future__ import annotations

import ast
from collections.abc import Iterable, Mapping

from opwright_gen.formulas.meanings import Analysis, Kind, Place
from opwright_gen.model import Argument, Formula, Op


def find_numbers(formula: Formula, analysis: Analysis) -> None:
    """Fill in `analysis.numbers` and `analysis.meetings`."""
    numbers, types = analysis.numbers, analysis.types
    assigned: dict[ast.AST, ast.expr] = {line.value: line.targets[0] for line in formula.assignments}
    named_numbers: set[str] = set()
    loops = (loop for node in types if isinstance(node, (ast.ListComp, ast.GeneratorExp)) for loop in node.generators)
    looped = {name for loop in loops for name in _names_in(loop.target)}

    def are_numbers(nodes: Iterable[ast.AST]) -> bool:
        return all(node in numbers or types.get(node) is Kind.PLAIN for node in nodes)

    def meet(node: ast.AST, operands: Mapping[Place, ast.expr], is_product: bool = False) -> None:
        loose = [place for place, item in operands.items() if item in numbers or (is_product and is_mask(item))]
        firm = [place for place, item in operands.items() if place not in loose and types.get(item) is Kind.ARRAY]
        if loose and firm:
            analysis.meetings.setdefault(node, {}).update(dict.fromkeys(loose, firm[0]))

    def is_mask(node: ast.expr) -> bool:
        return is_comparison(node) and types.get(node) is Kind.ARRAY

    for node, found in types.items():  # each part comes before the whole
        is_number = False
        match node:
            case ast.Name():
                is_number = node.id in named_numbers and node.id not in looped
            case ast.UnaryOp():
                is_number = node.operand in numbers
            case ast.BinOp():
                meet(node, {0: node.left, 1: node.right}, isinstance(node.op, ast.Mult))
                is_number = are_numbers((node.left, node.right))
            case ast.Compare(comparators=[right]):
                meet(node, {0: node.left, 1: right})
            case ast.IfExp():
                is_number = are_numbers((node.body, node.orelse))
            case ast.Call() if isinstance(callee := analysis.meanings.get(node.func), Op):
                for dtype, operands in _operands_by_dtype(node, callee, analysis).items():
                    meet(node, operands)
                    if "elementwise" in callee.traits and [output.type for output in callee.outputs] == [dtype]:
                        is_number = are_numbers(operands.values())
        if is_number := is_number and found is Kind.ARRAY:
            numbers.add(node)
        if isinstance(target := assigned.get(node), ast.Name) and is_number:
            named_numbers.add(target.id)
        elif target:
            named_numbers -= _names_in(target)


def _names_in(target: ast.expr) -> set[str]:
    return {node.id for node in ast.walk(target) if isinstance(node, ast.Name)}


def is_comparison(node: ast.expr) -> bool:
    """Whether it is one, or is made of them with `&`, `|` and `~`."""
    operator = getattr(node, "op", None)
    return isinstance(node, ast.Compare) or isinstance(operator, (ast.BitAnd, ast.BitOr, ast.Invert))


def _operands_by_dtype(call: ast.Call, callee: Op, analysis: Analysis) -> dict[str, dict[Place, ast.expr]]:
    """The arguments that each dtype attr of `callee` is inferred from."""
    if any(isinstance(argument, ast.Starred) for argument in call.args):
        return {}
    named = ((analysis.meanings.get(keyword), keyword.value) for keyword in call.keywords)
    by_keyword = {item.name: value for item, value in named if isinstance(item, Argument)}
    groups: dict[str, dict[Place, ast.expr]] = {}
    for index, argument in enumerate(callee.inputs):
        if argument.type in callee.attr_named and not argument.length:
            if index < len(call.args):
                groups.setdefault(argument.type, {})[index] = call.args[index]
            elif argument.name in by_keyword:
                groups.setdefault(argument.type, {})[argument.parameter] = by_keyword[argument.name]
    return groups
