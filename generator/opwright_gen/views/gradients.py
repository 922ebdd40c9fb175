"""An op's gradient rules: compiled formulas, both modes of each derivative, and stubs for what is missing."""

from __future__ import annotations

import ast
from collections.abc import Callable, Mapping

from opwright.core import dtype_names
from opwright_gen.diagnostics import printable
from opwright_gen.formulas.meanings import Analysis
from opwright_gen.model import Argument, Formula, Op, Reference
from opwright_gen.views.expressions import Code, Definition, Speller, Variables
from opwright_gen.views.imports import Imports
from opwright_gen.views.literals import docstring, literal
from opwright_gen.views.records import record_name


class GradientView:
    def __init__(self, op: Op, analyses: Mapping[Formula, Analysis], imports: Imports, namespace: str) -> None:
        self._op, self._analyses, self._imports, self._namespace = op, analyses, imports, namespace
        self._variables = Variables(op, imports, in_gradient=True)
        self.name = record_name(op)
        self.heading = printable(f"{op.name}, defined at {op.location}")
        self.definitions: list[Definition] = []
        self.rules = [self._rule(argument) for argument in op.inputs]

    def _rule(self, argument: Argument) -> str:
        op = self._op
        if argument not in op.differentiable_inputs:
            return "None"
        if isinstance(op.gradient, Reference):
            return f"rt.HandWritten(lambda: {self._imports.function(op.gradient)})"
        if argument.name not in op.gradient:
            return "rt.ByDecomposition()" if op.decomposition else self._stub(argument)
        formula, is_derivative = op.gradient[argument.name]
        if formula is None:
            return "None"
        speller = Speller(formula, self._analyses[formula], self._variables)
        if is_derivative:
            functions = self._both_modes(argument, formula, speller)
        else:
            functions = [self._define("vjp", argument, speller.body())]
        reads = tuple(index for index, other in enumerate(op.inputs) if other.name in self._analyses[formula].reads)
        return f"rt.Rule({', '.join(functions + [f'reads={literal(reads)}'] * bool(reads))})"

    def _define(self, mode: str, argument: Argument, body: list[str], **more: str) -> str:
        name = self._imports.unique(f"{self._op.snake_name}_{mode}_{argument.name}")
        self._imports.use("Any")
        self.definitions.append(Definition(name, ["grad", *self._variables.parameters], body, **more))
        return name

    def _both_modes(self, argument: Argument, formula: Formula, speller: Speller) -> list[str]:
        may_be_complex = not set(dtype_names.COMPLEX).isdisjoint(self._op.dtypes_of(argument))

        def conjugated(node: ast.expr) -> str:
            is_real = not may_be_complex or (isinstance(node, ast.Constant) and not isinstance(node.value, complex))
            return speller.factor(node) if is_real else f"{self._imports.use('_fx.conj')}({speller.factor(node)})"

        cotangent = _scaled(formula.result, speller, conjugated).text
        if len(self._op.inputs) > 1:
            cotangent = f"{self._imports.use('_fx.unbroadcast')}({cotangent}, {self._variables.inputs[argument.name]})"
        tangent = _scaled(formula.result, speller, speller.factor).text
        vjp = self._define("vjp", argument, [*speller.assignments(), f"return {cotangent}"])
        if tangent == cotangent:
            return [vjp, vjp]
        return [vjp, self._define("jvp", argument, [*speller.assignments(), f"return {tangent}"])]

    def _stub(self, argument: Argument) -> str:
        op = self._op
        function = f"{self._namespace}.{f'raw.{op.name}' if op.python.hidden else op.python.name}"
        arguments = ", ".join(map(literal, (op.name, argument.name, op.location, function)))
        text = docstring(f"A stub: the definition gives no gradient for `{argument.name}`.")
        body = [f"rt.missing_gradient({arguments})"]
        stub = self._define("vjp", argument, body, docstring=text, returns=self._imports.use("NoReturn"))
        return f"rt.Rule({stub}, stub=True)"


def _scaled(derivative: ast.expr, speller: Speller, factor: Callable[[ast.expr], str]) -> Code:
    """`grad` times the derivative, with no multiplication by one and no reciprocal that could overflow."""
    match derivative:
        case ast.Constant(value=1):
            return Code("grad")
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return speller.standard_call(ast.USub, _scaled(operand, speller, factor).text)
        case ast.BinOp(left=ast.Constant(value=1), op=ast.Div(), right=divisor):
            return speller.standard_call(ast.Div, "grad", factor(divisor))
        case ast.IfExp(test=test, body=body, orelse=orelse):
            return speller.conditional(test, _scaled(body, speller, factor), _scaled(orelse, speller, factor))
    return speller.standard_call(ast.Mult, "grad", factor(derivative))
