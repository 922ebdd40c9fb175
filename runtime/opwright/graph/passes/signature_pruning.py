"""Removing the arguments and results of functions and loops that nothing uses."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias, TypeVar

from opwright.core.tracers import flatten
from opwright.graph.control_forms import LOOPS, Control
from opwright.graph.ir import Function, Node, Tensor
from opwright.graph.passes.cloning import clone_functions
from opwright.graph.passes.dead_code import live_part

Item = TypeVar("Item")
Places: TypeAlias = tuple[int, ...]
_Known: TypeAlias = dict[tuple[Function, Places], Places]
"""The answers of `_needed_parameters`, without which nested loops would take time exponential in their depth."""


def prune_signatures(function: Function) -> None:
    """Remove the unused arguments and results of each call, choice and loop, and the nodes that computed them."""
    clone_functions(function)
    _prune(function, {})


def _prune(function: Function, known: _Known) -> None:
    used = set(function.outputs)
    for node in reversed(function.nodes):
        if node.is_stateful or not used.isdisjoint(node.results):
            if call := Control.at(node):
                _narrow(node, call, _find_positions(node.results, used), known)
            used.update(node.operands)
    function.nodes, function.compiled = live_part(function, function.outputs)[0], None


def _find_positions(tensors: Sequence[Tensor], used: set[Tensor]) -> Places:
    return tuple(place for place, tensor in enumerate(tensors) if tensor in used)


def _select(items: Sequence[Item], places: Places) -> list[Item]:
    return [items[place] for place in places]


def _needed_parameters(function: Function, results: Places, known: _Known) -> Places:
    """Return the positions of the parameters that these results, or any stateful nodes, are computed from."""
    if (function, results) not in known:
        used = set(_select(function.outputs, results))
        for node in reversed(function.nodes):
            if not node.is_stateful and used.isdisjoint(node.results):
                continue
            if call := Control.at(node):
                used.update(
                    _select(call.arguments, _needed_arguments(call, _find_positions(node.results, used), known))
                )
                used.update(flatten([call.selector]))
            else:
                used.update(node.operands)
        known[function, results] = _find_positions(function.inputs, used)
    return known[function, results]


def _needed_arguments(call: Control, results: Places, known: _Known) -> Places:
    if call.family is not LOOPS:
        return tuple(sorted({p for callee in call.functions for p in _needed_parameters(callee, results, known)}))
    condition, body = call.functions
    needed = tuple(sorted({*results, *_needed_parameters(condition, (0,), known)}))
    # A variable is needed if a needed one is computed from it.
    while (spread := tuple(sorted({*needed, *_needed_parameters(body, needed, known)}))) != needed:
        needed = spread
    return needed


def _narrow(node: Node, call: Control, results: Places, known: _Known) -> None:
    arguments = _needed_arguments(call, results, known)
    if call.family is LOOPS:
        results = arguments
    for callee in call.functions[1:] if call.family is LOOPS else call.functions:
        callee.outputs = _select(callee.outputs, results)
    for callee in call.functions:
        _prune(callee, known)
        callee.inputs = _select(callee.inputs, arguments)
    _, node.inputs, changed = call._replace(arguments=_select(call.arguments, arguments)).to_op_call()
    node.attrs = node.attrs | changed | ({"output_shapes": ()} if "output_shapes" in node.attrs else {})
    node.results = _select(node.results, results)
    node.outputs = (list(node.results),)
    for index, tensor in enumerate(node.results):
        tensor.index = index
