"""The options with which a command that only reads definitions is told where they are."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from typing import Any, TypeVar

import click

from opwright_gen.cli._completion import directories
from opwright_gen.library import Library, load_library
from opwright_gen.resources import STANDARD_DEFINITIONS, STANDARD_PACKAGE
from opwright_gen.settings import Settings, resolve_settings

Command = TypeVar("Command", bound=Callable[..., None])

_OPTIONS = (
    click.option(
        "--source_dir",
        "--source-dir",
        metavar="DIR",
        shell_complete=directories,
        help="The definitions.  [default: those that `generate` reads]",
    ),
    click.option(
        "--api_dirs", "--api-dirs", metavar="DIR,...", shell_complete=directories, help="Overrides, as for `generate`."
    ),
    click.option("--standard", is_flag=True, help="Read the standard library, even inside a project of your own."),
)


def library_options(command: Command) -> Command:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def chosen_library(standard: bool, **flags: Any) -> tuple[Library, Settings]:
    if standard:
        if flags["source_dir"]:
            raise click.UsageError("give either --standard or --source_dir")
        flags |= {"source_dir": str(STANDARD_DEFINITIONS), "api_dirs": flags["api_dirs"] or ""}
    settings = resolve_settings(**flags)
    library = load_library(settings.source_dir, settings.api_dirs)
    if not library.ops:
        raise click.UsageError(f"{settings.source_dir} holds no definitions")
    if library.is_standard and not flags.get("namespace"):
        settings = dataclasses.replace(settings, namespace=STANDARD_PACKAGE)
    return library, settings
