"""Pointwise fusion: elementwise nodes on large arrays become functions that the blocked executor runs."""

from __future__ import annotations

import math
from collections.abc import Hashable
from typing import Any

from opwright.core import shapes
from opwright.dispatch import execution, pointwise
from opwright.graph.control_forms import CALLS, Control
from opwright.graph.ir import CONST, Function, Node, Tensor, every_function
from opwright.graph.passes.dead_code import remove_dead_code
from opwright.graph.passes.grouping import replace_groups

_LONE_FACTOR = 8
"""A node by itself gains only from threads, which take this much more to pay off unless it is `costly`."""
_MOST_AWAITED = 4
"""A group needs all its inputs at once, so it may wait for only so many large results of other nodes."""
_MOST_TENSORS = 48


def fuse_pointwise(function: Function) -> None:
    """Replace each run of elementwise nodes that have one large, known shape by a call of a pointwise function."""
    for each in every_function([function]):
        if not each.is_pointwise and any(map(_is_fusable, each.nodes)):
            replace_groups(each, _kinds(each).get, _call, smallest=2)
            replace_groups(each, {node: kind for node, kind in _kinds(each).items() if _pays_alone(node)}.get, _call)
            remove_dead_code(each)  # the constants that groups took in


def has_at_least(tensor: Tensor, size: int) -> bool:
    return shapes.is_known(tensor.shape) and math.prod(tensor.shape) >= size


def _pays_alone(node: Node) -> bool:
    return "costly" in node.op.traits or has_at_least(node.results[0], _LONE_FACTOR * execution.LARGE)


def _is_fusable(node: Node) -> bool:
    op, size = node.op, execution.LARGE
    if not (op.is_elementwise and node.results and all(has_at_least(tensor, size) for tensor in node.results)):
        return False
    tensors = [*node.operands, *node.results]
    return (
        not op.is_stateful
        and (op.kernel or op.decomposition) is not None
        and node.is_rewritable
        and len(tensors) <= _MOST_TENSORS
        and all(shapes.is_known(t.shape) and not t.dtype.hasobject and not t.dtype.names for t in tensors)
        and any(tensor.node.op is not CONST for tensor in node.operands)
        and pointwise.is_thread_safe(op, node.inputs, node.attrs)
    )


def _kinds(function: Function) -> dict[Node, Hashable]:
    """Nodes may share a group if they have one shape, and lie in one stretch of the function."""
    kinds: dict[Node, Hashable] = {}
    stretch = awaited = 0
    touched: set[Tensor] = set()
    for node in function.nodes:
        if _is_fusable(node):
            arrays = {tensor for tensor in (*node.operands, *node.results) if tensor.shape}
            if awaited > _MOST_AWAITED or len(touched | arrays) > _MOST_TENSORS:
                stretch, awaited, touched = stretch + 1, 0, set()
            touched |= arrays
            kinds[node] = stretch, node.results[0].shape
        elif touched and node.op is not CONST:
            awaited += any(has_at_least(tensor, execution.LARGE) for tensor in node.results)
    return kinds


def _call(callee: Function, arguments: list[Tensor]) -> list[Any]:
    callee.name, callee.is_pointwise = "fused", True
    return Control(CALLS, None, arguments, (callee,)).run("call")
