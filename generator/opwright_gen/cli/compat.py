"""`opwright compat`."""

from __future__ import annotations

from pathlib import Path

import click

from opwright_gen.cli._reporting import reported
from opwright_gen.compatibility import breaking_changes
from opwright_gen.diagnostics import amount
from opwright_gen.library import load_library

_DIRECTORY = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command(short_help="Check that changed definitions break no caller.")
@click.argument("old_dir", type=_DIRECTORY)
@click.argument("new_dir", type=_DIRECTORY)
def compat(old_dir: Path, new_dir: Path) -> None:
    """Exit 1, and say why, if a caller of the definitions in OLD_DIR could break on those in NEW_DIR.

    Removing or renaming an op, a parameter or an allowed value breaks callers, as does changing a default or requiring
    more. Additions pass.
    """
    with reported():
        old, new = load_library(old_dir).ops, load_library(new_dir).ops
        if not old:
            raise click.UsageError(f"{old_dir} holds no definitions")
    changes = list(dict.fromkeys(breaking_changes(old, new)))
    for change in changes:
        click.echo(change)
    if changes:
        click.echo(amount(len(changes), "breaking change"))
        raise click.exceptions.Exit(1)
    click.echo(f"compatible; ops kept: {len(old)}, added: {len(new) - len(old)}")
