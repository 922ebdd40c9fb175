"""An op's gradient rules: compiled formulas, both modes of each derivative, and stubs for what is missing."""

from __future__ import annotations

import ast
from collections.abc import Callable, Mapping

from opwright.core import dtype_names
from opwright_gen.diagnostics import printable
from opwright_gen.formulas.meanings import Analysis, Output
from opwright_gen.model import Argument, Formula, Op, Reference
from opwright_gen.views.expressions import Code, Definition, Speller, Variables
from opwright_gen.views.imports import Imports
from opwright_gen.views.literals import docstring, literal, tuple_of
from opwright_gen.views.records import record_name


class GradientView:
    def __init__(self, op: Op, analyses: Mapping[Formula, Analysis], imports: Imports, namespace: str) -> None:
        self._op, self._analyses, self._imports, self._namespace = op, analyses, imports, namespace
        self._variables = Variables(op, imports, in_gradient=True)
        self.name = record_name(op)
        self.heading = printable(f"{op.name}, defined at {op.location}")
        self.definitions: list[Definition] = []
        self._joint_functions: dict[Formula, str] = {}
        self.rules = [self._rule(argument) for argument in op.inputs]

    def _rule(self, argument: Argument) -> str:
        op = self._op
        if argument not in op.differentiable_inputs:
            return "None"
        if isinstance(op.gradient, Reference):
            return f"rt.HandWritten(lambda: {self._imports.function(op.gradient)})"
        if argument.name not in op.gradient:
            return "rt.ByDecomposition()" if op.decomposition else self._stub(argument)
        formula, is_derivative, joint_inputs = op.gradient[argument.name]
        if formula is None:
            return "None"
        speller = Speller(formula, self._analyses[formula], self._variables)
        if is_derivative:
            functions = self._both_modes(argument, formula, speller)
        elif formula in self._joint_functions:
            functions = [self._joint_functions[formula]]
        else:
            body = speller.body(lambda: self._dtypes_of(joint_inputs or (argument.name,)))
            functions = [self._define("vjp", argument, body)]
            self._joint_functions[formula] = functions[0]
        analysis, names = self._analyses[formula], [other.name for other in op.inputs]
        indices = {
            "reads": [index for index, name in enumerate(names) if name in analysis.reads],
            "joint": list(map(names.index, joint_inputs)),
            "covers": [index for index, o in enumerate(op.outputs) if o.saved and o.name in analysis.cotangents],
        }
        options = [f"{key}={literal(tuple(value))}" for key, value in indices.items() if value]
        if not any(isinstance(meaning, Output) for meaning in analysis.meanings.values()):
            options.append("reads_outputs=False")
        return f"rt.Rule({', '.join(functions + options)})"

    def _dtypes_of(self, names: tuple[str, ...]) -> str:
        """The inputs that a formula returns cotangents for, since each stands for its own dtype."""
        inputs = [self._variables.inputs[name] for name in names]
        return tuple_of(inputs) if len(inputs) > 1 else inputs[0]

    def _define(self, mode: str, argument: Argument, body: list[str], **more: str) -> str:
        name = self._imports.unique(f"{self._op.snake_name}_{mode}_{argument.name}")
        self._imports.use("Any")
        self.definitions.append(Definition(name, ["grad", *self._variables.parameters], body, **more))
        return name

    def _both_modes(self, argument: Argument, formula: Formula, speller: Speller) -> list[str]:
        [output] = self._op.differentiable_outputs
        may_be_complex = not set(dtype_names.COMPLEX).isdisjoint(self._op.dtypes_of(output))
        changes_dtype, value = output.type != argument.type, self._variables.inputs[argument.name]

        def factor(node: ast.expr) -> str:
            return speller.factor(node, is_complex=changes_dtype)

        def conjugated(node: ast.expr) -> str:
            is_real = not may_be_complex or (isinstance(node, ast.Constant) and not isinstance(node.value, complex))
            return factor(node) if is_real else f"{self._imports.use('_fx.conj')}({factor(node)})"

        cotangent = _scaled(formula.result, speller, conjugated).text
        if changes_dtype:
            cotangent = f"{self._imports.use('_fx.project')}({cotangent}, {value})"
        if len(self._op.inputs) > 1:
            cotangent = f"{self._imports.use('_fx.unbroadcast')}({cotangent}, {value})"
        if len(self._op.outputs) > 1:  # Forward mode then transposes this rule, as it does a `gradient`.
            body = [f"grad = grad.{output.parameter}", *speller.assignments(), f"return {cotangent}"]
            return [self._define("vjp", argument, body)]
        tangent = _scaled(formula.result, speller, factor).text
        vjp = self._define("vjp", argument, [*speller.assignments(), f"return {cotangent}"])
        if tangent == cotangent:
            return [vjp, vjp]
        widening = [f"grad = _fx.like(grad, {self._variables.outputs[output.name]})"] * changes_dtype
        return [vjp, self._define("jvp", argument, [*widening, *speller.assignments(), f"return {tangent}"])]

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
