"""Comparing the `requires` and `domain` conditions of two versions of an op, without running them."""

from __future__ import annotations

import ast
import copy
import itertools
import operator
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from opwright_gen.model import NO_DEFAULT, Formula, Op

_COMPARISONS: dict[type[ast.cmpop], Callable[[Any, Any], Any]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Is: operator.is_,
    ast.IsNot: operator.is_not,
    ast.In: lambda item, items: item in items,
    ast.NotIn: lambda item, items: item not in items,
}


def find_new_conditions(old: Op, new: Op) -> Iterator[str]:
    """The message of each condition that a call of the old op might break.

    Whether one formula implies another cannot be decided in general, so a reworded condition counts too.
    """
    conditions = (*old.requires, *old.domain)
    known = {_spell(old, formula, part) for formula, _ in conditions for part in _split_conjuncts(formula.result)}
    old_names = {item.name for item in old.parameters}
    defaults = {item.name: item.default for item in new.parameters if item.name not in old_names}
    for formula, message in (*new.requires, *new.domain):
        unknown = (part for part in _split_conjuncts(formula.result) if _spell(new, formula, part) not in known)
        # An assignment could give a new parameter's name another meaning.
        if not all(not formula.assignments and _holds_by_default(part, defaults) for part in unknown):
            yield message


def _split_conjuncts(node: ast.expr) -> list[ast.expr]:
    if isinstance(node, ast.BoolOp) and isinstance(node.op, ast.And):
        return [part for value in node.values for part in _split_conjuncts(value)]
    if isinstance(node, ast.Compare) and len(node.ops) > 1:
        pairs = zip(node.ops, itertools.pairwise([node.left, *node.comparators]), strict=True)
        return [ast.Compare(left, [test], [right]) for test, (left, right) in pairs]
    return [node]


def _spell(op: Op, formula: Formula, part: ast.expr) -> str:
    """A condition's text, apart from its layout and from the names that callers never see."""
    hidden = dict(op.imports)
    for argument in reversed(op.inputs):
        for role, name in (("dtype", argument.type), ("len", argument.length)):
            if name and name in op.attr_named and op.attr_named[name].inferred:
                hidden[name] = f"{role}({argument.name})"
    trees = copy.deepcopy([*formula.assignments, part])
    for node in (node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Name)):
        node.id = hidden.get(node.id, node.id)
    return "\n".join(map(ast.unparse, trees))


def _holds_by_default(node: ast.expr, defaults: Mapping[str, Any]) -> bool:
    """Whether the defaults of new parameters settle the condition, as they do in `gain is None or ...`."""

    def evaluate(operand: ast.expr) -> Any:
        is_default = isinstance(operand, ast.Name) and defaults.get(operand.id, NO_DEFAULT) is not NO_DEFAULT
        return defaults[ast.unparse(operand)] if is_default else ast.literal_eval(operand)

    try:
        match node:
            case ast.BoolOp(op=ast.Or()):
                return any(_holds_by_default(value, defaults) for value in node.values)
            case ast.UnaryOp(op=ast.Not()):
                return not evaluate(node.operand)
            case ast.Compare():
                pairs = itertools.pairwise(map(evaluate, [node.left, *node.comparators]))
                return all(_COMPARISONS[type(test)](*pair) for test, pair in zip(node.ops, pairs, strict=True))
        return bool(evaluate(node))
    except (ValueError, TypeError, KeyError):  # It reads something that only a call knows.
        return False
