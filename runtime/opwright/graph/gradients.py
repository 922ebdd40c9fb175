"""`gradients`: reverse mode over a graph that is already built."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from opwright.autodiff.op_rules import output_declarations, spread_rules
from opwright.autodiff.reverse import propagate
from opwright.autodiff.sparse_accumulation import accumulate
from opwright.autodiff.transforms import as_tangent
from opwright.core.dtypes import is_differentiable, name_of
from opwright.core.errors import OpTypeError, OpValueError
from opwright.core.op import op_of
from opwright.core.tracers import flatten
from opwright.graph.control.gradients import linearize
from opwright.graph.control_forms import CALLS, IFS, Control
from opwright.graph.ir import Context, Node, Tensor
from opwright.graph.named_graph import NamedGraph
from opwright_ops import raw


def gradients(ys: Tensor | Sequence[Tensor], xs: Tensor | Sequence[Tensor], grad_ys: Any = None) -> list[Any]:
    """Add nodes to a `Scope`'s graph that compute the gradient of the sum of `ys`.

    Args:
        ys: The tensor or tensors to differentiate.
        xs: The tensor or tensors to differentiate with respect to, in the same graph.
        grad_ys: For each of `ys`, weights for its elements. The default is ones.

    Returns:
        A list with a tensor for each of `xs`, or `None` for one that `ys` do not depend on.
    """
    targets, sources = ([t] if isinstance(t, Tensor) else list(t) for t in (ys, xs))
    seeds = [None] * len(targets) if grad_ys is None else [grad_ys] if isinstance(ys, Tensor) else list(grad_ys)
    tensors = [*targets, *sources]
    if not targets or not all(isinstance(t, Tensor) and t.owner is tensors[0].owner for t in tensors):
        raise OpTypeError("gradients takes tensors of one graph")
    if len(seeds) != len(targets):
        raise OpValueError(f"gradients got {len(seeds)} grad_ys for {len(targets)} ys")
    for tensor in tensors:
        if not is_differentiable(tensor.dtype):
            raise OpTypeError(f"cannot differentiate {tensor.name!r}, which is {name_of(tensor.dtype)}")
    graph = targets[0].owner
    if not isinstance(graph, NamedGraph):
        raise OpTypeError("gradients is for the tensors of a Scope; inside jit, use opwright.grad")
    with graph, graph.in_context(graph.context._replace(prefix=f"{graph.context.prefix}gradients/")):
        steps = _make_tape(graph, targets, sources)
        cotangents: dict[Tensor, Any] = {}
        for target, seed in zip(targets, seeds, strict=True):
            accumulate(cotangents, target, raw.OnesLike(target) if seed is None else as_tangent(seed, target, "grad_y"))
        constants, earlier = _find_static_constants(steps), len(graph.nodes)
        found = propagate(steps, cotangents, set(sources))
        results = [graph.tensor(found[source]) if source in found else None for source in sources]
    graph.assumptions.append((constants, set(graph.nodes[earlier:])))
    return results


def _find_static_constants(steps: list[tuple[Any, ...]]) -> set[Tensor]:
    """Return the constant axes and shapes that these steps' rules may assume, and what those are computed from."""
    calls = (zip(op.inputs, inputs, strict=True) for op, inputs, *_ in steps if inputs is not None)
    pending = flatten(value for call in calls for argument, value in call if argument.static)
    constants = set()
    while pending:
        if (tensor := pending.pop()).spec.value is not None and tensor not in constants:
            constants.add(tensor)
            pending += tensor.node.operands
    return constants


def _make_tape(graph: NamedGraph, targets: list[Tensor], sources: list[Tensor]) -> list[tuple[Any, ...]]:
    """Return the nodes between sources and targets as the steps of a tape, with tensors as its slots."""
    upstream = {target.node for target in targets}
    for node in reversed(graph.nodes):
        if node in upstream:
            upstream.update(tensor.node for tensor in node.operands)
    reached = set(sources)
    steps: list[tuple[Any, ...]] = []
    nodes, graph.nodes = graph.nodes, []
    try:
        for node in nodes:
            parents = [(place, t) for place, t in enumerate(node.operands) if t in reached] if node in upstream else []
            if parents and (call := Control.at(node)):
                parents = [(place, tensor) for place, tensor in enumerate(call.arguments) if tensor in reached]
                steps.append((_keep_for_gradient(graph, node, call, parents), None, None, None, parents, node.results))
            elif parents:
                rules = spread_rules(node.op, node.inputs)
                parents = [(place, tensor) for place, tensor in parents if rules[place] is not None]
                steps.append((node.op, node.inputs, node.attrs, node.outputs, parents, node.results))
            graph.nodes.append(node)
            if parents:
                reached.update(tensor for tensor in node.results if is_differentiable(tensor.dtype))
                if node.op.has_auxiliary_outputs:
                    declared = zip(node.results, output_declarations(node.op, node.outputs), strict=True)
                    reached -= {tensor for tensor, output in declared if output.constant} - set(sources)
    finally:
        placed = set(graph.nodes)
        graph.nodes += [node for node in nodes if node not in placed]
    return steps


def _keep_for_gradient(graph: NamedGraph, node: Node, call: Control, parents: list[tuple[int, Tensor]]) -> Any:
    """Put a version that saves what its gradient needs in the node's place, so that it still runs only once."""
    if call.family is CALLS:
        call = Control(IFS, graph.constant(True), call.arguments, call.functions * 2)
    with graph.in_context(Context(graph.context.prefix, node.device, node.control, node.origin)):
        results, _, pullback = linearize(call, [place for place, _ in parents])
        node.op, node.inputs, node.attrs = op_of(raw.IdentityN), (list(map(graph.tensor, results)),), {}
    graph.plans.clear()
    return pullback
