"""`opwright init`."""

from __future__ import annotations

import shlex
from pathlib import Path

import click

from opwright_gen.cli._reporting import reported
from opwright_gen.installation import find_origin
from opwright_gen.scaffolding import create_project, package_name


@click.command(short_help="Start an op library of your own.")
@click.argument("directory", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option("--name", metavar="NAME", help="The package's import name.  [default: from the name of DIR]")
def init(directory: Path, name: str | None) -> None:
    """Start an op library: a small project that installs and passes its tests as written.

    No file is ever overwritten.
    """
    with reported():
        package = package_name(directory, name)
        origin = find_origin()
        kept = create_project(directory, package, origin)
    for path in kept:
        click.echo(f"Kept your own {path}")
    click.echo(f"Created the package {package}. Next:\n")
    click.echo(f"  cd {shlex.quote(str(directory))}\n  pip install --editable '.[test]'\n  pytest\n")
    if origin is None:
        click.echo("This Opwright has no record of where it came from, so add it to `dependencies` in pyproject.toml.")
    elif origin.startswith(("file:", "git+file:")):
        click.echo(f"The project takes Opwright from {origin}. Before CI or others use it, put a URL that they")
        click.echo("can reach in pyproject.toml.")
