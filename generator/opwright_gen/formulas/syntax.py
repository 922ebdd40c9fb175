"""Parsing a formula, with positions that lead back into the definition file."""

from __future__ import annotations

import ast
import functools
import warnings

from opwright_gen.diagnostics import Position, fault
from opwright_gen.model import Formula
from opwright_gen.reading import values
from opwright_gen.reading.nodes import Node, Scalar, Sequence

LONGEST_FORMULA = 5000


@functools.lru_cache(maxsize=4096)
def _statements(text: str) -> tuple[ast.stmt, ...]:
    if "\\" not in text:
        return tuple(ast.parse(text).body)
    with warnings.catch_warnings(action="error"):  # makes a bad escape a syntax error
        return tuple(ast.parse(text).body)


def _position(node: Scalar, text: str, line: int, column: int) -> Position:
    return node.position_at(
        sum(len(earlier) + 1 for earlier in text.split("\n")[: line - 1]) + column + node.text.find(text)
    )


def parse_formula(node: Node, single: bool = False) -> Formula:
    """Assignments and a final expression; if `single`, the expression alone."""
    scalar = values.scalar(node, "a formula (quote one that starts with a bracket)")
    return _parse(scalar, scalar.text.strip(), single)


def parse_list(node: Sequence) -> Formula:
    """A shape typed as `[n, 3]`, which YAML has already taken apart."""
    items = ["None" if values.is_null(item) else parse_formula(item, single=True).text for item in node.items]
    text = f"[{', '.join(items)}]"
    return _parse(node.as_scalar(text), text, single=True)


def _parse(node: Scalar, text: str, single: bool) -> Formula:
    def locate(part: ast.AST) -> Position:
        line, byte_offset = getattr(part, "lineno", 1), getattr(part, "col_offset", 0)
        before = (*text.split("\n"), "")[min(line - 1, text.count("\n"))].encode()[:byte_offset]
        return _position(node, text, line, len(before.decode(errors="ignore")))

    if len(text) > LONGEST_FORMULA:
        raise fault(node.position, f"a formula holds at most {LONGEST_FORMULA} characters; move this one to a function")
    try:
        statements = _statements(text)
    except SyntaxError as error:
        position = _position(node, text, error.lineno or 1, (error.offset or 1) - 1)
        raise fault(position, f"invalid formula: {error.msg}") from None
    except (ValueError, RecursionError, MemoryError):
        raise fault(node.position, "invalid formula: it is nested too deeply, or is not text") from None
    if not statements or not isinstance(statements[-1], ast.Expr):
        raise fault(locate(statements[-1]) if statements else node.position, "a formula must end with an expression")
    assignments = []
    for statement in statements[:-1]:
        if single or not isinstance(statement, ast.Assign) or len(statement.targets) > 1:
            expected = "a single expression" if single else "only `name = value` before the final expression"
            raise fault(locate(statement), f"expected {expected}")
        assignments.append(statement)
    return Formula(text, tuple(assignments), statements[-1].value, locate)
