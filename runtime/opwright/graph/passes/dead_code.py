"""Dead code elimination."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from opwright.graph.ir import Function, Node, Tensor, every_function, every_node


def remove_dead_code(function: Function) -> None:
    """Drop the nodes that no result depends on, unless they are stateful or check values."""
    for each in every_function([function]):
        each.nodes, each.compiled = live_part(each, each.outputs)[0], None


def live_part(
    function: Function,
    wanted: Iterable[Tensor],
    list_needs: Callable[[Node, set[Tensor]], list[Tensor]] = lambda node, _: node.operands,
) -> tuple[list[Node], set[Tensor]]:
    """Return the nodes that must run for `wanted`, for their effects or for their checks, and the tensors they use.

    `list_needs` takes such a node and the tensors that later ones use, and returns the operands that it needs.
    """
    used = set(wanted)
    nodes = []
    for node in reversed(function.nodes):
        if not used.isdisjoint(node.results) or node.is_stateful or _checks_values(node):
            nodes.append(node)
            used.update(list_needs(node, used))
    return nodes[::-1], used


def _checks_values(node: Node) -> bool:
    """The gradient of `log(x)` does not need the logarithm, but a call outside an op's domain must still raise."""
    return any(each.op.domain or "validates" in each.op.traits for each in (node, *every_node(node.functions)))
