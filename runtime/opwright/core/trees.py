"""Nested tuples, lists, dicts and dataclasses of values, taken apart and put together again."""

from __future__ import annotations

import dataclasses
import operator
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, TypeAlias

import numpy as np

from opwright.core.errors import OpValueError
from opwright.core.values import Handle

Structure: TypeAlias = "tuple[type, tuple[Any, ...], tuple[Structure, ...]] | None"
"""Hashable. `None` is a leaf; otherwise a container's type, its keys or fields if it has any, and its children."""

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
        return type(tree), tuple(tree), tuple([_take_apart(child, leaves) for child in tree.values()])
    if tree is None:
        return _NOTHING
    if type(tree) not in _COMMON_LEAVES and _is_record(tree):
        fields = _fields(tree)
        return type(tree), tuple(fields), tuple([_take_apart(child, leaves) for child in fields.values()])
    leaves.append(tree)
    return None


def is_container(value: Any) -> bool:
    return isinstance(value, (tuple, list, dict)) or _is_record(value)


def _is_record(value: Any) -> bool:
    return hasattr(value, "__dataclass_fields__") and not isinstance(value, (type, Handle))


def _fields(record: Any) -> dict[str, Any]:
    declared = {field.name: getattr(record, field.name) for field in dataclasses.fields(record)}
    return declared | getattr(record, "__dict__", {})


def unflatten(structure: Structure, leaves: Iterable[Any]) -> Any:
    return _put_together(structure, iter(leaves))


def _put_together(structure: Structure, leaves: Iterator[Any]) -> Any:
    if structure is None:
        return next(leaves)
    kind, keys, parts = structure
    is_plain = kind is list or kind is tuple
    if is_plain and not any(parts):
        return kind(islice(leaves, len(parts)))
    children = [next(leaves) if part is None else _put_together(part, leaves) for part in parts]
    if is_plain:
        return kind(children)
    if kind is dict:
        return dict(zip(keys, children, strict=True))
    if issubclass(kind, (tuple, list)):
        return kind(*children) if hasattr(kind, "_fields") else kind(children)
    if structure == _NOTHING:
        return None
    # A dataclass's own checks are not run again, as they may not expect tracers, gradients or axes.
    tree: Any = kind() if issubclass(kind, dict) else object.__new__(kind)
    put: Any = operator.setitem if isinstance(tree, dict) else object.__setattr__
    for key, child in zip(keys, children, strict=True):
        put(tree, key, child)
    return tree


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
    if type(tree) in (tuple, list) and kind in (tuple, list) and len(tree) == len(parts) and not any(parts):
        return list(tree)
    by_key = _fields(tree) if _is_record(tree) else tree
    if isinstance(by_key, dict) and not issubclass(kind, (tuple, list)) and set(by_key) == set(keys):
        children = [by_key[key] for key in keys]
    elif isinstance(tree, (tuple, list)) and issubclass(kind, (tuple, list)) and len(tree) == len(parts):
        children = list(tree)
    elif structure == _NOTHING or (spread and not is_container(tree)):
        children = [tree] * len(parts)
    else:
        raise OpValueError(f"{what} must be nested like {describe(structure)}, got {describe(flatten(tree)[1])}")
    return [
        leaf for part, child in zip(parts, children, strict=True) for leaf in leaves_like(part, child, what, spread)
    ]


def describe(structure: Structure) -> str:
    return repr(unflatten(structure, iter(lambda: ..., None))).replace("Ellipsis", "*")
