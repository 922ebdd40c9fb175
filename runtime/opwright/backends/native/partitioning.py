"""Dividing a graph function into the parts that become machine code, and the nodes that run their kernels."""

from __future__ import annotations

from typing import Any, NamedTuple

from opwright.backends.native import stages
from opwright.backends.native.executable import check_boundary
from opwright.backends.primitives import Block, IrreducibleError
from opwright.core.dtypes import VARIANT
from opwright.graph.control_forms import CALLS, Control
from opwright.graph.ir import CONST, Function, Node, Tensor
from opwright.graph.passes import remove_dead_code
from opwright.graph.passes.grouping import outline, replace_groups

_MOST_NODES = 2000
"""LLVM's time grows faster than the length of a function, so a longer stretch of nodes is compiled in several parts."""


class Partition(NamedTuple):
    programs: dict[Function, Block]
    """The functions that become machine code: the whole one, or those that it now calls."""
    left_out: dict[Node, str]
    """The nodes that run their kernels, each with the reason."""


def partition(function: Function) -> Partition:
    """Replace each stretch of nodes that reduces to primitives by a call, unless all of the function does."""
    found = Partition({}, {})
    _divide(function, found, is_top=True)
    return found


def _reduce_whole(function: Function) -> Block:
    program = stages.to_primitives(function)
    check_boundary(program)
    return program


def _divide(function: Function, found: Partition, is_top: bool) -> None:
    if is_top and len(function.nodes) <= _MOST_NODES:
        try:
            found.programs[function] = _reduce_whole(function)
            return
        except IrreducibleError:
            pass
    keys: dict[Node, int] = {}
    for place, node in enumerate(function.nodes):
        if reason := _find_obstacle(node, is_top):
            found.left_out[node] = reason
            for callee in node.functions:
                _divide(callee, found, is_top=False)
        else:
            keys[node] = place // _MOST_NODES

    def call(callee: Function, arguments: list[Tensor]) -> list[Any]:
        try:
            found.programs[callee] = _reduce_whole(callee)
        except IrreducibleError as error:
            found.left_out.update({node: str(error) for node in callee.nodes if node.op is not CONST})
        return Control(CALLS, None, arguments, (callee,)).run("call")

    replace_groups(function, keys.get, call, takes_control=True)
    remove_dead_code(function)  # The parts have their own copies of the constants.


def _find_obstacle(node: Node, is_top: bool) -> str | None:
    """Why this node cannot be machine code, if it cannot."""
    if node.op is CONST:
        return None
    if not is_top and any(tensor.dtype == VARIANT for tensor in (*node.operands, *node.results)):
        return "its list would have to be converted in every pass of a loop that is not machine code"
    try:
        stages.to_primitives(outline([node], set(node.results), node.name)[0])
    except IrreducibleError as error:
        return str(error)
    return None
