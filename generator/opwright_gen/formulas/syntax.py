"""Parsing a formula, with positions that lead back into the definition file."""

from __future__ import annotations

import ast
import contextlib
import functools
import keyword
import re
import warnings
from collections.abc import Callable

from opwright_gen.diagnostics import Position, fault
from opwright_gen.model import Formula
from opwright_gen.reading import values
from opwright_gen.reading.nodes import Node, Scalar, Sequence

LONGEST_FORMULA = 5000


@functools.lru_cache(maxsize=4096)
def _statements(text: str) -> tuple[ast.stmt, ...]:
    with warnings.catch_warnings(action="error"):  # what Python would warn of on import is a fault now
        module = ast.parse(text)
        compile(module, "<formula>", "exec")  # the parser alone lets a stray `*x` through; nothing is run
    return tuple(module.body)


def parse_formula(node: Node, single: bool = False) -> Formula:
    """Assignments and a final expression; if `single`, the expression alone."""
    if isinstance(node, Sequence):
        return _parse_list(node)
    scalar = values.scalar(node, "a formula")
    indent = len(scalar.text) - len(scalar.text.lstrip())
    return _parse(node, scalar.text.strip(), lambda offset: scalar.position_at(indent + offset), single)


def _parse_list(node: Sequence) -> Formula:
    """One typed as `[n, 3]` or `[w * x for w, x in zip(ws, xs)]`, which YAML has taken apart at each comma."""
    texts = [_text(item) for item in node.items]

    def position_at(offset: int) -> Position:
        for item, text in zip(node.items, texts, strict=True):
            if 0 < offset <= len(text):
                return item.position_at(offset - 1) if isinstance(item, Scalar) else item.position
            offset -= len(f"{text}, ")
        return node.position

    return _parse(node, f"[{', '.join(texts)}]", position_at, single=True)


def _text(item: Node) -> str:
    if isinstance(item, Sequence):
        return f"[{', '.join(map(_text, item.items))}]"
    return "None" if values.is_null(item) else values.scalar(item, "a formula (quote one that holds `: `)").text


def _parse(node: Node, text: str, position_at: Callable[[int], Position], single: bool) -> Formula:
    def position(line: int, column: int) -> Position:
        return position_at(sum(len(earlier) + 1 for earlier in text.split("\n")[: line - 1]) + column)

    def locate(part: ast.AST) -> Position:
        line, byte_offset = getattr(part, "lineno", 1), getattr(part, "col_offset", 0)
        before = "".join(text.split("\n")[line - 1 : line]).encode()[:byte_offset]
        return position(line, len(before.decode(errors="ignore")))

    if len(text) > LONGEST_FORMULA:
        raise fault(node.position, f"a formula holds at most {LONGEST_FORMULA} characters; move this one to a function")
    try:
        statements = _statements(text)
    except SyntaxError as error:
        column = error.offset - 1 if error.offset else len(text)  # no offset means that it ends too soon
        raise fault(position(error.lineno or 1, column), f"invalid formula: {error.msg}{_hint(text)}") from None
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


def _hint(text: str) -> str:
    """Why `text` may not parse, if a word in it would as a name."""
    for word in sorted(set(re.findall(r"\w+", text)).intersection(keyword.kwlist)):
        with contextlib.suppress(SyntaxError, ValueError, RecursionError, MemoryError):
            _statements(re.sub(rf"\b{word}\b", f"{word}_", text))
            return f"; an input or attr named `{word}` is `{word}_` in formulas"
    return ""
