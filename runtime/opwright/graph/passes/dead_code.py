"""Dead code elimination."""

from __future__ import annotations

from collections.abc import Iterable

from opwright.graph.ir import Function, Node, Tensor, every_function


def remove_dead_code(function: Function) -> None:
    """Drop the nodes that no result depends on, unless they are stateful or check values."""
    for each in every_function([function]):
        # The gradient of `log(x)` does not need the logarithm, but a call outside an op's domain must still raise.
        checks = [node for node in each.nodes if node.op.domain or "validates" in node.op.traits]
        wanted = [*each.outputs, *(result for node in checks for result in node.results)]
        each.nodes, each.compiled = live_part(each, wanted)[0], None


def live_part(function: Function, wanted: Iterable[Tensor]) -> tuple[list[Node], set[Tensor]]:
    """Return the nodes that must run to compute `wanted` or for their effects, and all the tensors that those use."""
    used = set(wanted)
    nodes = []
    for node in reversed(function.nodes):
        if not used.isdisjoint(node.results) or node.is_stateful:
            nodes.append(node)
            used.update(node.operands)
    return nodes[::-1], used
