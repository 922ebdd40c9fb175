"""Folding batch norms, and other constant scales and shifts, into the product before them. It changes rounding."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from opwright.core import shapes
from opwright.core.op import Op, op_of, register_in
from opwright.graph.ir import Function, Node, Tensor
from opwright.graph.passes.models.matching import SUMS, Users, as_channel_vector, is_float_channels_last, keeps_channels
from opwright.graph.passes.rewriting import rewrite
from opwright.system.interrupts import in_own_context
from opwright_ops import raw

_NORMS = frozenset(map(op_of, (raw.FusedBatchNorm, raw.FusedBatchNormV2, raw.FusedBatchNormV3)))
_MUL, _SUB, _DIV = map(op_of, (raw.Mul, raw.Sub, raw.RealDiv))
_FEW_WEIGHTS = 2**17
_MAX_WEIGHTS_PER_RESULT = 4
"""Beyond this, scaling the result takes no time beside the product, and a second copy of the weights takes room."""

Rule = TypeVar("Rule", bound=Callable[[Node], Sequence[int]])

_products: dict[Op, Callable[[Node], Sequence[int]]] = {}


def weighted_product(*op_functions: Callable[..., Any]) -> Callable[[Rule], Rule]:
    """Register ops of two inputs, data and weights, whose weights `fold_scales` may scale in place of their result.

    The rule takes a node. It returns the shape to give a vector with one factor for each channel (the last axis of the
    result), so that multiplying the weights by it scales those channels.
    """
    return register_in(_products, op_functions)


weighted_product(raw.Conv2D, raw.Conv3D)(lambda _: (-1,))
weighted_product(raw.DepthwiseConv2dNative)(lambda node: node.inputs[1].shape[2:])
weighted_product(raw.MatMul)(lambda node: (-1, 1) if node.attrs["transpose_b"] else (-1,))
weighted_product(raw.BatchMatMulV2)(lambda node: (-1, 1) if node.attrs["adj_y"] else (-1,))


@in_own_context
def fold_scales(function: Function) -> None:
    """Merge the constant scales and shifts after a product or a batch norm, and move the scale into the weights.

    Without this pass, small convolutional models take up to 35% longer.
    """
    users = Users(function)
    absorbed: dict[Node, int] = {}
    copies: dict[Any, Any] = {}

    def folded(node: Node) -> list[Any] | None:
        if node in absorbed:
            return [node.inputs[absorbed[node]], *node.inputs[1:2] * (len(node.results) - 1)]
        if (node.op not in _products and node.op not in _NORMS) or not is_float_channels_last(node):
            return None
        result = node.results[0]
        channels = result.shape[-1]
        own = _as_affine(node, 0, users) if node.op in _NORMS else (np.ones(channels), np.zeros(channels))
        if own is None:
            return None
        scale, shift, steps = _collect_affine_chain(result, own[0], own[1], users)
        scale, shift = scale.astype(result.dtype), shift.astype(result.dtype)
        if not (np.isfinite(scale).all() and np.isfinite(shift).all()):
            return None
        if node.op in _NORMS:
            scaled = raw.Mul(node.inputs[0], scale)
        elif not steps or (len(steps) == 1 and next(iter(steps)).op in SUMS):
            return None
        else:
            scaled = _scale_product(node, scale, copies)
        absorbed.update(steps)
        return [raw.AddV2(scaled, shift) if shift.any() else scaled, *node.inputs[1:2] * (len(node.results) - 1)]

    with np.errstate(all="ignore"):
        rewrite(function, folded)


def _collect_affine_chain(x: Tensor, scale: Any, shift: Any, users: Users) -> tuple[Any, Any, dict[Node, int]]:
    """Compose the scales and shifts that follow `x`. Also return their nodes, each with its data's position."""
    steps = {}
    while node := users.only(x):
        if not keeps_channels(node):
            place = next(place for place, tensor in enumerate(node.operands) if tensor is x)
            if (step := _as_affine(node, place, users)) is None:
                break
            scale, shift, steps[node] = scale * step[0], shift * step[0] + step[1], place
        x = node.results[0]
    return scale, shift, steps


def _as_affine(node: Node, place: int, users: Users) -> tuple[Any, Any] | None:
    """Return the scale and the shift that the node applies to each channel of this operand, if it does no more."""
    if node.op not in _NORMS and node.op not in SUMS and node.op not in (_MUL, _SUB, _DIV):
        return None
    x = node.inputs[place]
    if not x.shape or x.shape[-1] != node.results[0].shape[-1]:
        return None
    others = [as_channel_vector(tensor, x) for tensor in node.inputs if tensor is not x]
    if any(vector is None for vector in others):
        return None
    if node.op in _NORMS:
        if place or node.attrs["is_training"] or any(users.of[tensor] for tensor in node.results[1:]):
            return None
        scale, offset, mean, variance = others
        factor = scale / np.sqrt(variance + node.attrs["epsilon"])
        return factor, offset - mean * factor
    [vector] = others
    if node.op is _DIV:
        return None if place else (1 / vector, 0)
    if node.op is _SUB:
        return (-1, vector) if place else (1, -vector)
    return (vector, 0) if node.op is _MUL else (1, vector)


def _scale_product(node: Node, scale: Any, copies: dict[Any, Any]) -> Any:
    """Return the product times `scale`. The cache `copies` lets the steps of an unrolled loop share their weights."""
    x, weights = node.inputs
    value, shape = weights.constant, node.results[0].shape
    if (scale == 1).all():
        return node.op.function(x, weights, **node.attrs)
    most = max(_FEW_WEIGHTS, _MAX_WEIGHTS_PER_RESULT * math.prod(shape)) if shapes.is_known(shape) else math.inf
    if value is not None and value.size <= most:
        factors = scale.reshape(_products[node.op](node))
        key = id(value), factors.shape, factors.tobytes()
        if key not in copies:
            copies[key] = _as_weights(value * factors)
        if copies[key] is not None:
            return node.op.function(x, copies[key], **node.attrs)
    return raw.Mul(node.op.function(x, weights, **node.attrs), scale)


def _as_weights(value: Any) -> Any:
    value[np.abs(value) < np.finfo(value.dtype).tiny] = 0  # Subnormal numbers slow BLAS many times over.
    value.setflags(write=False)
    return value if np.isfinite(value).all() else None
