"""The conditions of a `domain` as Python source that finds the elements which break them."""

from __future__ import annotations

import ast
import itertools

from opwright_gen.formulas.domains import find_values
from opwright_gen.formulas.meanings import Analysis
from opwright_gen.formulas.vocabulary import AND, ATOM, BIT_AND, BIT_OR, COMPARISON, NOT, OPERATORS, OR
from opwright_gen.model import Argument, Formula
from opwright_gen.views.expressions import Code, Speller, Variables

_OPPOSITES: dict[type[ast.cmpop], type[ast.cmpop]] = {
    ast.Lt: ast.GtE,
    ast.LtE: ast.Gt,
    ast.Gt: ast.LtE,
    ast.GtE: ast.Lt,
    ast.Eq: ast.NotEq,
    ast.NotEq: ast.Eq,
}


class ConditionView:
    """Spells the negation of a condition with operators alone, so that it works on arrays and on tracers alike.

    The negation is pushed down to the comparisons. Each of those is false at NaN, which therefore passes.
    """

    def __init__(self, condition: Formula, analysis: Analysis, variables: Variables) -> None:
        self._condition, self._analysis, self._variables = condition.result, analysis, variables
        self._speller = Speller(condition, analysis, variables)
        self.inputs = self._find_inputs(condition.result)

    @property
    def violation(self) -> str:
        """An optional input that is absent breaks no condition."""
        present = [Code(f"{item.parameter} is not None", COMPARISON) for item in self.inputs if item.optional]
        return _join([*present, self._spell(self._condition, negate=True)], "and", AND).text

    @property
    def bounds(self) -> tuple[float, ...]:
        """The numbers in the condition, between which `verify` looks for values that meet it."""
        signed = [node for node in ast.walk(self._condition) if isinstance(node, ast.UnaryOp)]
        negated = {node.operand for node in signed if isinstance(node.op, ast.USub)}
        constants = [node for node in ast.walk(self._condition) if isinstance(node, ast.Constant)]
        numbers = [(node, node.value) for node in constants if isinstance(node.value, (int, float))]
        return tuple(sorted({-number if node in negated else number for node, number in numbers}))

    def _find_inputs(self, node: ast.expr) -> list[Argument]:
        return [argument for argument in self._variables.op.inputs if argument in find_values(node, self._analysis)]

    def _spell(self, node: ast.expr, negate: bool) -> Code:
        if not self._find_inputs(node):
            code = self._speller.code(node)
            return Code(f"not {code.at_least(ATOM)}", NOT) if negate else code
        match node:
            case ast.UnaryOp(op=ast.Not() | ast.Invert()):
                return self._spell(node.operand, not negate)
            case ast.BoolOp():
                return self._combine(node.values, isinstance(node.op, ast.And), negate)
            case ast.BinOp(op=ast.BitAnd() | ast.BitOr()):
                return self._combine([node.left, node.right], isinstance(node.op, ast.BitAnd), negate)
            case ast.IfExp():
                return self._speller.conditional(node.test, *(self._spell(n, negate) for n in (node.body, node.orelse)))
            case ast.Compare():
                pairs = zip(node.ops, itertools.pairwise([node.left, *node.comparators]), strict=True)
                tests = [self._compare(type(operator), *pair, negate) for operator, pair in pairs]
                return _join(tests, "|", BIT_OR) if negate else _join(tests, "&", BIT_AND)
        test = self._speller.code(node)
        return self._except_nan(Code(f"~{test.at_least(ATOM)}") if negate else test, node)

    def _combine(self, parts: list[ast.expr], is_and: bool, negate: bool) -> Code:
        """Parts that read only attrs and shapes come first, with Python's own `and` and `or`."""
        plain = [self._spell(part, negate) for part in parts if not self._find_inputs(part)]
        masks = [self._spell(part, negate) for part in parts if self._find_inputs(part)]
        if is_and == negate:
            return _join([*plain, _join(masks, "|", BIT_OR)], "or", OR)
        return _join([*plain, _join(masks, "&", BIT_AND)], "and", AND)

    def _compare(self, operator: type[ast.cmpop], left: ast.expr, right: ast.expr, negate: bool) -> Code:
        operator = _OPPOSITES[operator] if negate else operator
        operands = [self._speller.code(operand).at_least(BIT_OR) for operand in (left, right)]
        test = Code(f" {OPERATORS[operator].symbol} ".join(operands), COMPARISON)
        return self._except_nan(test, left, right) if operator is ast.NotEq else test

    def _except_nan(self, test: Code, *operands: ast.expr) -> Code:
        names = dict.fromkeys(argument.parameter for operand in operands for argument in self._find_inputs(operand))
        return _join([test, *(Code(f"{name} == {name}", COMPARISON) for name in names)], "&", BIT_AND)


def _join(parts: list[Code], symbol: str, precedence: int) -> Code:
    if len(parts) == 1:
        return parts[0]
    return Code(f" {symbol} ".join(part.at_least(precedence + 1) for part in parts), precedence)
