"""Dividing a graph function into the parts that become machine code, and the nodes that run their kernels."""

from __future__ import annotations

import contextlib
import dataclasses
import itertools
from typing import Any, NamedTuple

from opwright.backends.native import stages
from opwright.backends.native.executable import check_boundary
from opwright.backends.primitives import Block, IrreducibleError, Value
from opwright.backends.primitives.reduction import add_parameter, get_spec, reduce_node
from opwright.core.dtypes import VARIANT
from opwright.core.inference import Spec
from opwright.graph.ir import CONST, Function, Node, Tensor, every_function
from opwright.graph.passes.grouping import call_group, replace_groups

_MOST_NODES = 2000
"""LLVM's time grows faster than the length of a function, so a longer stretch of nodes is compiled in several parts."""
_MOST_NESTED_NODES = 2 * _MOST_NODES
"""A loop or a branch that is divided has to run in Python, so it may be longer."""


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


def _count_nodes(node: Node) -> int:
    """Count a node and those of all the functions that it calls."""
    return 1 + (sum(len(callee.nodes) for callee in every_function(node.functions)) if node.functions else 0)


def _divide(function: Function, found: Partition, is_top: bool) -> None:
    places = [0, *itertools.accumulate(map(_count_nodes, function.nodes))]
    if is_top and len(function.nodes) <= _MOST_NODES and places[-1] <= _MOST_NESTED_NODES:
        with contextlib.suppress(IrreducibleError):
            found.programs[function] = _reduce_whole(function)
            return
    obstacles, list_specs = _find_obstacles(function, is_top)
    found.left_out.update(obstacles)
    for callee in (callee for node in obstacles for callee in node.functions):
        _divide(callee, found, is_top=False)
    keys = {node: at // _MOST_NODES for at, node in zip(places, function.nodes, strict=False) if node not in obstacles}

    def call(callee: Function, arguments: list[Tensor]) -> list[Any]:
        for parameter, argument in zip(callee.inputs, arguments, strict=True):
            parameter.spec = list_specs.get(argument, parameter.spec)
        try:
            found.programs[callee] = _reduce_whole(callee)
        except IrreducibleError as error:
            found.left_out.update({node: str(error) for node in callee.nodes if node.op is not CONST})
        return call_group(callee, arguments)

    replace_groups(function, keys.get, call, takes_control=True)
    # The parts have their own copies of the constants. A part whose results are unused stays, as it checks values.
    used = {tensor for node in function.nodes for tensor in node.operands}.union(function.outputs)
    function.nodes = [node for node in function.nodes if node.op is not CONST or node.results[0] in used]


def _find_obstacles(function: Function, is_top: bool) -> tuple[dict[Node, str], dict[Tensor, Spec]]:
    """The nodes that cannot be machine code, with the reasons, and the specs of the lists that the others make.

    A node that can be machine code also gets the shapes of its results, which reducing it has found.
    """
    trial, obstacles = Block(stages.check_support), {}
    values: dict[Tensor, Value] = {}

    def get_value(tensor: Tensor) -> Value:
        if tensor not in values:
            is_constant = tensor.node.op is CONST
            values[tensor] = reduce_node(tensor.node, [])[0] if is_constant else add_parameter(trial, tensor.spec)
        return values[tensor]

    def try_node(node: Node) -> None:
        if _count_nodes(node) > _MOST_NESTED_NODES:
            raise IrreducibleError("it holds too many nodes to be compiled in one part")
        if not is_top and any(tensor.dtype == VARIANT for tensor in (*node.operands, *node.results)):
            raise IrreducibleError("its list would be converted in every pass of a loop that is not machine code")
        for tensor, value in zip(node.results, reduce_node(node, list(map(get_value, node.operands))), strict=True):
            values[tensor], tensor.spec = value, dataclasses.replace(tensor.spec, shape=value.shape)

    for node in function.nodes:
        try:
            if node.op is not CONST:
                trial.build(try_node, node)
        except IrreducibleError as error:
            obstacles[node] = str(error)
    return obstacles, {tensor: get_spec(x) for tensor, x in values.items() if x.items and x.items.example}
