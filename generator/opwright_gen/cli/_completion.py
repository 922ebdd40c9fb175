"""What a shell offers for each kind of argument."""

from __future__ import annotations

from collections.abc import Callable, Iterable

import click
from click.shell_completion import CompletionItem

from opwright_gen.diagnostics import Faults
from opwright_gen.model import Op
from opwright_gen.reading.directories import read_directory
from opwright_gen.resources import STANDARD_DEFINITIONS
from opwright_gen.settings import SettingsError, resolve_settings

Completer = Callable[[click.Context, click.Parameter, str], list[str]]


def completer(words: Callable[[click.Context], Iterable[str]]) -> Completer:
    def complete(ctx: click.Context, _: click.Parameter, start: str) -> list[str]:
        try:
            return sorted({word for word in words(ctx) if word.startswith(start)})
        except (click.ClickException, SettingsError, OSError):  # the command will say what is wrong
            return []

    return complete


def directories(_: click.Context, __: click.Parameter, start: str) -> list[CompletionItem]:
    return [CompletionItem(start, type="dir")]


def paths(_: click.Context, __: click.Parameter, start: str) -> list[CompletionItem]:
    return [CompletionItem(start, type="file")]


def _ops(ctx: click.Context) -> Iterable[Op]:
    """Those that can be read: a fault in one definition does not hide the others."""
    if ctx.params.get("standard"):
        return read_directory(STANDARD_DEFINITIONS, Faults()).ops.values()
    settings = resolve_settings(source_dir=ctx.params.get("source_dir"), namespace="unused")
    return read_directory(settings.source_dir, Faults()).ops.values()


@completer
def categories(ctx: click.Context) -> Iterable[str]:
    return (op.category for op in _ops(ctx))


@completer
def op_names(ctx: click.Context) -> Iterable[str]:
    return (op.name for op in _ops(ctx) if ctx.params.get("category") in (None, op.category))
