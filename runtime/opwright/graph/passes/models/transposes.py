"""Moving transposes down to where they cancel. A model converted from channels-first has two around each layer."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.core.op import op_of
from opwright.core.tracers import unflatten
from opwright.graph.ir import Function, Node, every_function
from opwright.graph.passes.rewriting import rewrite_one
from opwright.graph.passes.simplifying import made_by, merge_transposes
from opwright_ops import raw

_TRANSPOSE, _PAD = map(op_of, (raw.Transpose, raw.Pad))


def sink_transposes(function: Function) -> None:
    """Do elementwise work and padding before a transpose instead of after it, and merge the transposes that meet."""
    for each in every_function([function]):
        if sum(node.op is _TRANSPOSE for node in each.nodes) > 1:
            rewrite_one(each, _sink_below)


def _sink_below(node: Node) -> list[Any] | None:
    op = node.op
    if not (op.is_elementwise or op in (_TRANSPOSE, _PAD)) or not node.is_rewritable:
        return None
    if op is _TRANSPOSE:
        return merge_transposes(node)
    varying = [made_by(tensor, raw.Transpose) for tensor in node.operands if tensor.constant is None]
    transposes = [transpose for transpose in varying if transpose]
    if not transposes or len(transposes) < len(varying) or op.is_stateful or not op.returns_one_value:
        return None
    order = transposes[0].inputs[1].constant
    is_alike = all(np.array_equal(transpose.inputs[1].constant, order) for transpose in transposes)
    if not is_alike or node.results[0].shape is None or len(node.results[0].shape) != len(order):
        return None
    back = np.argsort(order % max(len(order), 1))
    if op is _PAD:
        return [raw.Transpose(raw.Pad(transposes[0].inputs[0], node.inputs[1].constant[back]), order)]

    def before(value: Any) -> Any:
        return value.reshape((1,) * (len(order) - value.ndim) + value.shape).transpose(back) if value.ndim else value

    operands = [t.node.inputs[0] if t.constant is None else before(t.constant) for t in node.operands]
    return [raw.Transpose(op.function(*unflatten(operands, node.inputs), **node.attrs), order)]
