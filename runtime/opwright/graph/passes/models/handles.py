"""Following variables and lists through calls, branches and loops."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from opwright.core.dtypes import DType
from opwright.graph.control_forms import LOOPS, Control
from opwright.graph.ir import Function, Node, Tensor, every_function


class Family(NamedTuple):
    """Handles that may be the same, or be made from each other."""

    parameters: list[Tensor]
    """Those that the outermost function is given."""
    nodes: list[Node]
    """What makes or uses them, other than control flow."""


def families(function: Function, dtype: DType) -> list[Family]:
    leaders: dict[Tensor, Tensor] = {}

    def leader(tensor: Tensor) -> Tensor:
        while (above := leaders.get(tensor, tensor)) is not tensor:
            leaders[tensor] = tensor = leaders.get(above, above)
        return tensor

    touched: list[tuple[Node, Tensor]] = []
    for node in (node for each in every_function([function]) for node in each.nodes):
        call = Control.at(node)
        for tensors in _passed(node, call) if call else [(*node.operands, *node.results)]:
            if handles := [tensor for tensor in tensors if tensor.dtype == dtype]:
                leaders.update(dict.fromkeys(map(leader, handles), leader(handles[0])))
                touched += [] if call else [(node, handles[0])]
    found: dict[Tensor, Family] = {}
    for node, tensor in touched:
        found.setdefault(leader(tensor), Family([], [])).nodes.append(node)
    for tensor in function.inputs:
        if leader(tensor) in found:
            found[leader(tensor)].parameters.append(tensor)
    return list(found.values())


def _passed(node: Node, call: Control) -> Iterator[tuple[Tensor, ...]]:
    """The tensors that stand for one value, on the two sides of a call."""
    yield from zip(call.arguments, *(callee.inputs for callee in call.functions), strict=True)
    if call.family is LOOPS:
        yield from zip(call.arguments, call.functions[1].outputs, node.results, strict=True)
    else:
        yield from zip(node.results, *(callee.outputs for callee in call.functions), strict=True)
