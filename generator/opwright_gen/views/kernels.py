"""The kernels that are one operator or NumPy function, which a record names without defining a function."""

from __future__ import annotations

import ast
from collections.abc import Mapping

from opwright_gen.formulas.meanings import NUMPY, Analysis, Module
from opwright_gen.formulas.vocabulary import OPERATORS
from opwright_gen.model import Formula, Op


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


def _expression(op: Op) -> ast.expr | None:
    return op.kernel.result if isinstance(op.kernel, Formula) and not op.kernel.assignments else None


def _module_of(node: ast.expr, analysis: Analysis) -> Module | None:
    owner = analysis.meanings.get(node.value) if isinstance(node, ast.Attribute) else None
    return owner if isinstance(owner, Module) else None


def _are_the_inputs(op: Op, nodes: list[ast.expr]) -> bool:
    return [getattr(node, "id", None) for node in nodes] == [argument.name for argument in op.inputs]
