"""Broadcasting small constants ahead of time."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.graph.ir import Function, Node, Tensor
from opwright.graph.passes.models.matching import SUMS, is_float_channels_last, is_small
from opwright.graph.passes.rewriting import avoid_registered_kernels, rewrite
from opwright_ops import raw


def spread_constants(function: Function) -> None:
    """Broadcast the constant operands of small elementwise nodes now. NumPy is twice as quick on equal shapes."""
    spread: dict[Any, tuple[Any, Any]] = {}

    def widened(tensor: Tensor, shape: Any) -> Any:
        value = tensor.constant
        if value is None or tensor.shape in ((), shape):
            return tensor
        if (id(value), shape) not in spread:
            spread[id(value), shape] = value, np.broadcast_to(value, shape).copy()
            spread[id(value), shape][1].setflags(write=False)
        return spread[id(value), shape][1]

    def visit(node: Node) -> list[Any] | None:
        is_pair = node.op in SUMS or (node.op.is_elementwise and node.op.is_binary and not node.op.requires)
        if not (is_pair and node.op.returns_one_value and node.is_checked and is_float_channels_last(node)):
            return None
        if not is_small(node.results[0]):
            return None
        operands = [widened(tensor, node.results[0].shape) for tensor in node.inputs]
        if all(isinstance(operand, Tensor) for operand in operands):
            return None
        return [raw.AddV2(*operands) if node.op in SUMS else node.op.function(*operands, **node.attrs)]

    rewrite(function, avoid_registered_kernels(visit))
