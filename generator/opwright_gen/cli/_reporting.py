"""How every command ends on an error: status 1 for faults in files, 2 for wrong usage, and never a traceback."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

import click

from opwright_gen.diagnostics import DefinitionError
from opwright_gen.settings import SettingsError
from opwright_gen.writing.selection import SelectionError


@contextlib.contextmanager
def reported() -> Iterator[None]:
    try:
        yield
    except DefinitionError as error:
        click.echo(error, err=True)
        raise click.exceptions.Exit(1) from None
    except (SettingsError, SelectionError) as error:
        raise click.UsageError(str(error)) from None
    except BrokenPipeError:
        raise  # the reader has seen enough, and click ends quietly
    except OSError as error:
        raise click.ClickException(str(error)) from None
