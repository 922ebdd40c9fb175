"""Deciding how a computation runs: as the framework's own ops, as one kernel, or op by op."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

from opwright.backends.numpy.compiler import compile_function
from opwright.backends.primitives import Block, IrreducibleError, Value, reduce_function
from opwright.core.errors import TracerError
from opwright.core.inference import Spec
from opwright.core.tracers import unflatten
from opwright.frameworks.computations import Batched, Computation, Derivative, OpCall, make_op_call
from opwright.graph.ir import Function, Node, Tensor, every_node


class Step(NamedTuple):
    call: OpCall
    operands: list[Tensor]
    results: list[Tensor]


class Steps(NamedTuple):
    """A graph in which only some ops reduce to primitives. Each is planned by itself."""

    graph: Function
    steps: list[Step]


Plan: TypeAlias = Block | Steps | Computation
"""Primitives; a series of calls; or a computation that runs as one kernel."""


class CompiledGraph(Computation):
    """A graph that has control flow, strings or variables, and so runs whole on the NumPy back end."""

    def __init__(self, graph: Function) -> None:
        self._graph, self.name = graph, graph.name

    @functools.cached_property
    def _program(self) -> Callable[..., list[Any]]:
        return compile_function(self._graph)

    def run(self, *arrays: Any) -> list[Any]:
        return self._program(*arrays, *self._graph.captured)

    def trace(self, specs: Sequence[Spec]) -> Function:
        return self._graph


def make_plan(computation: Computation, specs: Sequence[Spec], check: Callable[[Value], None]) -> Plan:
    """Plan a computation for inputs like these. `check` refuses the primitives that the framework lacks."""
    try:
        graph = computation.trace(specs)
    except TracerError:
        if isinstance(computation, (Batched, Derivative)):
            # Some rules need sizes that only the data gives. Any other fault is raised again when it runs.
            return computation
        raise
    try:
        if not graph.captured:
            return reduce_function(graph, check)
    except IrreducibleError:
        pass
    if isinstance(computation, OpCall):
        return computation
    nodes = [
        node for node in graph.nodes if any(tensor.constant is None for tensor in node.results) or node.is_stateful
    ]
    if graph.captured or not all(map(_can_run_alone, nodes)):
        return CompiledGraph(graph)
    return Steps(graph, list(map(_make_step, nodes)))


def has_surrogate_gradient(graph: Function) -> bool:
    """Whether differentiating its primitives would give something other than the derivative of its definitions."""
    ops = {node.op for node in every_node([graph])}
    return any(op.bindings.gradient or {"surrogate_gradient", "gradient_only"} & set(op.traits) for op in ops)


def _can_run_alone(node: Node) -> bool:
    tensors = [tensor for tensor in (*node.operands, *node.results) if tensor.constant is None]
    holds_arrays = not any(tensor.dtype.hasobject or tensor.dtype.names for tensor in tensors)
    return holds_arrays and not node.is_stateful and not node.functions


def _make_step(node: Node) -> Step:
    inputs = [Spec(tensor.dtype) if tensor.constant is None else tensor.constant for tensor in node.operands]
    call = make_op_call(node.op, unflatten(inputs, node.inputs), node.attrs, node.device)
    return Step(call, [tensor for tensor in node.operands if tensor.constant is None], node.results)
