"""`opwright new`."""

from __future__ import annotations

import contextlib
import pkgutil
import sys
from pathlib import Path

import click


@click.command(short_help="Print a first definition for a NumPy function of yours.")
@click.argument("target", metavar="MODULE:FUNCTION")
def new(target: str) -> None:
    """Print a definition whose kernel is an existing function, from its signature and its docstring.

    The module is imported, from the current directory too, and the function is called on small arrays to see what it
    returns.
    """
    from opwright_gen.importing.functions import draft_definition  # It loads NumPy, which `--help` does not need.

    module, _, path = target.partition(":")
    if not all(part.isidentifier() and part.isascii() for part in [*module.split("."), *path.split(".")]):
        raise click.UsageError(f"expected MODULE:FUNCTION, as in `my_project.filters:smooth`, not `{target}`")
    if any(part.startswith("_") for part in path.split(".")):
        raise click.UsageError(f"a formula cannot call `{path}`; give the function a name with no `_` in front")
    sys.path.insert(0, str(Path.cwd()))
    try:
        with contextlib.redirect_stdout(sys.stderr):
            function = pkgutil.resolve_name(target)
    except Exception as error:  # noqa: BLE001 (the user's module may fail in any way)
        raise click.UsageError(f"cannot import `{target}`: {type(error).__name__}: {error}") from None
    if not callable(function):
        raise click.UsageError(f"`{target}` is not a function")
    try:
        text, notes = draft_definition(module, path, function)
    except ValueError as error:
        raise click.UsageError(f"cannot read `{target}`: {error}; wrap it in a function of your own") from None
    click.echo(text + "".join(f"    # {note}\n" for note in notes), nl=False)
