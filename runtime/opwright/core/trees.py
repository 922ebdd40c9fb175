"""Nested tuples, lists and dicts of values, taken apart and put together again."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, TypeAlias

import numpy as np

from opwright.core.errors import OpValueError

Structure: TypeAlias = "tuple[type, tuple[Any, ...], tuple[Structure, ...]] | None"
"""Hashable. `None` is a leaf; otherwise a container's type, its keys if it is a dict, and its children."""

_COMMON_LEAVES = frozenset({np.ndarray, np.float32, np.float64, float})
_NOTHING: Structure = (type(None), (), ())


def flatten(tree: Any) -> tuple[list[Any], Structure]:
    leaves: list[Any] = []
    return leaves, _take_apart(tree, leaves)


def _take_apart(tree: Any, leaves: list[Any]) -> Structure:
    if isinstance(tree, (tuple, list)):
        if _COMMON_LEAVES.issuperset(map(type, tree)):
            leaves += tree
            return type(tree), (), (None,) * len(tree)
        return type(tree), (), tuple([_take_apart(child, leaves) for child in tree])
    if isinstance(tree, dict):
        return dict, tuple(tree), tuple([_take_apart(child, leaves) for child in tree.values()])
    if tree is None:
        return _NOTHING
    leaves.append(tree)
    return None


def unflatten(structure: Structure, leaves: Iterable[Any]) -> Any:
    return _put_together(structure, iter(leaves))


def _put_together(structure: Structure, leaves: Iterator[Any]) -> Any:
    if structure is None:
        return next(leaves)
    kind, keys, parts = structure
    if (kind is list or kind is tuple) and not any(parts):
        return kind(islice(leaves, len(parts)))
    children = [next(leaves) if part is None else _put_together(part, leaves) for part in parts]
    if kind is dict:
        return dict(zip(keys, children, strict=True))
    return kind(*children) if hasattr(kind, "_fields") else None if structure == _NOTHING else kind(children)


def paths(structure: Structure) -> Iterator[tuple[str, ...]]:
    """For each leaf, the keys, fields and indices that lead to it."""
    if structure is None:
        yield ()
        return
    kind, keys, children = structure
    labels = keys or getattr(kind, "_fields", ()) or range(len(children))
    for key, child in zip(labels, children, strict=True):
        for path in paths(child):
            yield (str(key), *path)


def map_leaves(function: Callable[[Any], Any], tree: Any) -> Any:
    leaves, structure = flatten(tree)
    return unflatten(structure, map(function, leaves))


def leaves_like(structure: Structure, tree: Any, what: str, spread: bool = False) -> list[Any]:
    """One item of `tree` per leaf of `structure`. With `spread`, a single value may stand for a whole container."""
    if structure is None:
        return [tree]
    kind, keys, parts = structure
    if isinstance(tree, dict) and kind is dict and set(tree) == set(keys):
        children = [tree[key] for key in keys]
    elif isinstance(tree, (tuple, list)) and kind is not dict and len(tree) == len(parts):
        children = list(tree)
    elif structure == _NOTHING or (spread and not isinstance(tree, (tuple, list, dict))):
        children = [tree] * len(parts)
    else:
        raise OpValueError(f"{what} must be nested like {describe(structure)}, got {describe(flatten(tree)[1])}")
    return [
        leaf for part, child in zip(parts, children, strict=True) for leaf in leaves_like(part, child, what, spread)
    ]


def describe(structure: Structure) -> str:
    return repr(unflatten(structure, iter(lambda: ..., None))).replace("Ellipsis", "*")
