"""Fewer and simpler NumPy calls on small arrays, where a call costs more than its arithmetic."""

from __future__ import annotations

import collections
import functools
import math
from typing import Any

import numpy as np

from opwright.core import shapes
from opwright.core.op import op_of
from opwright.graph.ir import Function, Node, Tensor, every_function
from opwright.graph.passes.models.chains import SUMS, is_ordinary
from opwright.graph.passes.rewriting import rewrite_one
from opwright.graph.passes.simplifying import made_by
from opwright_ops import raw

_SMALL = 4096
_SIGMOID = op_of(raw.Sigmoid)


def _is_small(tensor: Tensor) -> bool:
    return shapes.is_known(tensor.shape) and math.prod(tensor.shape) <= _SMALL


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
        if not (is_pair and node.op.returns_one_value and node.is_checked and is_ordinary(node)):
            return None
        if not _is_small(node.results[0]):
            return None
        operands = [widened(tensor, node.results[0].shape) for tensor in node.inputs]
        if all(isinstance(operand, Tensor) for operand in operands):
            return None
        return [raw.AddV2(*operands) if node.op in SUMS else node.op.function(*operands, **node.attrs)]

    for each in every_function([function]):
        rewrite_one(each, visit)


def merge_gates(function: Function) -> None:
    """Take one sigmoid of a whole small array in place of one for each of its pieces, as a recurrent cell has."""
    for each in every_function([function]):
        gates: dict[Node, dict[Node, tuple[int, Any]]] = collections.defaultdict(dict)
        for node in each.nodes:
            if node.op is _SIGMOID and is_ordinary(node):
                piece, offset = _offset_piece(node.inputs[0])
                if made_by(piece, raw.Split) and _is_small(piece.node.inputs[1]):
                    gates[piece.node][node] = piece.index, offset
        shared = {
            node: (split, own)
            for split, own in gates.items()
            if len({index for index, _ in own.values()}) == len(own) > 1
            for node in own
        }
        if shared:
            rewrite_one(each, functools.partial(_gate, shared, {}))


def _offset_piece(x: Tensor) -> tuple[Tensor, Any]:
    """`x` as a tensor plus a number, such as the bias of a forget gate."""
    if total := made_by(x, raw.Add) or made_by(x, raw.AddV2):
        piece, offset = total.inputs
        if offset.shape == () and offset.constant is not None:
            return piece, offset.constant
    return x, 0


def _gate(shared: dict[Node, Any], pieces: dict[Node, Any], node: Node) -> list[Any] | None:
    if node not in shared:
        return None
    split, gates = shared[node]
    if split not in pieces:
        axis, whole = split.inputs
        offsets = np.zeros(whole.shape, whole.dtype)
        views = np.split(offsets, len(split.results), axis.constant.item())
        for index, offset in gates.values():
            views[index][...] = offset
        whole = raw.AddV2(whole, offsets) if offsets.any() else whole
        pieces[split] = raw.Split(axis, raw.Sigmoid(whole), len(views))
    return [pieces[split][gates[node][0]]]
