"""Inlining calls and decided branches."""

from __future__ import annotations

from opwright.graph.control_forms import CALLS, IFS, LOOPS, Control
from opwright.graph.ir import Function, Node, Tensor
from opwright.graph.passes.rewriting import open_function, rewrite, splice
from opwright.kernels.control_flow.functional import choose_branch, is_true


def inline_calls(function: Function) -> None:
    """Replace each call, and each choice whose outcome is known, by the nodes that would run."""
    rewrite(function, _inline_node)


def _inline_node(node: Node) -> list[Tensor] | None:
    call = Control.at(node)
    if call is None or call.family is LOOPS:
        return None
    if call.family is CALLS:
        callee = call.functions[0]
    elif (selector := call.selector.constant) is None or not node.is_checked:
        return None
    elif call.family is IFS:
        callee = call.functions[not is_true(selector)]
    else:
        callee = choose_branch(selector, call.functions)
    return splice(open_function(), callee.nodes, dict(zip(callee.inputs, call.arguments, strict=True)), callee.outputs)
