"""Giving a convolution the padding and the dilation that other nodes spell out around it."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.core.op import op_of
from opwright.graph.ir import Function, Node, Tensor, every_function
from opwright.graph.passes.models.chains import is_ordinary
from opwright.graph.passes.rewriting import rewrite_one, with_own_kernels
from opwright.graph.passes.simplifying import made_by
from opwright_ops import raw

_CONVOLUTIONS = frozenset(map(op_of, (raw.Conv2D, raw.DepthwiseConv2dNative)))
_BATCH_TO_SPACE = op_of(raw.BatchToSpaceND)


def absorb_borders(function: Function) -> None:
    """Fold `SpaceToBatchND` and `BatchToSpaceND` around a convolution into it, and a `Pad` before it."""
    for each in every_function([function]):
        for op, rule in ((_BATCH_TO_SPACE, _dilated), (op_of(raw.Pad), _padded)):
            if any(node.op is op for node in each.nodes):
                rewrite_one(each, with_own_kernels(rule))


def _is_convolution(node: Node) -> bool:
    return node.op in _CONVOLUTIONS and node.is_checked and is_ordinary(node) and node.attrs["padding"] != "SAME"


def _source(convolution: Node) -> tuple[Tensor, list[int]]:
    """Its input, or the sequence that was given a fourth axis for it; and which of the four axes that has."""
    x = convolution.inputs[0]
    lifted = made_by(x, raw.ExpandDims) or made_by(x, raw.Reshape)
    for axis in (1, 2) if lifted else ():
        if lifted and x.shape[axis] == 1 and lifted.inputs[0].shape == x.shape[:axis] + x.shape[axis + 1 :]:
            return lifted.inputs[0], [0, 3 - axis, 3]
    return x, [0, 1, 2, 3]


def _convolved(convolution: Node, x: Tensor, axes: list[int], paddings: Any, **changes: Any) -> Any:
    """The same convolution of `x`, with more padding along its spatial axes."""
    attrs = convolution.attrs
    explicit = np.reshape(attrs["explicit_paddings"] or [0] * 8, (4, 2))
    explicit[axes[1:-1]] += paddings
    images = x if len(axes) == 4 else raw.ExpandDims(x, 3 - axes[1])
    changes |= {"padding": "EXPLICIT", "explicit_paddings": explicit.ravel().tolist()}
    return convolution.op.function(images, convolution.inputs[1], **attrs | changes)


def _padded(node: Node) -> list[Any] | None:
    if not _is_convolution(node):
        return None
    x, axes = _source(node)
    if (pad := made_by(x, raw.Pad)) is None or (paddings := pad.inputs[1].constant)[[0, -1]].any():
        return None
    return [_convolved(node, pad.inputs[0], axes, paddings[1:-1])]


def _dilated(node: Node) -> list[Any] | None:
    if node.op is not _BATCH_TO_SPACE or not node.is_checked or not is_ordinary(node):
        return None
    y, block, crops = node.inputs
    convolution = (squeeze.inputs[0] if (squeeze := made_by(y, raw.Squeeze)) else y).node
    if not _is_convolution(convolution) or convolution.attrs["padding"] != "VALID":
        return None
    x, axes = _source(convolution)
    split = made_by(x, raw.SpaceToBatchND)
    if split is None or {*convolution.attrs["strides"], *convolution.attrs["dilations"]} != {1}:
        return None
    is_undone = np.array_equal(split.inputs[1].constant, block.constant) and block.shape == (len(axes) - 2,)
    if not is_undone or y.shape != tuple(convolution.results[0].shape[axis] for axis in axes):
        return None
    paddings, dilations = split.inputs[2].constant - crops.constant, np.ones(4, int)
    if (paddings < 0).any():
        return None
    dilations[axes[1:-1]] = block.constant
    result = _convolved(convolution, split.inputs[0], axes, paddings, dilations=dilations.tolist())
    return [raw.Reshape(result, node.results[0].shape) if squeeze else result]
