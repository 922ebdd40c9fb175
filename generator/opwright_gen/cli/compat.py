"""`opwright compat`."""

from __future__ import annotations

import contextlib
from pathlib import Path

import click

from opwright_gen.cli._reporting import reported
from opwright_gen.diagnostics import DefinitionError, amount
from opwright_gen.library import load_library
from opwright_gen.settings import resolve_settings
from opwright_gen.versions.compatibility import breaking_changes
from opwright_gen.versions.revisions import check_out_definitions


@click.command(short_help="Check that changed definitions break no caller.")
@click.argument("old_side", metavar="OLD", type=click.Path())
@click.argument("new_dir", required=False, type=click.Path(exists=True, file_okay=False, path_type=Path))
def compat(old_side: str, new_dir: Path | None) -> None:
    """Exit 1, and say why, if a caller of the definitions in OLD could break on those in NEW_DIR.

    OLD is a directory, a git ref such as `v1.0`, or REF:PATH. NEW_DIR is by default the one that `generate` reads.

    Removing or renaming an op, a parameter or an allowed value breaks callers, as does changing a default or requiring
    more. Additions pass.
    """
    with reported(), contextlib.ExitStack() as stack:
        new_dir = new_dir or resolve_settings().source_dir
        old_dir, old_name = Path(old_side), str(Path(old_side))
        if not old_dir.is_dir():
            old_dir, old_name = stack.enter_context(check_out_definitions(old_side, new_dir))
        try:
            old, new = load_library(old_dir).ops, load_library(new_dir).ops
        except DefinitionError as error:
            click.echo(str(error).replace(str(old_dir), old_name), err=True)
            raise click.exceptions.Exit(1) from None
        if not old:
            raise click.UsageError(f"{old_name} holds no definitions")
    changes = [str(change).replace(str(old_dir), old_name) for change in dict.fromkeys(breaking_changes(old, new))]
    for change in changes:
        click.echo(change)
    if changes:
        click.echo(amount(len(changes), "breaking change"))
        raise click.exceptions.Exit(1)
    click.echo(f"compatible; ops kept: {len(old)}, added: {len(new) - len(old)}")
