"""Names that TensorFlow accepts."""

from __future__ import annotations

import itertools
import re
from collections.abc import Container, Sequence

from opwright.graph.ir import Graph

# TensorFlow starts the name of an op with a capital, and ends none in a suffix such as `_1`.
_LIKE_AN_OP = re.compile(r"(?!.*_\d+$)_*[A-Z]\w*")


def node_names(wanted: Sequence[str], taken: Sequence[str] = ()) -> list[str]:
    """Return a distinct valid name for each wanted one. A name that is already valid is kept if possible."""
    names = Graph()  # An empty graph serves to make names unique.
    valid = [re.sub(r"^(?![A-Za-z0-9.])", "node", re.sub(r"[^\w./-]", "_", name, flags=re.ASCII)) for name in wanted]
    for name in taken:
        names.unique_name(name)
    order = sorted(range(len(wanted)), key=lambda place: valid[place] != wanted[place])
    chosen = {place: names.unique_name(valid[place]) for place in order}
    return [chosen[place] for place in range(len(wanted))]


def parameter_names(wanted: Sequence[str]) -> list[str]:
    names = Graph()
    plain = (re.sub(r"[^a-z0-9_]", "_", name.lower()) for name in wanted)
    return [names.unique_name(name if name[:1].isalpha() else f"arg{name}") for name in plain]


def function_name(wanted: str) -> str:
    return re.sub(r"[^\w./-]", "_", wanted, flags=re.ASCII) or "function"


def unique_function_name(stem: str, taken: Container[str]) -> str:
    """Functions share a namespace with every op that the reader has, so a name that could be an op's is numbered."""
    names = itertools.chain([stem], (f"{stem}_{number}" for number in itertools.count(1)))
    return next(name for name in names if name not in taken and not _LIKE_AN_OP.fullmatch(name))
