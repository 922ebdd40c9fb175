"""Visiting each node and replacing some, which is how most passes work."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from opwright.core.tracers import staging_trace, unflatten
from opwright.dispatch.conversion import as_operand
from opwright.graph.ir import Context, Function, Node, Tensor, every_function
from opwright.graph.tracing import TracedFunction

Visitor: TypeAlias = Callable[[Node], Sequence[Any] | None]
"""Returns `None` to keep a node, or else a value for each of its results. It may call ops to make them."""


def rewrite(function: Function, visit: Visitor) -> None:
    """Offer each node to `visit` in order, callees first, and replace the nodes for which it returns values.

    Args:
        function: The function to change, with its callees.
        visit: Takes a `Node`. It returns `None` to keep it, or else a value for each of its results, which it may
            compute by calling ops on `node.inputs`.
    """
    for each in reversed(every_function([function])):
        rewrite_one(each, visit)


def rewrite_one(function: Function, visit: Visitor) -> None:
    """As `rewrite`, but leave the callees alone."""
    nodes, function.nodes = function.nodes, []
    replaced: dict[Tensor, Tensor] = {}
    with function, function.in_context(function.context):
        for node in nodes:
            if replaced and not replaced.keys().isdisjoint(operands := node.operands):
                node.inputs = unflatten([replaced.get(tensor, tensor) for tensor in operands], node.inputs)
            function.context = Context(f"{node.name}/", node.device, (), node.origin, node.is_quiet)
            values = visit(node)
            if values is None:
                function.nodes.append(node)
            else:
                tensors = [function.tensor(as_operand(value)) for value in values]
                # The visitor may name an earlier tensor that has itself been replaced.
                replaced.update(zip(node.results, (replaced.get(tensor, tensor) for tensor in tensors), strict=True))
    function.outputs = [replaced.get(tensor, tensor) for tensor in function.outputs]


def avoid_registered_kernels(visit: Visitor) -> Visitor:
    """Wrap `visit` so that it keeps a node whose replacement would run a kernel that the user has registered."""

    def checked(node: Node) -> Sequence[Any] | None:
        nodes = open_function().nodes
        start = len(nodes)
        values = visit(node)
        if values is None or all(made.runs_own_kernel for made in nodes[start:]):
            return values
        del nodes[start:]
        return None

    return checked


def splice(
    into: Function, nodes: Sequence[Node], tensors: dict[Tensor, Tensor], outputs: Sequence[Tensor]
) -> list[Tensor]:
    """Copy `nodes` into a function and return the copies of `outputs`. `tensors` maps their operands to its own."""
    for node in nodes:
        into.adopt(node, tensors)
    return [tensors[tensor] for tensor in outputs]


def make_function(name: str, inputs: Sequence[Tensor], nodes: Sequence[Node], outputs: Sequence[Tensor]) -> Function:
    """Return a new function that computes `outputs` from `inputs` by copies of `nodes`."""
    with TracedFunction(name) as function:
        parameters = {tensor: function.parameter(tensor.spec, tensor.node.name) for tensor in inputs}
        function.outputs = splice(function, nodes, parameters, outputs)
    return function


def open_function() -> Function:
    """Return the function that is being rewritten."""
    function = staging_trace()
    assert isinstance(function, Function)
    return function
