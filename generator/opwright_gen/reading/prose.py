"""Reading the fields that are written for people: summaries, descriptions and references."""

from __future__ import annotations

import re

from opwright_gen.diagnostics import DefinitionError, Faults, fault
from opwright_gen.mathematics import MathematicsError, find_formulas, typeset_formula
from opwright_gen.reading import values
from opwright_gen.reading.nodes import Mapping, Node

# What YAML makes of `\alpha`, `\beta`, `\theta`, `\varphi`, `\frac`, `\rho`, `\eta` and `\nu` between double quotes.
_YAML_ESCAPE = re.compile(r"[\a\b\t\v\f\r\x1b\x85\u2028\u2029]|\n(?:u|abla|eq?|ot)\b")


def read_summary(node: Node) -> str:
    summary = " ".join(_read_markdown(node).split())
    if not summary:
        raise fault(node.position, "the summary is empty")
    return summary


def read_description(node: Node) -> str:
    return "" if values.is_null(node) else _read_markdown(node).strip()


def read_references(node: Node) -> tuple[str, ...]:
    references = []
    faults = Faults()
    for item in values.items(node):
        with faults:
            references.append(_read_reference(item))
    if faults.found:
        raise DefinitionError(*faults.found)
    return tuple(references)


def _read_reference(node: Node) -> str:
    example = '"Author (2020), Title: subtitle, https://example.org/paper"'
    if isinstance(node, Mapping):
        raise fault(node.position, f"a reference is one text; quote it if it holds `: `, as in {example}")
    if reference := " ".join(read_description(node).split()):
        return reference
    raise fault(node.position, f"the reference is empty; remove it, or write one such as {example}")


def _read_markdown(node: Node) -> str:
    scalar = values.scalar(node)
    for formula in find_formulas(scalar.text):
        if scalar.style == '"' and _YAML_ESCAPE.search(formula[0]):
            raise fault(
                scalar.position_at(formula.start()),
                "between double quotes, YAML takes the backslashes of mathematics for escapes; use single quotes",
            )
        try:
            typeset_formula(formula)
        except MathematicsError as error:
            raise fault(
                scalar.position_at(formula.start() + error.offset),
                f"in mathematics, {error} (a plain dollar sign is `\\$`)",
            ) from None
    return scalar.text
