"""Rewriting ops that apply one vector per channel as broadcasts, so that they fuse with their neighbours."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from opwright.core.op import Op, register_in
from opwright.dispatch import execution
from opwright.graph.ir import Function, Node, every_node
from opwright.graph.passes.constant_folding import fold_constants
from opwright.graph.passes.fusion import has_at_least
from opwright.graph.passes.lowering import decompose
from opwright.graph.passes.rewriting import Visitor, avoid_registered_kernels, rewrite
from opwright_ops import raw

Rule = TypeVar("Rule", bound=Visitor)

_rules: dict[Op, Visitor] = {}


def elementwise_form(*op_functions: Callable[..., Any]) -> Callable[[Rule], Rule]:
    """Register how `broadcast_channels` writes these ops as elementwise ones.

    The rule takes a valid node whose first operand is large. It returns a value for each result, or `None` to keep
    the node. The ops that it calls should round as the kernel does.
    """
    return register_in(_rules, op_functions)


def broadcast_channels(function: Function) -> None:
    """Rewrite each large node that has an `elementwise_form`, such as a bias or a batch norm, so that it can fuse."""
    if any(map(_applies, every_node([function]))):
        rewrite(function, avoid_registered_kernels(lambda node: _rules[node.op](node) if _applies(node) else None))
        fold_constants(function)


def _applies(node: Node) -> bool:
    return node.op in _rules and node.is_rewritable and has_at_least(node.operands[0], execution.LARGE)


elementwise_form(raw.BiasAdd)(decompose)
elementwise_form(raw.BiasAddV1)(lambda node: [raw.AddV2(*node.inputs)])


@elementwise_form(raw.FusedBatchNorm, raw.FusedBatchNormV2, raw.FusedBatchNormV3)
def _batch_norm(node: Node) -> list[Any] | None:
    return None if node.attrs["is_training"] else decompose(node)
