"""Tests on nodes and their users, shared by the passes that match a pattern of several nodes."""

from __future__ import annotations

import collections
import math
from typing import Any

import numpy as np

from opwright.core import shapes
from opwright.core.op import op_of
from opwright.graph.ir import Function, Node, Tensor, every_function
from opwright_ops import raw

RESHAPES = frozenset(map(op_of, (raw.Reshape, raw.Squeeze, raw.ExpandDims)))
SUMS = frozenset(map(op_of, (raw.Add, raw.AddV2, raw.BiasAdd, raw.BiasAddV1)))
_SMALL = 4096


class Users:
    """The nodes that use each tensor of a function and its callees. `None` stands for a function's caller."""

    def __init__(self, function: Function) -> None:
        self.of: dict[Tensor, list[Node | None]] = collections.defaultdict(list)
        for each in every_function([function]):
            for node in each.nodes:
                for tensor in node.operands:
                    self.of[tensor].append(node)
            for tensor in each.outputs:
                self.of[tensor].append(None)

    def only(self, tensor: Tensor) -> Node | None:
        """Return the sole user of `tensor`, if there is one and `is_float_channels_last` holds for it."""
        users = self.of[tensor]
        return users[0] if len(users) == 1 and users[0] and is_float_channels_last(users[0]) else None


def is_float_channels_last(node: Node) -> bool:
    """Whether it runs its own kernel, with channels last, and gives float32 or float64 with known channels."""
    if not node.results or not node.runs_own_kernel or node.attrs.get("data_format", "NHWC")[1] == "C":
        return False
    result = node.results[0]
    return bool(result.dtype.char in "fd" and result.shape and result.shape[-1])


def is_small(tensor: Tensor) -> bool:
    """Whether `tensor` is so small that a NumPy call on it costs more than the arithmetic."""
    return shapes.is_known(tensor.shape) and math.prod(tensor.shape) <= _SMALL


def keeps_channels(node: Node) -> bool:
    """Whether it only gives its input another shape, with the same last axis."""
    return node.op in RESHAPES and node.inputs[0].shape[-1] == node.results[0].shape[-1]


def as_channel_vector(operand: Tensor, x: Tensor) -> Any:
    """Return `operand` as a float64 vector if it is a finite constant that varies only along the last axis of `x`."""
    value, channels = operand.constant, x.shape[-1]
    if value is None or value.ndim > len(x.shape) or value.size not in (1, channels) or value.dtype != x.dtype:
        return None
    if (value.ndim and value.shape[-1] != value.size) or not np.isfinite(value).all():
        return None
    return np.full(channels, value.reshape(-1), np.float64)
