"""Making one node of a convolution, its bias and its activation, which then work on each slab while it is in cache."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.core.op import op_of
from opwright.dispatch.execution import run
from opwright.graph.ir import Function, Node, Tensor, every_node
from opwright.graph.passes.models.matching import SUMS, Users, as_channel_vector, is_float_channels_last, keeps_channels
from opwright.graph.passes.rewriting import rewrite
from opwright_ops import raw

_CONVOLUTIONS = frozenset(map(op_of, (raw.Conv2D, raw.DepthwiseConv2dNative)))
_MAX_ACTIVATION_NODES = 10
"""The longest chain of elementwise nodes that is tried as a rectifier."""
_HOMOGENEOUS = (raw.Relu, raw.LeakyRelu, raw.Abs, raw.Neg, raw.Add, raw.AddV2, raw.Sub, raw.Maximum, raw.Minimum)
_IS_POSITIVE: Any = object()
"""Stands in place of the slopes for the result of `x > 0`."""


def fuse_layers(function: Function) -> None:
    """Replace each convolution that is followed by a constant bias or a rectifier with a `Conv2DLayer`.

    Without this pass, a face detector takes twice as long.
    """
    users, order = Users(function), {node: place for place, node in enumerate(every_node([function]))}
    absorbed: dict[Node, Tensor] = {}
    """The last node of a bias or an activation, and the tensor before it, which now has its value."""

    def past_reshapes(x: Tensor) -> Tensor:
        while (node := users.only(x)) and keeps_channels(node):
            x = node.results[0]
        return x

    def fused(node: Node) -> list[Any] | None:
        if node in absorbed:
            return [absorbed[node]]
        if node.op not in _CONVOLUTIONS or not is_float_channels_last(node) or node.inputs[1].constant is None:
            return None
        x, filter = past_reshapes(node.results[0]), node.inputs[1].constant
        bias = None
        if (adder := users.only(x)) and adder.op in SUMS:
            bias = as_channel_vector(adder.inputs[adder.inputs[0] is x], x)
            if bias is not None:
                absorbed[adder], x = x, past_reshapes(adder.results[0])
        activation: Any = "Linear"
        slope = np.ones(x.shape[-1])
        if (last := users.only(x)) and last.op is op_of(raw.Relu6):
            activation, absorbed[last] = "Relu6", x
        elif found := _match_rectifier(x, users, order):
            slope, absorbed[found[0]] = found[1], x
            activation = "LeakyRelu" if slope.any() else "Relu"
        elif bias is None:
            return None
        bias = np.zeros_like(slope) if bias is None else bias
        if node.op is op_of(raw.DepthwiseConv2dNative):
            filter = filter.reshape(*filter.shape[:2], 1, -1)
        attrs = {key: node.attrs[key] for key in ("strides", "padding", "explicit_paddings", "dilations")}
        vectors = bias.astype(x.dtype), slope.astype(x.dtype)
        return [raw.Conv2DLayer(node.inputs[0], filter, *vectors, activation=activation, **attrs)]

    rewrite(function, fused)


def _match_rectifier(x: Tensor, users: Users, order: dict[Node, int]) -> tuple[Node, Any] | None:
    """Find the node that gives `x` where it is positive and `slope * x` elsewhere. Return it and the slope.

    Each library writes this in its own way. So we work out the two slopes of all that is computed from `x`, until one
    tensor is the only use left of it.
    """
    ones = np.ones(x.shape[-1])
    known: dict[Tensor, Any] = {x: np.stack([ones, ones])}
    waiting: set[Node] = set()
    latest = x
    for _ in range(_MAX_ACTIVATION_NODES):
        for user in users.of[latest]:
            if user is None:
                return None
            waiting.add(user)
        if not waiting:
            return None
        node = min(waiting, key=order.__getitem__)
        waiting.remove(node)
        slopes = _compute_slopes(node, known, x) if node.runs_own_kernel and len(node.results) == 1 else None
        if slopes is None:
            return None
        latest = node.results[0]
        known[latest] = slopes
        if not waiting:
            return (node, slopes[1]) if slopes is not _IS_POSITIVE and (slopes[0] == 1).all() else None
    return None


def _compute_slopes(node: Node, known: dict[Tensor, Any], x: Tensor) -> Any:
    """Return the factors that turn a positive and a negative `x` into the node's result, if there are any."""
    function, operands = node.op.function, node.operands
    if function in (raw.Select, raw.SelectV2):
        condition, chosen, other = map(known.get, operands)
        if condition is not _IS_POSITIVE or chosen is None or other is None or node.results[0].dtype != x.dtype:
            return None
        return np.stack([chosen[0], other[1]])
    if any(known.get(tensor) is _IS_POSITIVE for tensor in operands):
        return None
    values = [known[tensor] if tensor in known else as_channel_vector(tensor, x) for tensor in operands]
    if any(value is None for value in values):
        return None
    constants = [value for value in values if value.ndim == 1]
    if function is raw.Mul:
        return values[0] * values[1] if constants else None
    if any(value.any() for value in constants):
        return None
    if function in (raw.Greater, raw.GreaterEqual):
        return _IS_POSITIVE if constants and operands[0] is x else None
    if function not in _HOMOGENEOUS:
        return None
    # These commute with a positive scale, so their values at 1 and -1 say everything.
    signs = np.array([[1.0], [-1.0]])
    return run(node.op, tuple(value * signs for value in values), node.attrs) * signs
