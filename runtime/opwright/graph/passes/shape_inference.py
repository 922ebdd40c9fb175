"""Shape inference, through branches and loops."""

from __future__ import annotations

import collections
from typing import TypeAlias

from opwright.core.errors import KERNEL_ERRORS
from opwright.core.inference import Spec
from opwright.core.tracers import flatten
from opwright.graph.control_forms import LOOPS, Control, is_invariant
from opwright.graph.ir import CONST, Function, Node, every_node
from opwright.graph.specs import covers, join_specs, without_value
from opwright.graph.tracing import infer_call

_SingleUse: TypeAlias = dict[Function, list[Spec] | None]
"""The functions with a single use. For a loop's body that has been visited, the specs of its state."""


def infer_shapes(function: Function) -> None:
    """Infer every tensor's shape from the parameters'. A callee with a single use is specialised to that use."""
    uses = collections.Counter(callee for node in every_node([function]) for callee in node.functions)
    _infer(function, {callee: None for callee, count in uses.items() if count == 1})


def reinfer(node: Node) -> None:
    """Bring one node's specs up to date with its operands'."""
    try:
        outputs, node.is_checked = infer_call(node.op, node.inputs, node.attrs, node.device)
        specs = flatten(outputs)
    except KERNEL_ERRORS:  # The node may never run, so the error is left for run time.
        specs = [Spec(tensor.dtype, () if tensor.dtype.names else None) for tensor in node.results]
        node.is_checked = False
    for tensor, spec in zip(node.results, specs, strict=True):
        tensor.spec = spec


def _infer(function: Function, single_use: _SingleUse) -> None:
    function.compiled = None
    for node in function.nodes:
        if node.op is CONST:
            continue
        if call := Control.at(node):
            specs = [tensor.spec for tensor in call.arguments]
            if call.family is LOOPS:
                specs = _infer_loop_state(call.functions[1], specs, single_use)
            for callee in call.functions[:1] if call.family is LOOPS else call.functions:
                _specialise(callee, specs, single_use)
        reinfer(node)


def _specialise(function: Function, specs: list[Spec], single_use: _SingleUse) -> None:
    if function in single_use:
        for tensor, spec in zip(function.inputs, specs, strict=True):
            tensor.spec = spec
        _infer(function, single_use)


def _infer_loop_state(body: Function, specs: list[Spec], single_use: _SingleUse) -> list[Spec]:
    """Return specs that hold of a loop's variables at every iteration, widening them until the body keeps them."""
    # An inner loop is visited once for each try at the loop around it. Were it to start from scratch every time,
    # the work would double with each level of nesting.
    if earlier := single_use.get(body):
        specs = [
            spec if is_invariant(body, place) else join_specs(spec, earlier[place]) for place, spec in enumerate(specs)
        ]
    specs = [spec if is_invariant(body, place) else without_value(spec) for place, spec in enumerate(specs)]
    while True:
        _specialise(body, specs, single_use)
        results = [tensor.spec for tensor in body.outputs]
        if all(map(covers, specs, results)):
            break
        specs = list(map(join_specs, specs, results))
    if body in single_use:
        single_use[body] = specs
    return specs
