"""Pointwise fusion: elementwise nodes on large arrays become functions that the blocked executor runs."""

from __future__ import annotations

import math
from collections.abc import Hashable
from typing import Any

from opwright.core import shapes
from opwright.dispatch import execution, pointwise
from opwright.graph.ir import CONST, Function, Node, Tensor, every_function
from opwright.graph.passes.dead_code import remove_dead_code
from opwright.graph.passes.grouping import call_group, replace_groups

_MAX_AWAITED = 4
"""A group keeps all its inputs in memory at once, so only this many large results of other nodes may lie within it."""
_MAX_TENSORS = 48


def fuse_pointwise(function: Function) -> None:
    """Replace each run of elementwise nodes with one large, known shape by a call that runs block by block."""
    for each in every_function([function]):
        if not each.is_pointwise and any(map(_is_fusable, each.nodes)):
            replace_groups(each, _assign_group_keys(each).get, _call_fused)
            remove_dead_code(each)  # The groups have their own copies of the constants.


def has_at_least(tensor: Tensor, size: int) -> bool:
    return shapes.is_known(tensor.shape) and math.prod(tensor.shape) >= size


def _is_fusable(node: Node) -> bool:
    op, size = node.op, execution.LARGE
    if not (op.is_elementwise and node.results and all(has_at_least(tensor, size) for tensor in node.results)):
        return False
    tensors = [*node.operands, *node.results]
    return (
        not op.is_stateful
        and (op.kernel or op.decomposition) is not None
        and node.is_rewritable
        and len(tensors) <= _MAX_TENSORS
        and all(shapes.is_known(t.shape) and not t.dtype.hasobject and not t.dtype.names for t in tensors)
        and any(tensor.node.op is not CONST for tensor in node.operands)
        and pointwise.is_thread_safe(op, node.inputs, node.attrs)
    )


def _assign_group_keys(function: Function) -> dict[Node, Hashable]:
    """Give the same key to fusable nodes that have one shape and lie close enough together to share a group."""
    kinds: dict[Node, Hashable] = {}
    stretch = awaited = 0
    touched: set[Tensor] = set()
    for node in function.nodes:
        if _is_fusable(node):
            arrays = {tensor for tensor in (*node.operands, *node.results) if tensor.shape}
            if awaited > _MAX_AWAITED or len(touched | arrays) > _MAX_TENSORS:
                stretch, awaited, touched = stretch + 1, 0, set()
            touched |= arrays
            kinds[node] = stretch, node.results[0].shape
        elif touched and node.op is not CONST:
            awaited += any(has_at_least(tensor, execution.LARGE) for tensor in node.results)
    return kinds


def _call_fused(callee: Function, arguments: list[Tensor]) -> list[Any]:
    callee.name, callee.is_pointwise = "fused", True
    return call_group(callee, arguments)
