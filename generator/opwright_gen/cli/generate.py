"""`opwright generate`, also installed as `generate`."""

from __future__ import annotations

import atexit
import contextlib
import gc

import click

from opwright.system.folder_locks import lock_folder
from opwright_gen import progress
from opwright_gen.cli._command import HELP_FLAGS, Interruptible
from opwright_gen.cli._completion import categories, directories, op_names
from opwright_gen.cli._reporting import reported
from opwright_gen.diagnostics import amount
from opwright_gen.generation import generate_package, plan_generation
from opwright_gen.settings import Settings, resolve_settings
from opwright_gen.watching import saves


@click.command(cls=Interruptible, context_settings=HELP_FLAGS)
@click.argument("ops", nargs=-1, shell_complete=op_names)
@click.option(
    "--category", metavar="NAME", shell_complete=categories, help="Generate only this category, or only OPS from it."
)
@click.option(
    "--source_dir",
    "--source-dir",
    metavar="DIR",
    shell_complete=directories,
    help="The definitions.  [default: the standard library]",
)
@click.option(
    "--output_dir",
    "--output-dir",
    metavar="DIR",
    shell_complete=directories,
    help="The package's own directory.  [default: generated]",
)
@click.option("--namespace", metavar="NAME", help="The package's import name, if that is not the directory's.")
@click.option(
    "--api_dirs",
    "--api-dirs",
    metavar="DIR,...",
    shell_complete=directories,
    help="Overrides of `summary`, `description` and `python`.",
)
@click.option(
    "--template_dirs",
    "--template-dirs",
    metavar="DIR,...",
    shell_complete=directories,
    help="Your own Jinja templates.",
)
@click.option(
    "--targets", metavar="NAME,...", help="Add modules for torch, jax or both.  [default: those that the package has]"
)
@click.option("--replace", is_flag=True, help="Make the category exactly OPS, instead of adding them to it.")
@click.option(
    "--check", is_flag=True, help="Write nothing; exit 1 with a diff if a file is stale, missing or orphaned."
)
@click.option("--watch", is_flag=True, help="Generate again whenever a definition or a template is saved.")
def generate(
    ops: tuple[str, ...], category: str | None, replace: bool, check: bool, watch: bool, **flags: str | None
) -> None:
    """Generate a Python package from op definitions.

    With no OPS, the package mirrors the definitions. Named OPS are added to what it already holds.
    Defaults come from [tool.opwright] in the nearest pyproject.toml.

    \b
    Examples:
      generate --category=math Mul Conj
      generate --source_dir=opdefs --output_dir=my_ops
      generate --targets=torch,jax
      generate --check
    """
    if replace and not ops:
        raise click.UsageError("--replace needs the ops that the category is to hold")
    if check and watch:
        raise click.UsageError("--check and --watch do not go together")
    with reported():
        settings = resolve_settings(**flags)

    atexit.register(gc.freeze)  # spares a last search for garbage through the whole model

    def run() -> None:
        with reported():
            if check:
                _check(settings, category, ops, replace)
            else:
                _write(settings, category, ops, replace)

    if not watch:
        return run()
    click.echo(f"watching {', '.join(map(str, settings.input_dirs))}; press Ctrl+C to stop")
    with reported(), contextlib.suppress(KeyboardInterrupt):
        for _ in saves(settings.input_dirs):
            try:
                run()
            except click.ClickException as error:
                click.echo(error.format_message(), err=True)
            except click.exceptions.Exit:
                continue  # the faults have been shown


def _write(settings: Settings, category: str | None, ops: tuple[str, ...], replace: bool) -> None:
    with progress.shown("Reading definitions"):
        count = len(generate_package(settings, category, ops, replace))
    outcome = f"{amount(count, 'file')} changed" if count else "up to date"
    click.echo(f"{settings.output_dir}: {outcome}")


def _check(settings: Settings, category: str | None, ops: tuple[str, ...], replace: bool) -> None:
    with progress.shown("Reading definitions"), lock_folder(settings.output_dir):
        plan = plan_generation(settings, category, ops, replace, keep_selection=not ops and category is None)
        changes = plan.changes()
    for change in changes:
        click.echo("\n".join(plan.diff(change)))
    if changes:
        click.echo(f"{plan.directory} is out of date; run `generate`", err=True)
        raise click.exceptions.Exit(1)
    click.echo(f"{plan.directory}: up to date")
