"""Constant folding."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from opwright.core import shapes
from opwright.core.errors import KERNEL_ERRORS
from opwright.core.tracers import flatten, unflatten
from opwright.dispatch.execution import run
from opwright.graph.ir import CONST, Function, Node
from opwright.graph.passes.rewriting import rewrite
from opwright.graph.passes.shape_inference import reinfer
from opwright.graph.passes.signature_pruning import prune_signatures
from opwright.system.interrupts import in_own_context

ALWAYS_FOLDED_ELEMENTS = 2**16


@in_own_context
def fold_constants(function: Function) -> None:
    """Replace the nodes that depend only on constants and known shapes by their values.

    A node stays if its result is much larger than its operands, or if computing it raises an error.
    """
    # Large results wait until the shapes are folded, since their shape may be all that is wanted of them.
    postponed: list[Node] = []
    rewrite(function, lambda node: _fold_node(node, postponed))
    if postponed:
        prune_signatures(function)
        rewrite(function, _fold_node)


def _fold_node(node: Node, postponed: list[Node] | None = None) -> list[Any] | None:
    if node.op is CONST or node.op.is_stateful or node.op.tracing or not node.results:
        return None
    operands = [tensor.constant for tensor in node.operands]
    if not all(shapes.is_known(tensor.shape) for tensor in node.results) or not node.is_checked:
        reinfer(node)  # Folding earlier nodes may have made more shapes known.
    known = [tensor.constant for tensor in node.results]
    if node.is_checked and all(value is not None for value in known):
        return known
    if not operands or any(value is None for value in operands) or any(tensor.dtype.names for tensor in node.results):
        return None
    size = sum(math.prod(tensor.shape) for tensor in node.results if shapes.is_known(tensor.shape))
    if size > max(ALWAYS_FOLDED_ELEMENTS, 2 * sum(tensor.size for tensor in node.operands)):
        return None
    if postponed is not None and size > ALWAYS_FOLDED_ELEMENTS:
        postponed.append(node)
        return None
    try:
        with np.errstate(all="ignore"):
            return flatten(node.op.split(run(node.op, unflatten(operands, node.inputs), node.attrs, node.device)))
    except KERNEL_ERRORS:  # The node may never run, so the error is left for run time.
        return None
