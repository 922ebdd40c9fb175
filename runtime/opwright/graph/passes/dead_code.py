"""Dead code elimination."""

from __future__ import annotations

from collections.abc import Iterable

from opwright.graph.ir import Function, Node, Tensor, every_function


def remove_dead_code(function: Function) -> None:
    """Drop the nodes that are not stateful and that no result depends on."""
    for each in every_function([function]):
        each.nodes, each.compiled = live_part(each, each.outputs)[0], None


def live_part(function: Function, wanted: Iterable[Tensor]) -> tuple[list[Node], set[Tensor]]:
    """Return the nodes that must run to compute `wanted` or for their effects, and all the tensors that those use."""
    used = set(wanted)
    nodes = []
    for node in reversed(function.nodes):
        if not used.isdisjoint(node.results) or node.is_stateful:
            nodes.append(node)
            used.update(node.operands)
    return nodes[::-1], used
