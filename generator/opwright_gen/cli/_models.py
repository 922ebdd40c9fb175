"""What `inspect` and `run` share: the options that load a model, and tables in which its text stays text."""

from __future__ import annotations

import contextlib
import importlib
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, TypeVar

import click

from opwright.backends.selection import BackendName
from opwright.core.errors import OpError
from opwright_gen.cli._completion import directories, paths
from opwright_gen.diagnostics import printable, printable_lines

if TYPE_CHECKING:
    from opwright.tensorflow.model import Model

Command = TypeVar("Command", bound=Callable[..., Any])


def model_options(command: Command) -> Command:
    for option in (
        click.option(
            "--library",
            "libraries",
            metavar="PACKAGE",
            multiple=True,
            shell_complete=directories,
            help="A generated package of custom ops.",
        ),
        click.option("--tag", "tags", multiple=True, help="A tag of the SavedModel's graph.  [default: serve]"),
        click.option(
            "--checkpoint",
            metavar="PREFIX",
            shell_complete=paths,
            help="Restore variables from this instead of the model's own.",
        ),
        click.option(
            "--fetch", "fetches", metavar="TENSOR", multiple=True, help="An output, in place of the usual ones."
        ),
        click.argument("path", metavar="MODEL", type=click.Path(path_type=Path)),
    ):
        command = option(command)
    return command


@contextlib.contextmanager
def explained() -> Iterator[None]:
    """End with the message, and status 1."""
    try:
        yield
    except (OpError, OSError) as error:
        raise click.ClickException(printable_lines(str(error))) from None


def load_model(
    path: Path, libraries: Sequence[str], tags: Sequence[str], checkpoint: str | None, backend: BackendName = "numpy"
) -> Model:
    from opwright.tensorflow.model import load

    return load(path, _import_libraries(libraries), tags or None, checkpoint, backend=backend)


def load_graph_alone(path: Path, libraries: Sequence[str], tags: Sequence[str]) -> Model:
    """Read a model without its weights. It can be described, but not run."""
    from opwright.tensorflow.files import read_model
    from opwright.tensorflow.model import Model, prefix_errors

    file = read_model(path, tags or None, with_weights=False)
    with prefix_errors(f"cannot load {file.path}"):
        return Model(file, _import_libraries(libraries))


def _import_libraries(libraries: Sequence[str]) -> list[ModuleType]:
    if libraries:
        sys.path.insert(0, str(Path.cwd()))
    try:
        return [importlib.import_module(name.rstrip("/\\")) for name in libraries]  # as a shell completes it
    except (ImportError, TypeError, ValueError) as error:
        raise click.UsageError(f"cannot import the library: {error}") from None


def table(rows: Iterable[Sequence[str]], indent: str = "") -> str:
    cells = [list(map(printable, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(indent + "  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
