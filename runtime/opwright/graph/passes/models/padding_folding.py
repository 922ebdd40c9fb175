"""Folding the nodes that pad or dilate a convolution's input into the convolution's attrs."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.core.op import op_of
from opwright.graph.ir import Function, Node, Tensor
from opwright.graph.passes.models.matching import is_float_channels_last
from opwright.graph.passes.rewriting import avoid_registered_kernels, rewrite
from opwright.graph.passes.simplifying import made_by
from opwright_ops import raw

_CONVOLUTIONS = frozenset(map(op_of, (raw.Conv2D, raw.DepthwiseConv2dNative)))
_BATCH_TO_SPACE = op_of(raw.BatchToSpaceND)


def absorb_borders(function: Function) -> None:
    """Fold `SpaceToBatchND` and `BatchToSpaceND` around a convolution into it, and a `Pad` before it."""
    rewrite(function, avoid_registered_kernels(_absorb_dilation))
    rewrite(function, avoid_registered_kernels(_absorb_padding))


def _is_convolution(node: Node) -> bool:
    return (
        node.op in _CONVOLUTIONS
        and node.is_checked
        and is_float_channels_last(node)
        and node.attrs["padding"] != "SAME"
    )


def _find_source(convolution: Node) -> tuple[Tensor, list[int]]:
    """Return a convolution's input and which of its four axes that has.

    A 1-D convolution is written as a 2-D one of an input with an added axis. Then the input before that is returned.
    """
    x = convolution.inputs[0]
    lifted = made_by(x, raw.ExpandDims) or made_by(x, raw.Reshape)
    for axis in (1, 2) if lifted else ():
        if lifted and x.shape[axis] == 1 and lifted.inputs[0].shape == x.shape[:axis] + x.shape[axis + 1 :]:
            return lifted.inputs[0], [0, 3 - axis, 3]
    return x, [0, 1, 2, 3]


def _convolve_with_padding(convolution: Node, x: Tensor, axes: list[int], paddings: Any, **changes: Any) -> Any:
    """Apply the same convolution to `x`, with more padding along its spatial axes."""
    attrs = convolution.attrs
    explicit = np.reshape(attrs["explicit_paddings"] or [0] * 8, (4, 2))
    explicit[axes[1:-1]] += paddings
    images = x if len(axes) == 4 else raw.ExpandDims(x, 3 - axes[1])
    changes |= {"padding": "EXPLICIT", "explicit_paddings": explicit.ravel().tolist()}
    return convolution.op.function(images, convolution.inputs[1], **attrs | changes)


def _absorb_padding(node: Node) -> list[Any] | None:
    if not _is_convolution(node):
        return None
    x, axes = _find_source(node)
    if (pad := made_by(x, raw.Pad)) is None or (paddings := pad.inputs[1].constant)[[0, -1]].any():
        return None
    return [_convolve_with_padding(node, pad.inputs[0], axes, paddings[1:-1])]


def _absorb_dilation(node: Node) -> list[Any] | None:
    if node.op is not _BATCH_TO_SPACE or not node.is_checked or not is_float_channels_last(node):
        return None
    y, block, crops = node.inputs
    convolution = (squeeze.inputs[0] if (squeeze := made_by(y, raw.Squeeze)) else y).node
    if not _is_convolution(convolution) or convolution.attrs["padding"] != "VALID":
        return None
    x, axes = _find_source(convolution)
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
    result = _convolve_with_padding(convolution, split.inputs[0], axes, paddings, dilations=dilations.tolist())
    return [raw.Reshape(result, node.results[0].shape) if squeeze else result]
