"""Nested tuples, lists, dicts and dataclasses of values, taken apart and put together again."""

from __future__ import annotations

import dataclasses
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import islice
from typing import Any, TypeAlias

import numpy as np

from opwright.core.errors import OpValueError
from opwright.core.tracers import Handle

Structure: TypeAlias = "tuple[type, tuple[Any, ...], tuple[Structure, ...]] | None"
"""Hashable. `None` is a leaf; otherwise a container's type, its keys or fields if it has any, and its children."""

MAX_DEPTH = 100
"""Containers that are nested more deeply are refused, well before Python's own limit on recursion."""

_COMMON_LEAVES = frozenset({np.ndarray, np.float32, np.float64, float})
_ONLY_STRINGS = frozenset({str})
_NONE: Structure = (type(None), (), ())


@dataclasses.dataclass(frozen=True)
class _Attribute:
    """The key of a child that a subclass of `dict`, `list` or `tuple` holds as an attribute, beside its items."""

    name: str

    def __str__(self) -> str:
        return self.name


class _Keys(tuple[Any, ...]):
    """Keys among which `2` and `2.0` differ, with whatever else it takes to rebuild their container."""

    default_factory: Any = None
    aliases: tuple[str, ...] = ()
    """The items that are also attributes."""
    is_own_namespace = False
    """Whether the container is its own `__dict__`."""

    def __eq__(self, other: object) -> bool:
        return type(other) is _Keys and exact_key(self) == exact_key(other) and vars(self) == vars(other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = tuple.__hash__


def exact_key(value: Any) -> tuple[Any, ...]:
    """A key that tells apart what Python calls equal but NumPy does not: `1`, `1.0` and `True`, or `0.0` and `-0.0`."""
    if isinstance(value, (tuple, frozenset)):
        return type(value), *map(exact_key, value)
    return type(value), np.asarray(value).tobytes() if isinstance(value, (float, complex, np.inexact)) else value


def flatten(tree: Any) -> tuple[list[Any], Structure]:
    """Return the leaves of `tree` in order, and the structure from which `unflatten` rebuilds it."""
    leaves: list[Any] = []
    return leaves, _flatten_into(tree, leaves, MAX_DEPTH)


def _flatten_into(tree: Any, leaves: list[Any], depth_left: int) -> Structure:
    kind = type(tree)
    keys: tuple[Any, ...]
    if kind is tuple or kind is list:
        keys, children = (), tree
    elif kind is dict and _ONLY_STRINGS.issuperset(map(type, tree)):
        keys, children = tuple(tree), tree.values()
    elif tree is None:
        return _NONE
    elif kind not in _COMMON_LEAVES and is_container(tree):
        keys, children = _keys_and_children(tree)
    else:
        leaves.append(tree)
        return None
    if not depth_left:
        raise OpValueError(f"a container holds itself, or is nested more than {MAX_DEPTH} deep; pass a flatter one")
    parts: list[Structure] = []
    for child in children:
        if type(child) in _COMMON_LEAVES:
            leaves.append(child)
            parts.append(None)
        else:
            parts.append(_flatten_into(child, leaves, depth_left - 1))
    return kind, keys, tuple(parts)


def _keys_and_children(tree: Any) -> tuple[tuple[Any, ...], Collection[Any]]:
    if not isinstance(tree, (tuple, list, dict)):
        fields = _fields(tree)
        return tuple(fields), fields.values()
    attributes = _attributes(tree)
    if not isinstance(tree, dict):
        if not attributes:
            return (), tree
        labels = getattr(tree, "_fields", ()) or range(len(tree))
        return (*labels, *map(_Attribute, attributes)), [*tree, *attributes.values()]
    items = dict(_storage_of(type(tree)).items(tree))
    aliases = tuple([name for name, value in attributes.items() if name in items and items[name] is value])
    items |= {_Attribute(name): value for name, value in attributes.items() if name not in aliases}
    keys = _Keys(items)
    keys.aliases, keys.is_own_namespace = aliases, getattr(tree, "__dict__", None) is tree
    if isinstance(tree, defaultdict):
        keys.default_factory = tree.default_factory
    return keys, items.values()


def _attributes(container: Any) -> dict[str, Any]:
    state: Any = object.__getstate__(container)
    namespace, slots = state if type(state) is tuple else (state, None)
    return {**(namespace or {}), **(slots or {})}


def _storage_of(kind: type) -> Any:
    """The class whose methods reach a dict's items as they are stored, whatever a subclass overrides."""
    return OrderedDict if issubclass(kind, OrderedDict) else dict


def is_container(value: Any) -> bool:
    return isinstance(value, (tuple, list, dict)) or _is_record(value)


def _is_record(value: Any) -> bool:
    return hasattr(type(value), "__dataclass_fields__") and not isinstance(value, Handle)


def _fields(record: Any) -> dict[str, Any]:
    declared = {field.name: getattr(record, field.name) for field in dataclasses.fields(record)}
    return declared | getattr(record, "__dict__", {})


def unflatten(structure: Structure, leaves: Iterable[Any]) -> Any:
    return _unflatten_from(structure, iter(leaves))


def _unflatten_from(structure: Structure, leaves: Iterator[Any]) -> Any:
    if structure is None:
        return next(leaves)
    kind, keys, parts = structure
    is_plain = kind is list or kind is tuple
    if is_plain and not any(parts):
        return kind(islice(leaves, len(parts)))
    children = [next(leaves) if part is None else _unflatten_from(part, leaves) for part in parts]
    if is_plain:
        return kind(children)
    if kind is dict:
        return dict(zip(keys, children, strict=True))
    return None if structure == _NONE else _rebuild(kind, keys, children)


def _rebuild(kind: Any, keys: Any, children: list[Any]) -> Any:
    """An instance of a user's class. Its `__init__` is not run, as that may not expect tracers, gradients or axes."""
    if not issubclass(kind, (tuple, list, dict)):
        tree, attributes = object.__new__(kind), dict(zip(keys, children, strict=True))
    else:
        attributes = {key.name: child for key, child in zip(keys, children, strict=False) if type(key) is _Attribute}
        items = children[: len(children) - len(attributes)]
        if issubclass(kind, dict):
            tree = _rebuild_dict(kind, keys, items)
        elif issubclass(kind, list):
            list.extend(tree := list.__new__(kind), items)
        else:
            try:
                tree = tuple.__new__(kind, items)
            except TypeError:  # A tuple type that is written in C has to be made by its own constructor.
                tree = kind(items)
    for name, value in attributes.items():
        object.__setattr__(tree, name, value)
    return tree


def _rebuild_dict(kind: Any, keys: _Keys, values: list[Any]) -> Any:
    storage, items = _storage_of(kind), dict(zip(keys, values, strict=False))
    tree = storage.__new__(kind)
    for key, value in items.items():
        storage.__setitem__(tree, key, value)
    if keys.default_factory is not None:
        object.__setattr__(tree, "default_factory", keys.default_factory)
    for name, value in [("__dict__", tree)] if keys.is_own_namespace else [(n, items[n]) for n in keys.aliases]:
        object.__setattr__(tree, name, value)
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
    own_keys, children = _keys_and_children(tree) if is_container(tree) else ((), ())
    is_alike = is_container(tree) and isinstance(tree, (tuple, list)) == issubclass(kind, (tuple, list))
    if is_alike and not isinstance(tree, (tuple, list)) and set(own_keys) == set(keys):
        children = list(map(dict(zip(own_keys, children, strict=True)).get, keys))
    elif is_alike and isinstance(tree, (tuple, list)) and len(children) == len(parts):
        children = list(children)
    elif structure == _NONE or (spread and not is_container(tree)):
        children = [tree] * len(parts)
    else:
        raise OpValueError(f"{what} must be nested like {describe(structure)}, got {describe(flatten(tree)[1])}")
    return [
        leaf for part, child in zip(parts, children, strict=True) for leaf in leaves_like(part, child, what, spread)
    ]


def describe(structure: Structure) -> str:
    return repr(unflatten(structure, iter(lambda: ..., None))).replace("Ellipsis", "*")
