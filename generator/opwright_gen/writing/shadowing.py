"""Finding the user's modules in a package that Python would import in place of generated modules and functions."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from pathlib import Path

from opwright_gen.diagnostics import Faults, Position, Source

_EXTENSION_MODULE = re.compile(r"(\w+)(\.[\w-]+)?\.(so|pyd)")
_MODULE = re.compile(rf"{_EXTENSION_MODULE.pattern}|\w+\.pyc?")


def check_shadowing(package: Path, files: Collection[str], functions: Collection[str], listed: Collection[str]) -> None:
    """Raise a fault for each. `files` are about to be written, and those that the manifest has `listed` are ours."""
    faults = Faults()
    for name, file in _find_modules(package, files):
        if file in listed and file not in files:
            continue  # This run removes it.
        # Python prefers a package, and then an extension module, to a source file of the same name.
        if f"{name}.py" in files and ("/" in file or _EXTENSION_MODULE.fullmatch(file)):
            problem = f"Python would import this in place of the generated {name}.py"
        elif name in functions:
            problem = f"importing this would replace the generated function `{name}`"
        else:
            continue
        faults.add(Position(Source(str(package / file), file), 1, 1), f"{problem}; rename {file.partition('/')[0]}")
    faults.raise_if_any()


def _find_modules(package: Path, files: Collection[str]) -> Iterator[tuple[str, str]]:
    """Each module that the package will hold, by name, with its file."""
    present = (path.relative_to(package).as_posix() for glob in ("*", "*/__init__.*") for path in package.glob(glob))
    for file in sorted({*present, *files}):
        folder, _, base = file.rpartition("/")
        stem = base.partition(".")[0]
        if _MODULE.fullmatch(base) and (not folder or (stem == "__init__" and folder != "__pycache__")):
            yield folder or stem, file
