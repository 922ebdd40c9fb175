"""Removing the arguments and results of functions and loops that nothing uses."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeVar

from opwright.graph.control import LOOPS, Control
from opwright.graph.ir import Function, Node, Tensor
from opwright.graph.passes.cloning import clone_functions
from opwright.graph.passes.dead_code import live_part

Item = TypeVar("Item")


def prune_signatures(function: Function) -> None:
    """Narrow each call, choice and loop to what is used, and drop the nodes that this leaves dead."""
    clone_functions(function)
    _prune(function)


def _prune(function: Function) -> set[Tensor]:
    """Returns the tensors that are still used."""
    used = set(function.outputs)
    for node in reversed(function.nodes):
        if node.is_stateful or not used.isdisjoint(node.results):
            if call := Control.at(node):
                _narrow(node, call, [place for place, tensor in enumerate(node.results) if tensor in used])
            used.update(node.operands)
    function.nodes, function.compiled = live_part(function, function.outputs)[0], None
    return used


def _only(items: Sequence[Item], places: Sequence[int]) -> list[Item]:
    return [items[place] for place in places]


def _narrow(node: Node, call: Control, results: list[int]) -> None:
    if call.family is LOOPS:
        condition, body = call.functions
        read = _prune(condition)
        results = sorted({*results, *(place for place, tensor in enumerate(condition.inputs) if tensor in read)})
        while True:  # a variable is needed if a needed one is computed from it
            trial = body.copy()
            trial.outputs = _only(trial.outputs, results)
            read = _prune(trial)
            arguments = sorted({*results, *(place for place, tensor in enumerate(trial.inputs) if tensor in read)})
            if arguments == results:
                break
            results = arguments
        call = call._replace(functions=(condition, trial))
    else:
        read = set()
        for callee in call.functions:
            callee.outputs = _only(callee.outputs, results)
            read |= _prune(callee)
        arguments = [
            p for p in range(len(call.arguments)) if any(callee.inputs[p] in read for callee in call.functions)
        ]
    for callee in call.functions:
        callee.inputs = _only(callee.inputs, arguments)
    _, node.inputs, changed = call._replace(arguments=_only(call.arguments, arguments)).spelt()
    node.attrs = node.attrs | changed | ({"output_shapes": ()} if "output_shapes" in node.attrs else {})
    node.results = _only(node.results, results)
    node.outputs = (list(node.results),)
    for index, tensor in enumerate(node.results):
        tensor.index = index
