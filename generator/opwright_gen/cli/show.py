"""`opwright show`."""

from __future__ import annotations

import json
from typing import Any

import click

from opwright_gen.cli._completion import op_names
from opwright_gen.cli._library import chosen_library, library_options
from opwright_gen.cli._reporting import reported
from opwright_gen.diagnostics import suggestion
from opwright_gen.views import data, terminal


@click.command(short_help="Describe one op.")
@click.argument("name", metavar="OP", shell_complete=op_names)
@click.option("--json", "as_json", is_flag=True, help="Print a JSON object.")
@library_options
def show(name: str, as_json: bool, **flags: Any) -> None:
    """Describe one op: its signature, dtypes, gradient and examples.

    OP is the name in its definition, or that of its Python function.
    """
    with reported():
        ops = chosen_library(**flags)[0].ops
    known = {op.python.name: op for op in ops.values()} | dict(ops)
    if name not in known:
        raise click.UsageError(f"unknown op `{name}`{suggestion(name, known)}")
    click.echo(json.dumps(data.details(known[name]), indent=2) if as_json else terminal.page(known[name]))
