"""Rewrite the table in docs/numpy-and-scipy.md from `opwright.traceable_numpy_functions()`."""

from __future__ import annotations

import collections
import pkgutil
from pathlib import Path
from types import ModuleType

import opwright as ow
import opwright_ops  # noqa: F401  # Its definitions claim some of the functions.

PAGE = Path(__file__).parent.parent / "docs" / "numpy-and-scipy.md"
HEADER = "| Module | Functions |\n|---|---|\n"


def split_name(name: str) -> tuple[str, str]:
    """The module of a function, and the rest of its name, which for a method includes its owner."""
    module, _, rest = name.rpartition(".")
    while not isinstance(pkgutil.resolve_name(module), ModuleType):
        module, _, owner = module.rpartition(".")
        rest = f"{owner}.{rest}"
    return module, rest


def render_page() -> str:
    functions = collections.defaultdict(list)
    for module, name in map(split_name, ow.traceable_numpy_functions()):
        functions[module].append(f"`{name}`")
    rows = [f"| `{module}` | {', '.join(names)} |\n" for module, names in sorted(functions.items())]
    return PAGE.read_text("utf-8").partition(HEADER)[0] + HEADER + "".join(rows)


if __name__ == "__main__":
    PAGE.write_text(render_page(), "utf-8")
