"""Shape inference, through branches and loops."""

from __future__ import annotations

import collections

from opwright.core.errors import KERNEL_ERRORS
from opwright.core.inference import Spec
from opwright.core.values import flatten
from opwright.graph.control import LOOPS, Control
from opwright.graph.inference import infer_call
from opwright.graph.ir import CONST, Function, Node, every_function
from opwright.graph.specs import covers, joined


def infer_shapes(function: Function) -> None:
    """Work out every tensor's spec from the parameters'. A function with a single use is specialised to that use."""
    uses = collections.Counter(f for each in every_function([function]) for node in each.nodes for f in node.functions)
    _infer(function, {callee for callee, count in uses.items() if count == 1})


def reinfer(node: Node) -> None:
    """Bring one node's specs up to date with its operands'."""
    try:
        outputs, node.is_checked = infer_call(node.op, node.inputs, node.attrs, node.device)
        specs = flatten(outputs)
    except KERNEL_ERRORS:  # it may be in a branch that is never taken, so it is for the run to raise
        specs, node.is_checked = (
            [Spec(tensor.dtype, () if tensor.dtype.names else None) for tensor in node.results],
            False,
        )
    for tensor, spec in zip(node.results, specs, strict=True):
        tensor.spec = spec


def _infer(function: Function, private: set[Function]) -> None:
    function.compiled = None
    for node in function.nodes:
        if node.op is CONST:
            continue
        if call := Control.at(node):
            specs = [tensor.spec for tensor in call.arguments]
            if call.family is LOOPS:
                specs = _settled(call.functions[1], specs, private)
            for callee in call.functions[:1] if call.family is LOOPS else call.functions:
                _specialise(callee, specs, private)
        reinfer(node)


def _specialise(function: Function, specs: list[Spec], private: set[Function]) -> None:
    if function in private:
        for tensor, spec in zip(function.inputs, specs, strict=True):
            tensor.spec = spec
        _infer(function, private)


def _settled(body: Function, specs: list[Spec], private: set[Function]) -> list[Spec]:
    """What holds of a loop's variables at every iteration."""
    while True:
        _specialise(body, specs, private)
        results = [tensor.spec for tensor in body.outputs]
        if all(map(covers, specs, results)):
            return specs
        specs = list(map(joined, specs, results))
