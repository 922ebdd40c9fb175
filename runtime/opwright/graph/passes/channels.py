"""Spelling out the ops that are elementwise but for a vector per channel, so that they fuse with what follows."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from opwright.core.op import Op, op_of
from opwright.dispatch import execution
from opwright.graph.ir import Function, Node, every_function
from opwright.graph.passes.constant_folding import fold_constants
from opwright.graph.passes.fusion import has_at_least
from opwright.graph.passes.rewriting import rewrite, with_own_kernels
from opwright_ops import raw


def broadcast_channels(function: Function) -> None:
    """Rewrite each large bias and inference batch norm as elementwise ops that round as its kernel does."""
    if any(_applies(node) for each in every_function([function]) for node in each.nodes):
        rewrite(function, with_own_kernels(lambda node: _RULES[node.op](node) if _applies(node) else None))
        fold_constants(function)


def _applies(node: Node) -> bool:
    is_large = node.op in _RULES and has_at_least(node.inputs[0], execution.LARGE)
    return is_large and node.is_rewritable and not node.attrs.get("is_training")


def _along_channels(vector: Any, node: Node) -> Any:
    is_first = node.attrs.get("data_format", "NHWC")[1] == "C"
    return raw.Reshape(vector, (-1, *[1] * (node.inputs[0].ndim - 2))) if is_first else vector


def _bias(node: Node) -> list[Any]:
    value, bias = node.inputs
    return [raw.AddV2(value, _along_channels(bias, node))]


def _batch_norm(node: Node) -> list[Any]:
    x, scale, offset, mean, variance = node.inputs
    factor = raw.RealDiv(scale, raw.Sqrt(raw.AddV2(variance, node.attrs["epsilon"])))
    y = raw.Sub(x if x.dtype == mean.dtype else raw.Cast(x, mean.dtype), _along_channels(mean, node))
    y = raw.AddV2(raw.Mul(y, _along_channels(factor, node)), _along_channels(offset, node))
    results = [y if y.dtype == x.dtype else raw.Cast(y, x.dtype), mean, variance, mean, variance, np.zeros((), y.dtype)]
    return results[: len(node.results)]


_RULES: dict[Op, Callable[[Node], list[Any]]] = {
    **dict.fromkeys(map(op_of, (raw.BiasAdd, raw.BiasAddV1)), _bias),
    **dict.fromkeys(map(op_of, (raw.FusedBatchNorm, raw.FusedBatchNormV2, raw.FusedBatchNormV3)), _batch_norm),
}
