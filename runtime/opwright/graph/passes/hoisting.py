"""Loop-invariant code motion."""

from __future__ import annotations

from typing import Any

from opwright.core.dtypes import RESOURCE
from opwright.core.tracers import unflatten
from opwright.graph.control_forms import IFS, LOOPS, Control, is_invariant
from opwright.graph.ir import CONST, Function, Node, Tensor, every_node
from opwright.graph.passes.dead_code import live_part
from opwright.graph.passes.rewriting import open_function, rewrite, splice
from opwright.graph.tracing import TracedFunction


def hoist_invariants(function: Function) -> None:
    """Move what is the same at every iteration out of each loop.

    The moved nodes run only if the loop runs at all, since they may raise. A variable's read stays in a loop that
    writes any variable.
    """
    rewrite(function, _hoist_from_loop)


def _writes_variables(functions: tuple[Function, ...]) -> bool:
    """Two handles may be one variable, so any write counts against every read."""
    return any(
        node.op.is_stateful and not node.functions and "reads_state" not in node.op.traits
        for node in every_node(functions)
        if any(tensor.dtype == RESOURCE for tensor in node.operands)
    )


def _find_invariant_nodes(body: Function, may_read: bool) -> list[Node]:
    fixed = {tensor for place, tensor in enumerate(body.inputs) if is_invariant(body, place)}
    nodes = []
    for node in body.nodes:
        is_movable = not node.is_stateful or (may_read and "reads_state" in node.op.traits)
        if is_movable and fixed.issuperset(node.operands):
            nodes.append(node)
            fixed.update(node.results)
    return nodes


def _hoist_from_loop(node: Node) -> list[Any] | None:
    call = Control.at(node)
    if call is None or call.family is not LOOPS or call.functions[0].is_stateful:
        return None
    condition, body = (function.copy() for function in call.functions)
    invariants = _find_invariant_nodes(body, may_read=not _writes_variables(call.functions))
    moved = dict.fromkeys(invariant for invariant in invariants if invariant.op is not CONST)
    if not moved:
        return None
    count = len(call.arguments)
    body.nodes = [kept for kept in body.nodes if kept not in moved]
    body.nodes, used = live_part(body, body.outputs)
    passed = [tensor for invariant in moved for tensor in invariant.results if tensor in used]

    with TracedFunction(f"{body.name}_entered") as entered:
        state = [entered.parameter(tensor.spec, tensor.node.name) for tensor in call.arguments]
        values = splice(entered, invariants, dict(zip(body.inputs, state, strict=True)), passed)
        parameters: dict[Tensor, Tensor] = {tensor: body.parameter(tensor.spec, tensor.node.name) for tensor in passed}
        for tensor in passed:
            condition.parameter(tensor.spec, tensor.node.name)
        for kept in body.nodes:
            kept.inputs = unflatten([parameters.get(tensor, tensor) for tensor in kept.operands], kept.inputs)
        body.outputs = [parameters.get(tensor, tensor) for tensor in (*body.outputs, *passed)]
        entered.outputs = Control(LOOPS, None, state + values, (condition, body)).run(node.name)[:count]
    with TracedFunction(f"{body.name}_skipped") as skipped:
        skipped.outputs = [skipped.parameter(tensor.spec, tensor.node.name) for tensor in call.arguments]
    first = call.functions[0].copy()
    [runs] = splice(open_function(), first.nodes, dict(zip(first.inputs, call.arguments, strict=True)), first.outputs)
    return Control(IFS, runs, call.arguments, (entered, skipped)).run()
