"""`opwright init`."""

from __future__ import annotations

import shlex
from pathlib import Path

import click

from opwright_gen.cli._reporting import reported
from opwright_gen.projects.adoption import adopt_project, is_existing_project
from opwright_gen.projects.installation import find_origin
from opwright_gen.projects.scaffolding import create_project, package_name
from opwright_gen.settings import parse_targets


@click.command(short_help="Start an op library, or add one to a project.")
@click.argument("directory", metavar="[DIR]", default=".", type=click.Path(file_okay=False, path_type=Path))
@click.option("--name", metavar="NAME", help="The generated package's import name.  [default: from the project's]")
@click.option("--native", is_flag=True, help="Include a kernel in C, and a build that makes a wheel for its platform.")
@click.option("--targets", metavar="NAME,...", default="", help="Give the package modules for torch, jax or both.")
def init(directory: Path, name: str | None, native: bool, targets: str) -> None:
    """Start an op library: a small project that installs and passes its tests as written.

    In an existing project it adds only what is missing. No line of yours is ever changed.
    """
    with reported():
        chosen = parse_targets(targets) or ()
        if not is_existing_project(directory):
            _start(directory, package_name(directory, name), native, chosen)
        elif native:
            raise click.UsageError(
                "--native would change how this project is built. Run `opwright init` here without it, and "
                "`opwright init --native` in an empty folder for a build to copy"
            )
        else:
            _move_in(directory, name, chosen)


def _start(directory: Path, package: str, is_native: bool, targets: tuple[str, ...]) -> None:
    origin = find_origin()
    for path in create_project(directory, package, origin, is_native, targets):
        click.echo(f"Kept your own {path}")
    click.echo(f"Created the package {package}. Next:\n")
    click.echo(f"  cd {shlex.quote(str(directory))}\n  pip install --editable '.[test]'\n  pytest\n")
    if not targets:
        click.echo('For PyTorch and JAX too, add `targets = ["torch", "jax"]` to [tool.opwright] and run `generate`.')
    if origin is None:
        click.echo("This Opwright has no record of where it came from, so add it to `dependencies` in pyproject.toml.")
    elif origin.startswith(("file:", "git+file:")):
        click.echo(f"The project takes Opwright from {origin}. Before CI or others use it, put a URL that they")
        click.echo("can reach in pyproject.toml.")


def _move_in(directory: Path, name: str | None, targets: tuple[str, ...]) -> None:
    added, advice = adopt_project(directory, name, find_origin(), targets)
    click.echo("\n".join(f"Added {item}" for item in added) or "Nothing was missing.")
    if advice:
        click.echo("\nThese lines are yours to change:\n")
        click.echo("\n".join(f"  - {step}" for step in advice))
