"""Limiting which paths a loaded model may open."""

from __future__ import annotations

import contextvars
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from opwright.core.dtypes import Array
from opwright.system.interrupts import TemporaryChange

_granted: contextvars.ContextVar[frozenset[bytes]] = contextvars.ContextVar("granted", default=frozenset())
# TensorFlow's savers add this suffix to a prefix to name the temporary shards that they later merge.
_SHARD = re.compile(rb"_temp(_[0-9a-f]+)?/part(-\d+-of-\d+)?\Z")


def grant_paths(paths: Iterable[bytes]) -> TemporaryChange:
    """Return a context in which a model may open `paths`, because its caller fed them to it."""
    granted, earlier = frozenset(paths) - {b""}, _granted.get()
    return TemporaryChange(lambda: _granted.set(granted), lambda: _granted.set(earlier))


def is_inside(path: str | os.PathLike[str], folders: Iterable[str | Path]) -> bool:
    """Tell whether `path`, with its links followed, is in one of `folders`, which must hold no links themselves."""
    real = Path(os.path.realpath(path))
    return any(folder in real.parents for folder in map(Path, folders))


def check_paths(paths: Array, folders: Sequence[str]) -> Array:
    """Return `paths` if each was granted or lies inside one of `folders`, and raise `PermissionError` otherwise."""
    granted = _granted.get()
    for path in paths.ravel().tolist():
        if path in granted or _SHARD.sub(b"", path) in granted:
            continue
        name = os.fsdecode(path)
        if not folders:
            raise PermissionError(f"a model may write only to a path that it is fed, not to {name!r}")
        # The path may be a checkpoint's prefix, so the files that start with it must not link outside either.
        folder, start = os.path.split(name)
        if not is_inside(name, folders) or not all(
            is_inside(other, folders) for other in Path(folder).glob("*.*") if other.name.startswith(f"{start}.")
        ):
            raise PermissionError(f"a model may read only inside its folder or a path that it is fed, not {name!r}")
    return paths
