"""Loop-invariant code motion."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from opwright.core.dtypes import RESOURCE
from opwright.graph.control_forms import IFS, LOOPS, Control, is_invariant
from opwright.graph.ir import CONST, Function, Node, every_node
from opwright.graph.passes.dead_code import live_part
from opwright.graph.passes.rewriting import make_function, open_function, rewrite, splice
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


def find_invariant_nodes(body: Function, is_movable: Callable[[Node], bool]) -> list[Node]:
    """Return the movable nodes of a loop's body whose operands are the same at every iteration."""
    fixed = {tensor for place, tensor in enumerate(body.inputs) if is_invariant(body, place)}
    nodes = []
    for node in body.nodes:
        if is_movable(node) and fixed.issuperset(node.operands):
            nodes.append(node)
            fixed.update(node.results)
    return nodes


def _hoist_from_loop(node: Node) -> list[Any] | None:
    call = Control.at(node)
    if call is None or call.family is not LOOPS or call.functions[0].is_stateful:
        return None
    condition, body = call.functions
    may_read = not _writes_variables(call.functions)
    invariants = find_invariant_nodes(body, lambda n: not n.is_stateful or (may_read and "reads_state" in n.op.traits))
    moved = {invariant for invariant in invariants if invariant.op is not CONST}
    if not moved:
        return None
    live, used = live_part(body, body.outputs, lambda each, _: [] if each in moved else each.operands)
    kept = [each for each in live if each not in moved]
    # The results that the rest of the body reads become further variables of the loop.
    passed = [tensor for each in live if each in moved for tensor in each.results if tensor in used]
    shortened = (
        make_function(condition.name, [*condition.inputs, *passed], condition.nodes, condition.outputs),
        make_function(body.name, [*body.inputs, *passed], kept, [*body.outputs, *passed]),
    )
    with TracedFunction(f"{body.name}_entered") as entered:
        state = [entered.parameter(tensor.spec, tensor.node.name) for tensor in call.arguments]
        values = splice(entered, invariants, dict(zip(body.inputs, state, strict=True)), passed)
        entered.outputs = Control(LOOPS, None, state + values, shortened).run(node.name)[: len(state)]
    with TracedFunction(f"{body.name}_skipped") as skipped:
        skipped.outputs = [skipped.parameter(tensor.spec, tensor.node.name) for tensor in call.arguments]
    first = condition.copy()
    [runs] = splice(open_function(), first.nodes, dict(zip(first.inputs, call.arguments, strict=True)), first.outputs)
    return Control(IFS, runs, call.arguments, (entered, skipped)).run()
