"""A sparse array that is never changed: an update gives a new one, which shares all but one path with the old."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

_BITS = 5
_WIDTH = 1 << _BITS
_MASK = _WIDTH - 1
_VACANT: list[Any] = [None] * _WIDTH


class ImmutableTrie(NamedTuple):
    """A 32-way trie, so seven levels cover every int32 index. `None` is an unset item, or a subtree of them.

    No version costs more to use than another, none keeps later ones alive, and threads need no lock. With the hash
    trie of the library `rpds` in its place, the compiled gradient of a `scan` takes 20% longer.
    """

    root: Any = None
    shift: int = 0
    """How far to shift an index to get its place in the root."""

    @staticmethod
    def from_list(items: list[Any]) -> ImmutableTrie:
        shift = 0
        while len(items) > _WIDTH:
            items = [(items[at : at + _WIDTH] + _VACANT)[:_WIDTH] for at in range(0, len(items), _WIDTH)]
            shift += _BITS
        return ImmutableTrie(items + _VACANT[len(items) :] if items else None, shift)

    def get(self, index: int) -> Any:
        node, shift = self
        if index >> shift > _MASK:
            return None
        while node is not None and shift >= 0:
            node = node[index >> shift & _MASK]
            shift -= _BITS
        return node

    def to_list(self, count: int) -> list[Any]:
        """List the items below index `count`, with `None` for those that are unset."""
        nodes, shift = self.root or [], self.shift
        while shift:
            nodes = [child for node in nodes[: (count >> shift) + 1] for child in node or _VACANT]
            shift -= _BITS
        return nodes[:count] + [None] * (count - len(nodes))

    def with_item(self, index: int, item: Any) -> ImmutableTrie:
        root, top = self._grow_to(index)
        root = node = (root or _VACANT).copy()
        shift = top
        while shift:
            place = index >> shift & _MASK
            node[place] = node = (node[place] or _VACANT).copy()
            shift -= _BITS
        node[index & _MASK] = item
        return ImmutableTrie(root, top)

    def truncate(self, count: int) -> ImmutableTrie:
        """Return the trie without the items from `count` on."""
        if self.root is None or count >> self.shift > _MASK:
            return self
        return ImmutableTrie(_truncate_node(self.root, self.shift, count), self.shift)

    def merge(self, other: ImmutableTrie, combine: Callable[[Any, Any], Any]) -> ImmutableTrie:
        """Return the items of both tries, combined where both are set, in time proportional to the sparser one."""
        first, second = self._grow_to(1 << other.shift), other._grow_to(1 << self.shift)
        return ImmutableTrie(_merge_nodes(first.root, second.root, first.shift, combine), first.shift)

    def _grow_to(self, index: int) -> ImmutableTrie:
        """Return the same items in a trie that is deep enough to hold `index`."""
        if index >> self.shift <= _MASK:
            return self
        return ImmutableTrie(self.root and [self.root, *_VACANT[1:]], self.shift + _BITS)._grow_to(index)


def _truncate_node(node: Any, shift: int, count: int) -> Any:
    place = count >> shift & _MASK
    kept = node[:place] + _VACANT[place:]
    if shift and node[place]:
        kept[place] = _truncate_node(node[place], shift - _BITS, count)
    return kept


def _merge_nodes(first: Any, second: Any, shift: int, combine: Callable[[Any, Any], Any]) -> Any:
    if first is None or second is None:
        return second if first is None else first
    if shift < 0:
        return combine(first, second)
    return [
        b if a is None else a if b is None else _merge_nodes(a, b, shift - _BITS, combine)
        for a, b in zip(first, second, strict=True)
    ]
