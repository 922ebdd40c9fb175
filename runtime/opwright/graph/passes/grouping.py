"""Gathering neighbouring nodes of one kind into a function, so that a back end can take them whole."""

from __future__ import annotations

import collections
import graphlib
import heapq
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, TypeAlias, TypeVar

from opwright.graph.control_forms import CALLS, Control
from opwright.graph.ir import CONST, Function, Node, Tensor, every_function
from opwright.graph.passes.rewriting import make_function, rewrite_one

Item = TypeVar("Item")
Key: TypeAlias = Callable[[Node], Hashable | None]
"""The kind of a node, or `None` to leave it where it is."""


def by_device(node: Node) -> str | None:
    """A key for `group`: the node's device."""
    return node.device


def by_library(node: Node) -> str | None:
    """A key for `group`: the package that defines the node's op, or `None` for the standard library."""
    return None if node.op.package == CONST.package else node.op.package


def group(function: Function, key: Key = by_device) -> None:
    """Replace each connected run of nodes that have the same key by a call of a new function.

    Args:
        function: The function to change, with its callees.
        key: Maps a node to a hashable value, or to `None` to leave the node where it is.
    """
    for each in every_function([function]):
        replace_groups(each, key, call_group)


def call_group(callee: Function, arguments: list[Tensor]) -> list[Any]:
    return Control(CALLS, None, arguments, (callee,)).run("call")


def replace_groups(
    function: Function,
    key: Key,
    replace: Callable[[Function, list[Tensor]], Sequence[Any]],
    takes_control: bool = False,
) -> None:
    """Move each group of nodes into a new function, and put `replace(new_function, arguments)` in its place."""
    keys = {
        node: None if node.op is CONST or (node.op.tracing and not takes_control) else key(node)
        for node in function.nodes
    }
    if all(kind is None for kind in keys.values()):
        return
    units = _partition(keys)
    unit_of = {node: index for index, unit in enumerate(units) for node in unit}
    exported = {t for node in function.nodes for t in node.operands if unit_of.get(t.node) != unit_of[node]}
    exported.update(function.outputs)
    stand_ins: dict[Node, Function] = {}
    function.nodes = []
    for unit in units:
        if keys[unit[0]] is None:
            function.nodes += unit
            continue
        callee, arguments, results = _outline(unit, exported, f"group_{len(stand_ins)}")
        # A node that only holds the group's place until the rewrite below.
        stand_in = Node(unit[0].op, (arguments,), {}, callee.name, function.context._replace(origin=unit[0].origin))
        stand_in.results, stand_ins[stand_in] = results, callee
        function.nodes.append(stand_in)
    rewrite_one(function, lambda node: replace(stand_ins[node], node.operands) if node in stand_ins else None)


def _partition(keys: dict[Node, Hashable | None]) -> list[list[Node]]:
    """Return the nodes in groups, in an order in which the groups can run.

    Edges within a stage join equal keys only, so no path can leave a group and come back to it.
    """
    needs: dict[Node, list[Node]] = {}
    last_stateful: list[Node] = []
    for node in keys:
        needs[node] = [tensor.node for tensor in node.operands if tensor.node in keys and tensor.node.op is not CONST]
        if node.is_stateful:
            needs[node], last_stateful = needs[node] + last_stateful, [node]
    stages = _assign_stages(keys, needs)
    links = (
        [node, *(earlier for earlier in needs[node] if kind is not None and stages[earlier] == stages[node])]
        for node, kind in keys.items()
    )
    return _sort_groups(find_components(links), needs)


def find_components(links: Iterable[Sequence[Item]]) -> list[list[Item]]:
    """Partition the items so that those of each link lie together. Items keep the order in which they first appear."""
    leaders: dict[Item, Item] = {}

    def find_leader(item: Item) -> Item:
        while leaders.setdefault(item, item) is not item:
            leaders[item] = leaders[leaders[item]]
            item = leaders[item]
        return item

    for link in links:
        for item in link:
            leaders[find_leader(item)] = find_leader(link[0])
    components = collections.defaultdict(list)
    for item in leaders:
        components[find_leader(item)].append(item)
    return list(components.values())


def _assign_stages(keys: dict[Node, Hashable | None], needs: dict[Node, list[Node]]) -> dict[Node, int]:
    """Number each node by how often the key changes on the way to it, or higher if it can then join its user."""
    stages: dict[Node, int] = {}
    for node, kind in keys.items():
        stages[node] = max((stages[earlier] + (keys[earlier] != kind) for earlier in needs[node]), default=0)
    latest: dict[Node, tuple[int, bool]] = {}
    for node, kind in reversed(keys.items()):
        stage, stays_apart = latest.get(node, (0, True))
        stages[node] = stages[node] if stays_apart else stage
        for earlier in needs[node]:
            differs = keys[earlier] != kind
            limit = stages[node] - differs, differs
            latest[earlier] = min(latest.get(earlier, limit), limit)
    return stages


def _sort_groups(units: list[list[Node]], needs: dict[Node, list[Node]]) -> list[list[Node]]:
    """Sort the groups, each as near as possible to its last node's position, so that results are not kept long."""
    places = {node: -1 if node.op is CONST else place for place, node in enumerate(needs)}
    units = sorted(units, key=lambda unit: places[unit[-1]])
    ranks = {node: rank for rank, unit in enumerate(units) for node in unit}
    sorter = graphlib.TopologicalSorter(
        {rank: {ranks[earlier] for node in unit for earlier in needs[node]} - {rank} for rank, unit in enumerate(units)}
    )
    sorter.prepare()
    ready: list[int] = []
    ordered = []
    while sorter.is_active():
        for rank in sorter.get_ready():
            heapq.heappush(ready, rank)
        ordered.append(units[ready[0]])
        sorter.done(heapq.heappop(ready))
    return ordered


def _outline(nodes: list[Node], exported: set[Tensor], name: str) -> tuple[Function, list[Tensor], list[Tensor]]:
    """Copy `nodes` into a new function. Return it, with the outer tensors that are its arguments and its results."""
    inside = set(nodes)
    outer = dict.fromkeys(tensor for node in nodes for tensor in node.operands if tensor.node not in inside)
    arguments = [tensor for tensor in outer if tensor.node.op is not CONST]
    results = [tensor for node in nodes for tensor in node.results if tensor in exported]
    constants = [tensor.node for tensor in outer if tensor.node.op is CONST]
    return make_function(name, arguments, constants + nodes, results), arguments, results
