"""`opwright import-tf`."""

from __future__ import annotations

import re
from pathlib import Path

import click

from opwright.system.atomic_files import make_folder, write_whole
from opwright_gen import progress
from opwright_gen.cli._reporting import reported
from opwright_gen.diagnostics import amount
from opwright_gen.reading.fields import NAME


@click.command("import-tf", short_help="Turn a TensorFlow op list into definitions.")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument("api_defs", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option("--output", type=click.Path(path_type=Path), help="The file to write.  [default: standard output]")
@click.option("--category", default="tf", show_default=True, metavar="NAME", help="The category of the ops.")
def import_tf(file: Path, api_defs: tuple[Path, ...], output: Path | None, category: str) -> None:
    """Turn TensorFlow's text-format op list FILE into definitions.

    API_DEFS are api_def files, or directories of them, with summaries, descriptions and parameter names.
    """
    # Here, so that `opwright --help` loads neither protobuf nor NumPy.
    from opwright_gen.importing.op_lists import import_ops
    from opwright_gen.importing.writing import as_yaml

    if not re.fullmatch(NAME, category):
        raise click.UsageError(f"`{category}` cannot name a category; use ASCII letters, digits and `_`")
    if output and output.exists():
        raise click.UsageError(f"{output} exists; choose another name, or remove it")
    with reported():
        with progress.shown("Reading the op list"):
            ops = import_ops(file, api_defs)
            progress.begin("Writing definitions")
            text = as_yaml(category, ops).encode()
        if output is None:
            click.echo(text, nl=False)
            return
        make_folder(output.parent)
        write_whole(output, text)
    click.echo(f"{output}: {amount(len(ops), 'op')}")
