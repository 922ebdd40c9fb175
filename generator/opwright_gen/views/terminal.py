"""Ops laid out for a terminal. No text from a definition reaches it as a control sequence."""

from __future__ import annotations

import itertools
import shutil
import textwrap
from collections.abc import Iterable, Sequence

import click

from opwright_gen.diagnostics import printable, printable_lines
from opwright_gen.model import Op
from opwright_gen.views.prose import Entry, ProseView

_WIDEST = 120


def listing(ops: Sequence[Op]) -> str:
    """One line per op, so that the output can be searched. `ops` are in order of category."""
    column = min(max((len(op.name) for op in ops), default=0), 28)
    sections = []
    for category, members in itertools.groupby(ops, lambda op: op.category):
        lines = [f"{op.name:{column}}  {' '.join(op.summary.split())}" for op in members]
        sections.append(_section(f"{category} ({len(lines)})", lines))
    return "\n\n".join(sections) or "no ops"


def page(op: Op) -> str:
    view = ProseView(op)
    sections = {
        "Parameters": _table(view.parameters),
        "Returns": _table(view.outputs),
        "Dtypes": [f"{name}: {allowed}" for name, allowed in view.dtypes],
        "Requires": [_wrapped(f"{message}: {condition}", "    ") for condition, message in view.requirements],
        "Domain": [_wrapped(f"{message}: {condition}", "    ") for condition, message in view.domain],
        "Traits": [", ".join(view.traits)] * bool(view.traits),
        "Decomposition": view.decomposition.splitlines(),
        "Gradient": [_labelled(label, formula) for label, formula in view.gradients],
        "Examples": view.examples,
        "References": [_wrapped(reference, "    ") for reference in view.references],
    }
    blocks = [
        f"{click.style(op.name, bold=True)}  ({op.category}, {printable(op.location)})",
        printable_lines(_wrapped(view.signature, "    ")),
        printable_lines(_wrapped(view.summary)),
        printable_lines("\n".join(map(_wrapped, view.description.splitlines()))),
        *(_section(title, lines) for title, lines in sections.items() if lines),
    ]
    return "\n\n".join(filter(None, blocks))


def _section(title: str, lines: Iterable[str]) -> str:
    body = textwrap.indent(printable_lines("\n".join(lines)), "  ")
    return f"{click.style(title, bold=True)}\n{body}"


def _table(entries: Sequence[Entry]) -> list[str]:
    column = max((len(entry.name) for entry in entries), default=0)
    indent, lines = " " * (column + 2), []
    for name, kind, default, description in entries:
        lines.append(_wrapped(f"{name:{column}}  {kind}{default and f' = {default}'}", indent))
        lines += [_wrapped(indent + description, indent)] * bool(description)
    return lines


def _labelled(label: str, formula: str) -> str:
    return f"{label}:\n{textwrap.indent(formula, '    ')}" if "\n" in formula else f"{label}: {formula}"


def _wrapped(text: str, indent: str = "") -> str:
    width = min(shutil.get_terminal_size((_WIDEST, 0)).columns, _WIDEST) - 2
    return textwrap.fill(text, max(width, 40), subsequent_indent=indent, break_long_words=False, break_on_hyphens=False)
