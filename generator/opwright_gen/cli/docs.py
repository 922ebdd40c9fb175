"""`opwright docs`."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from opwright_gen import progress
from opwright_gen.cli._library import chosen_library, library_options
from opwright_gen.cli._reporting import reported


@click.command()
@click.option(
    "--output_dir",
    "--output-dir",
    "site",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    default="site",
    show_default=True,
    help="Where the site goes.",
)
@click.option("--namespace", metavar="NAME", help="The package's import name.  [default: as for `generate`]")
@click.option("--no_plots", "--no-plots", is_flag=True, help="Draw no plots, and so run none of the library's code.")
@library_options
def docs(site: Path, no_plots: bool, **flags: Any) -> None:
    """Build a searchable static reference site. Needs the libraries of the `docs` extra."""
    try:
        from opwright_gen.site.building import build_site, check_destination
        from opwright_gen.site.plots import draw_plots
    except ModuleNotFoundError as error:
        raise click.ClickException(f"{error.name} is missing; run: pip install sphinx furo markdown-it-py") from None
    with reported(), progress.shown("Reading definitions"):
        check_destination(site)
        library, settings = chosen_library(**flags)
        plots = {} if no_plots else draw_plots(library, settings, _warn)
        build_site(library, settings.namespace, plots, site)
    click.echo(f"Built the site; open {site / 'index.html'}")


def _warn(text: str) -> None:
    with progress.hidden():
        click.echo(text, err=True)
