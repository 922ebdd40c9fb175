"""Removing the arguments and results of functions and loops that nothing uses."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import compress
from typing import TypeAlias

from opwright.core.tracers import flatten
from opwright.graph.control_forms import LOOPS, Control
from opwright.graph.ir import Function, Node, Tensor
from opwright.graph.passes.cloning import clone_functions
from opwright.graph.passes.dead_code import live_part

_Flags: TypeAlias = tuple[bool, ...]
"""For each argument or result, whether it is needed."""
_Known: TypeAlias = dict[tuple[Function, _Flags], _Flags]
"""The answers of `_needed_parameters`, without which nested loops would take time exponential in their depth."""


def prune_signatures(function: Function) -> None:
    """Remove the unused arguments and results of each call, choice and loop, and the nodes that computed them."""
    clone_functions(function)
    _prune(function, {})


def _prune(function: Function, known: _Known) -> None:
    function.nodes, used = _find_needs(function, function.outputs, known)
    function.compiled = None
    for node in function.nodes:
        if call := Control.at(node):
            _narrow(node, call, tuple(tensor in used for tensor in node.results), known)


def _find_needs(function: Function, wanted: Iterable[Tensor], known: _Known) -> tuple[list[Node], set[Tensor]]:
    """As `live_part`, but control flow needs only those arguments that its used results come from."""

    def list_needs(node: Node, used: set[Tensor]) -> list[Tensor]:
        if (call := Control.at(node)) is None:
            return node.operands
        needed = _needed_arguments(call, tuple(tensor in used for tensor in node.results), known)
        return flatten([call.selector, *compress(call.arguments, needed)])

    return live_part(function, wanted, list_needs)


def _needed_parameters(function: Function, results: _Flags, known: _Known) -> _Flags:
    if (function, results) not in known:
        _, used = _find_needs(function, compress(function.outputs, results), known)
        known[function, results] = tuple(tensor in used for tensor in function.inputs)
    return known[function, results]


def _needed_arguments(call: Control, results: _Flags, known: _Known) -> _Flags:
    if call.family is not LOOPS:
        return tuple(map(any, zip(*(_needed_parameters(f, results, known) for f in call.functions), strict=True)))
    condition, body = call.functions
    needed = tuple(map(max, results, _needed_parameters(condition, (True,), known)))
    # A variable is needed if a needed one is computed from it.
    while (spread := tuple(map(max, needed, _needed_parameters(body, needed, known)))) != needed:
        needed = spread
    return needed


def _narrow(node: Node, call: Control, results: _Flags, known: _Known) -> None:
    arguments = _needed_arguments(call, results, known)
    if call.family is LOOPS:
        results = arguments
    for callee in call.functions[1:] if call.family is LOOPS else call.functions:
        callee.outputs = list(compress(callee.outputs, results))
    for callee in call.functions:
        _prune(callee, known)
        callee.inputs = list(compress(callee.inputs, arguments))
    _, node.inputs, changed = call._replace(arguments=list(compress(call.arguments, arguments))).to_op_call()
    node.attrs = node.attrs | changed | ({"output_shapes": ()} if "output_shapes" in node.attrs else {})
    node.results = list(compress(node.results, results))
    node.outputs = (list(node.results),)
    for index, tensor in enumerate(node.results):
        tensor.index = index
