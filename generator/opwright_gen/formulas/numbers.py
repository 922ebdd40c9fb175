"""Finding the arrays in a formula that have no dtype of their own, and the array whose dtype each is to take.

A number takes the dtype of the array that it meets. So does what an elementwise op makes of numbers alone, such as
`Sqrt(2 / pi)` or `SelectV2(x > 0, 1, alpha)`, and a comparison that is used as a factor. So does what NumPy
makes of numbers, masks and integers alone, such as `np.eye(n)`, which would otherwise turn float32 into float64.
"""

from __future__ import annotations

import ast
from collections.abc import Iterable, Mapping

from opwright_gen.formulas import numpy_names
from opwright_gen.formulas.meanings import Analysis, Kind, Output, Place
from opwright_gen.formulas.vocabulary import ON_ARRAYS, Builtin
from opwright_gen.model import Argument, Formula, Op

_WITHOUT_DTYPE = (Kind.PLAIN, Kind.MODULE)


def find_numbers(formula: Formula, analysis: Analysis, op: Op) -> None:
    """Fill in `analysis.numbers` and `analysis.meetings`."""
    numbers, types = analysis.numbers, analysis.types
    assigned: dict[ast.AST, ast.expr] = {line.value: line.targets[0] for line in formula.assignments}
    named_numbers: set[str] = set()
    loops = (loop for node in types if isinstance(node, (ast.ListComp, ast.GeneratorExp)) for loop in node.generators)
    looped = {name for loop in loops for name in _names_in(loop.target)}

    def are_numbers(nodes: Iterable[ast.AST]) -> bool:
        return all(node in numbers or types.get(node) is Kind.PLAIN for node in nodes)

    def is_loose_call(call: ast.Call) -> bool:
        """Whether no operand, and no explicit dtype, decides the precision of a NumPy call."""
        assert isinstance(call.func, ast.Attribute)
        method = [] if analysis.numpy_calls[call] else [call.func.value]
        is_cast = call.func.attr == "astype" or any(item.arg == "dtype" for item in call.keywords)
        operands = [*method, *call.args, *(keyword.value for keyword in call.keywords)]
        if call.func.attr in numpy_names.DISCRETE_FUNCTIONS:
            return True
        return not is_cast and all(each in numbers or types.get(each) in _WITHOUT_DTYPE for each in operands)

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
                meaning = analysis.meanings.get(node)
                argument = meaning.argument if isinstance(meaning, Output) else meaning
                is_number |= analysis.uses_numpy and isinstance(argument, Argument) and not op.is_continuous(argument)
            case ast.Attribute() | ast.Subscript() if analysis.uses_numpy:
                is_number = node.value in numbers and not isinstance(analysis.meanings.get(node), Builtin)
            case ast.List() | ast.Tuple() if analysis.uses_numpy:
                meet(node, dict(enumerate(node.elts)))
                is_number = are_numbers(node.elts) and any(item in numbers for item in node.elts)
            case ast.Call() if node in analysis.numpy_calls:
                if analysis.numpy_calls[node] and not any(isinstance(item, ast.Starred) for item in node.args):
                    meet(node, dict(enumerate(node.args)))
                is_number = is_loose_call(node)
            case ast.Call() if analysis.uses_numpy and analysis.meanings.get(node.func) in ON_ARRAYS.values():
                meet(node, dict(enumerate(node.args)))
                is_number = are_numbers(node.args)
            case ast.UnaryOp():
                is_number = node.operand in numbers
            case ast.BinOp():
                meet(node, {0: node.left, 1: node.right}, isinstance(node.op, ast.Mult))
                is_number = are_numbers((node.left, node.right))
                is_number &= found is Kind.ARRAY or not numbers.isdisjoint((node.left, node.right))
            case ast.Compare(comparators=[right, *others]):
                if not others:
                    meet(node, {0: node.left, 1: right})
                is_number = analysis.uses_numpy and found is Kind.ARRAY
            case ast.IfExp():
                is_number = are_numbers((node.body, node.orelse))
                is_number &= found is Kind.ARRAY or not numbers.isdisjoint((node.body, node.orelse))
            case ast.Call() if isinstance(callee := analysis.meanings.get(node.func), Op):
                for dtype, operands in _operands_by_dtype(node, callee, analysis).items():
                    meet(node, operands)
                    if "elementwise" in callee.traits and [output.type for output in callee.outputs] == [dtype]:
                        is_number = are_numbers(operands.values())
        if is_number := is_number and (found is Kind.ARRAY or analysis.uses_numpy):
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
