"""Which paths a loaded model may open."""

from __future__ import annotations

import contextvars
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from opwright.core.dtypes import Array
from opwright.system.interrupts import TemporaryChange

_granted: contextvars.ContextVar[frozenset[bytes]] = contextvars.ContextVar("granted", default=frozenset())
# What TensorFlow's savers add to a prefix, for the shards that they then merge.
_SHARD = re.compile(rb"_temp(_[0-9a-f]+)?/part(-\d+-of-\d+)?\Z")


def granting(paths: Iterable[bytes]) -> TemporaryChange:
    granted, earlier = frozenset(paths) - {b""}, _granted.get()
    return TemporaryChange(lambda: _granted.set(granted), lambda: _granted.set(earlier))


def is_inside(path: str | os.PathLike[str], folders: Iterable[str | Path]) -> bool:
    """Whether `path` is in one of `folders`, which have no links in them, once its own links are followed."""
    real = Path(os.path.realpath(path))
    return any(folder in real.parents for folder in map(Path, folders))


def confined(paths: Array, folders: Sequence[str]) -> Array:
    granted = _granted.get()
    for path in paths.ravel().tolist():
        if path in granted or _SHARD.sub(b"", path) in granted:
            continue
        name = os.fsdecode(path)
        if not folders:
            raise PermissionError(f"a model may write only to a path that it is fed, not to {name!r}")
        # It may be a checkpoint's prefix, and those files may be links too.
        folder, start = os.path.split(name)
        if not is_inside(name, folders) or not all(
            is_inside(other, folders) for other in Path(folder).glob("*.*") if other.name.startswith(f"{start}.")
        ):
            raise PermissionError(f"a model may read only inside its folder or a path that it is fed, not {name!r}")
    return paths
