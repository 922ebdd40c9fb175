"""`opwright list`."""

from __future__ import annotations

import json
from typing import Any

import click

from opwright_gen.cli._completion import categories
from opwright_gen.cli._library import chosen_library, library_options
from opwright_gen.cli._reporting import reported
from opwright_gen.diagnostics import suggestion
from opwright_gen.views import data, terminal


@click.command()
@click.option("--category", metavar="NAME", shell_complete=categories, help="List only this category.")
@click.option("--stubs", is_flag=True, help="List only the ops that have a gradient stub.")
@click.option("--json", "as_json", is_flag=True, help="Print a JSON array, with one object per op.")
@library_options
def list(category: str | None, stubs: bool, as_json: bool, **flags: Any) -> None:
    """List a library's ops, by category."""
    with reported():
        ops = sorted(chosen_library(**flags)[0].ops.values(), key=lambda op: (op.category, op.snake_name))
    known = {op.category for op in ops}
    if category is not None and category not in known:
        raise click.UsageError(f"unknown category `{category}`{suggestion(category, known)}")
    ops = [op for op in ops if category in (None, op.category) and (op.gradient_stubs or not stubs)]
    click.echo(json.dumps([data.outline(op) for op in ops], indent=2) if as_json else terminal.listing(ops))
