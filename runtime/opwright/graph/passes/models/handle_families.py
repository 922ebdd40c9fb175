"""Following variables and lists through calls, branches and loops."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from opwright.core.dtypes import DType
from opwright.graph.control_forms import LOOPS, Control
from opwright.graph.ir import Function, Node, Tensor, every_node
from opwright.graph.passes.grouping import find_components


class HandleFamily(NamedTuple):
    """Handles that may be the same, or be made from each other."""

    parameters: list[Tensor]
    """The handles that are parameters of the outermost function."""
    nodes: list[Node]
    """The nodes that make or use the handles, other than control flow."""


def find_families(function: Function, dtype: DType) -> list[HandleFamily]:
    """Partition the handles of this dtype, in `function` and its callees, into those that may be related."""
    # A node is linked with its handles. Control flow is not, as it passes unrelated handles side by side.
    links: list[list[Any]] = []
    for node in every_node([function]):
        call = Control.at(node)
        for tensors in _pair_across_call(node, call) if call else [(*node.operands, *node.results)]:
            if handles := [tensor for tensor in tensors if tensor.dtype == dtype]:
                links.append(handles if call else [node, *handles])
    parameters = set(function.inputs)
    return [
        HandleFamily([item for item in items if item in parameters], [item for item in items if isinstance(item, Node)])
        for items in find_components(links)
    ]


def _pair_across_call(node: Node, call: Control) -> Iterator[tuple[Tensor, ...]]:
    """Yield the tuples of tensors that stand for one value inside and outside a control-flow node."""
    yield from zip(call.arguments, *(callee.inputs for callee in call.functions), strict=True)
    if call.family is LOOPS:
        yield from zip(call.arguments, call.functions[1].outputs, node.results, strict=True)
    else:
        yield from zip(node.results, *(callee.outputs for callee in call.functions), strict=True)
