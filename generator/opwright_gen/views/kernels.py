"""The kernels that are simple enough for an op's function to run in place, which saves it a call."""

from __future__ import annotations

import ast
from collections.abc import Mapping

from opwright_gen.formulas.meanings import NUMPY, Analysis, Module
from opwright_gen.formulas.vocabulary import OPERATORS
from opwright_gen.model import Attr, Formula, Op


def is_one_numpy_call(op: Op, analyses: Mapping[Formula, Analysis]) -> bool:
    """Whether the kernel is one operator or NumPy call on the inputs, whose dtypes alone then fix the result's."""
    node = _expression(op)
    if "elementwise" not in op.traits or not isinstance(op.kernel, Formula):
        return False
    if isinstance(node, ast.Call) and not node.keywords:
        module = _module_of(node.func, analyses[op.kernel])
        return module is not None and module.path == NUMPY.path and _are_the_inputs(op, node.args)
    return operator_function(op) is not None


def operator_function(op: Op) -> str | None:
    """The name in `operator` of the kernel, if that is one operator on the inputs."""
    node = _expression(op)
    if not isinstance(node, (ast.BinOp, ast.UnaryOp)) or op.given_attrs:
        return None
    operands = [node.left, node.right] if isinstance(node, ast.BinOp) else [node.operand]
    return OPERATORS[type(node.op)].function if _are_the_inputs(op, operands) else None


def inline_operator(op: Op) -> str | None:
    """The kernel, if it is one operator on the inputs of an elementwise op."""
    node = _expression(op)
    if "elementwise" not in op.traits or operator_function(op) is None:
        return None
    assert isinstance(node, (ast.BinOp, ast.UnaryOp))
    symbol, names = OPERATORS[type(node.op)].symbol, [a.parameter for a in op.inputs]
    return f" {symbol} ".join(names) if len(names) > 1 else symbol + names[0]


def only_forwards(op: Op, analyses: Mapping[Formula, Analysis], may_nest: bool) -> bool:
    """Whether the kernel's formula just hands names and numbers to imported functions.

    A type checker can fault nothing in that, even where the inputs have their real types.
    """
    if not isinstance(op.kernel, Formula):
        return False
    analysis = analyses[op.kernel]

    def forwards(node: ast.expr | None) -> bool:
        if not isinstance(node, ast.Call) or not (module := _module_of(node.func, analysis)):
            return False
        return module.path != NUMPY.path and all(map(is_plain, [*node.args, *(item.value for item in node.keywords)]))

    def is_plain(node: ast.expr) -> bool:
        if isinstance(attr := analysis.meanings.get(node), Attr) and attr.inferred and attr.is_list:
            return False  # it is spelt as a loop over an input
        if isinstance(node, ast.Call):
            return may_nest and forwards(node)
        return isinstance(node, (ast.Name, ast.Constant)) or bool(_module_of(node, analysis))

    return forwards(_expression(op))


def _expression(op: Op) -> ast.expr | None:
    return op.kernel.result if isinstance(op.kernel, Formula) and not op.kernel.assignments else None


def _module_of(node: ast.expr, analysis: Analysis) -> Module | None:
    owner = analysis.meanings.get(node.value) if isinstance(node, ast.Attribute) else None
    return owner if isinstance(owner, Module) else None


def _are_the_inputs(op: Op, nodes: list[ast.expr]) -> bool:
    return [getattr(node, "id", None) for node in nodes] == [argument.name for argument in op.inputs]
