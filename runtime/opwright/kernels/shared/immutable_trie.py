"""A sparse array that is never changed: an update gives a new one, which shares all but one path with the old."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

_BITS = 5
_WIDTH = 1 << _BITS
_MASK = _WIDTH - 1
_VACANT: list[Any] = [None] * _WIDTH


class PersistentArray(NamedTuple):
    """A 32-way trie, so seven levels cover every int32 index. `None` is an unset item, or a subtree of them.

    No version costs more to use than another, none keeps later ones alive, and threads need no lock.
    """

    root: Any = None
    shift: int = 0
    """How far to shift an index to get its place in the root."""

    @staticmethod
    def of(items: list[Any]) -> PersistentArray:
        shift = 0
        while len(items) > _WIDTH:
            items = [(items[at : at + _WIDTH] + _VACANT)[:_WIDTH] for at in range(0, len(items), _WIDTH)]
            shift += _BITS
        return _from_pair((items + _VACANT[len(items) :] if items else None, shift))

    def get(self, index: int) -> Any:
        node, shift = self
        if index >> shift > _MASK:
            return None
        while node is not None and shift >= 0:
            node = node[index >> shift & _MASK]
            shift -= _BITS
        return node

    def first(self, count: int) -> list[Any]:
        """The items below `count`."""
        nodes, shift = self.root or [], self.shift
        while shift:
            nodes = [child for node in nodes[: (count >> shift) + 1] for child in node or _VACANT]
            shift -= _BITS
        return nodes[:count] + [None] * (count - len(nodes))

    def with_item(self, index: int, item: Any) -> PersistentArray:
        root, top = self._reaching(index)
        root = node = (root or _VACANT).copy()
        shift = top
        while shift:
            place = index >> shift & _MASK
            node[place] = node = (node[place] or _VACANT).copy()
            shift -= _BITS
        node[index & _MASK] = item
        return _from_pair((root, top))

    def truncated(self, count: int) -> PersistentArray:
        """Without the items from `count` on."""
        if self.root is None or count >> self.shift > _MASK:
            return self
        return _from_pair((_truncated(self.root, self.shift, count), self.shift))

    def merged(self, other: PersistentArray, combine: Callable[[Any, Any], Any]) -> PersistentArray:
        """The items of both, combined where both are set. It takes time in proportion to the sparser one."""
        first, second = self._reaching(1 << other.shift), other._reaching(1 << self.shift)
        return PersistentArray(_merged(first.root, second.root, first.shift, combine), first.shift)

    def _reaching(self, index: int) -> PersistentArray:
        if index >> self.shift <= _MASK:
            return self
        return PersistentArray(self.root and [self.root, *_VACANT[1:]], self.shift + _BITS)._reaching(index)


_from_pair = functools.partial(tuple.__new__, PersistentArray)
"""A named tuple's own constructor is written in Python, and takes twice as long."""


def _truncated(node: Any, shift: int, count: int) -> Any:
    place = count >> shift & _MASK
    kept = node[:place] + _VACANT[place:]
    if shift and node[place]:
        kept[place] = _truncated(node[place], shift - _BITS, count)
    return kept


def _merged(first: Any, second: Any, shift: int, combine: Callable[[Any, Any], Any]) -> Any:
    if first is None or second is None:
        return second if first is None else first
    if shift < 0:
        return combine(first, second)
    return [
        b if a is None else a if b is None else _merged(a, b, shift - _BITS, combine)
        for a, b in zip(first, second, strict=True)
    ]
