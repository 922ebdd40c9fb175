"""Which of a library's ops a package holds."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence

from opwright_gen.diagnostics import suggestion
from opwright_gen.library import Library
from opwright_gen.model import Op
from opwright_gen.writing.manifest import Manifest, Selection


class SelectionError(Exception):
    """The command names an op or a category that the library lacks."""


def updated(
    manifest: Manifest, library: Library, category: str | None, names: Sequence[str], replace: bool
) -> Selection:
    """The selection after a run that asks for `names`, or else for all of `category`, or for everything."""
    if category is None and not names:
        return None
    categories = {op.category for op in library.ops.values()}
    # A category whose definitions are all gone can still be named, to remove its code.
    if category is not None and category not in categories and f"{category}_ops.py" not in manifest.files:
        raise SelectionError(f"unknown category `{category}`{suggestion(category, sorted(categories))}")
    present = dict.fromkeys(name for name in categories if f"{name}_ops.py" in manifest.files)
    selection = dict(present if manifest.selection is None else manifest.selection)
    asked: dict[str, set[str]] = {}
    for name in names:
        if name not in library.ops:
            raise SelectionError(f"unknown op `{name}`{suggestion(name, library.ops)}")
        if category not in (None, home := library.ops[name].category):
            raise SelectionError(f"`{name}` is in the category `{home}`, not `{category}`")
        asked.setdefault(home, set()).add(name)
    for home, wanted in asked.items():
        held = () if replace else selection.get(home, ())
        selection[home] = None if held is None else tuple(sorted(wanted.union(held)))
    if category is not None and not names:
        selection[category] = None
    return pruned(selection, library)


def pruned(selection: Selection, library: Library) -> Selection:
    """`selection` without what the library no longer defines, in the one form that it is stored in."""
    if selection is None:
        return None
    categories = {op.category for op in library.ops.values()}
    kept: dict[str, tuple[str, ...] | None] = {c: None for c in categories if selection.get(c, ()) is None}
    for name in sorted(name for names in selection.values() for name in names or () if name in library.ops):
        home = library.ops[name].category  # it may have moved
        if (held := kept.get(home, ())) is not None:
            kept[home] = (*held, name)
    return None if kept == dict.fromkeys(categories) else kept


def selected_ops(selection: Selection, library: Library) -> list[Op]:
    """The ops to generate.

    A standard op that their formulas call is imported from the standard package. One of the library's own
    has no other home, so it comes along, hidden.
    """
    ops = {
        op.name: op
        for op in library.ops.values()
        if selection is None or (names := selection.get(op.category, ())) is None or op.name in names
    }
    pending = [] if library.is_standard or selection is None else list(ops.values())
    while pending:
        for callee in library.callees(pending.pop()):
            if callee.name not in ops:
                ops[callee.name] = dataclasses.replace(callee, python=callee.python._replace(hidden=True))
                pending.append(callee)
    return list(ops.values())
