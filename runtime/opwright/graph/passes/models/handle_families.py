"""Following variables and lists through calls, branches and loops."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from opwright.core.dtypes import DType
from opwright.graph.control_forms import LOOPS, Control
from opwright.graph.ir import Function, Node, Tensor, every_function


class HandleFamily(NamedTuple):
    """Handles that may be the same, or be made from each other."""

    parameters: list[Tensor]
    """The handles that are parameters of the outermost function."""
    nodes: list[Node]
    """The nodes that make or use the handles, other than control flow."""


def find_families(function: Function, dtype: DType) -> list[HandleFamily]:
    """Partition the handles of this dtype, in `function` and its callees, into those that may be related."""
    leaders: dict[Tensor, Tensor] = {}

    def leader(tensor: Tensor) -> Tensor:
        while (above := leaders.get(tensor, tensor)) is not tensor:
            leaders[tensor] = tensor = leaders.get(above, above)
        return tensor

    touched: list[tuple[Node, Tensor]] = []
    for node in (node for each in every_function([function]) for node in each.nodes):
        call = Control.at(node)
        for tensors in _pair_across_call(node, call) if call else [(*node.operands, *node.results)]:
            if handles := [tensor for tensor in tensors if tensor.dtype == dtype]:
                leaders.update(dict.fromkeys(map(leader, handles), leader(handles[0])))
                touched += [] if call else [(node, handles[0])]
    found: dict[Tensor, HandleFamily] = {}
    for node, tensor in touched:
        found.setdefault(leader(tensor), HandleFamily([], [])).nodes.append(node)
    for tensor in function.inputs:
        if leader(tensor) in found:
            found[leader(tensor)].parameters.append(tensor)
    return list(found.values())


def _pair_across_call(node: Node, call: Control) -> Iterator[tuple[Tensor, ...]]:
    """Yield the tuples of tensors that stand for one value inside and outside a control-flow node."""
    yield from zip(call.arguments, *(callee.inputs for callee in call.functions), strict=True)
    if call.family is LOOPS:
        yield from zip(call.arguments, call.functions[1].outputs, node.results, strict=True)
    else:
        yield from zip(node.results, *(callee.outputs for callee in call.functions), strict=True)
