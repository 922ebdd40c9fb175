"""The shapes of a computation's outputs, in terms of the symbolic sizes of its inputs."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from opwright.backends.primitives import Block, IrreducibleError, Value
from opwright.backends.primitives.reduction import add_parameter, reduce_nodes
from opwright.core import shapes
from opwright.core.errors import KERNEL_ERRORS
from opwright.core.inference import Spec, infer
from opwright.core.symbolic_sizes import NeedsNumberError, hide_symbols, is_symbolic, unwrap_size
from opwright.core.tracers import flatten, unflatten
from opwright.frameworks.computations import Batched, Computation, Derivative, OpCall
from opwright.graph.ir import Function
from opwright.graph.tracing import trace

_SYMBOLIC_FAILURES: tuple[type[Exception], ...] = (IrreducibleError, NeedsNumberError, *KERNEL_ERRORS)


def infer_symbolically(computation: Computation, specs: Sequence[Spec]) -> list[Spec]:
    """`computation.infer`. Where shape rules cannot work on symbols, the sizes are fixed at their present values."""
    if any(is_symbolic(spec.shape) for spec in specs):
        try:
            found = _infer(computation, specs)
            if all(shapes.is_known(spec.shape) for spec in found) or _depends_on_data(computation, found):
                return found
        except _SYMBOLIC_FAILURES:
            pass  # If the call is wrong, it is refused again below.
    return computation.infer([fix_sizes(spec) for spec in specs])


def _depends_on_data(computation: Computation, found: Sequence[Spec]) -> bool:
    """Whether the sizes that are missing were left open by a shape rule, so that numbers would tell no more."""
    has_rule = isinstance(computation, OpCall) and computation.op.shape is not None
    return has_rule and all(spec.shape is not None for spec in found)


def fix_sizes(spec: Spec) -> Spec:
    """`spec` with a number for each symbol. The framework compiles again for other sizes."""
    return Spec(spec.dtype, tuple(int(unwrap_size(size)) for size in spec.shape or ()))


def trace_with_unknown_sizes(computation: Computation, specs: Sequence[Spec]) -> Function:
    return computation.trace([Spec(spec.dtype, hide_symbols(spec.shape)) for spec in specs])


def reduce_symbolically(
    computation: Computation, specs: Sequence[Spec], check: Callable[[Value], None]
) -> Block | None:
    """Its primitives for every value of the symbolic sizes, if the rules that write them can manage without numbers."""
    block = Block(check)
    try:
        graph = trace_with_unknown_sizes(computation, specs)
        if graph.captured:
            return None
        parameters = [add_parameter(block, spec) for spec in specs]
        block.results = block.build(reduce_nodes, graph, parameters)
    except _SYMBOLIC_FAILURES:
        return None
    return block


def _infer(computation: Computation, specs: Sequence[Spec]) -> list[Spec]:
    if isinstance(computation, Derivative):
        return computation.select_primals(specs)
    if isinstance(computation, Batched):
        return computation.infer(specs, lambda examples: _infer(computation.parent, examples))
    return _infer_graph(trace_with_unknown_sizes(computation, specs), specs)


def _infer_graph(graph: Function, specs: Sequence[Spec]) -> list[Spec]:
    known: dict[Any, Spec] = dict(zip(graph.inputs, specs, strict=False))
    for node in graph.nodes:
        op, operands = node.op, [known.get(tensor, tensor.spec) for tensor in node.operands]
        if node.functions or not any(is_symbolic(spec.shape) for spec in operands):
            continue
        if op.shape is None and op.decomposition and not op.is_elementwise:
            found = _infer_decomposition(OpCall(op, unflatten(operands, node.inputs), node.attrs), operands)
        else:
            found = flatten(infer(op, unflatten(operands, node.inputs), node.attrs))
        known |= {tensor: spec for tensor, spec in zip(node.results, found, strict=True) if tensor.constant is None}
    return [known.get(tensor, tensor.spec) for tensor in graph.outputs]


def _infer_decomposition(call: OpCall, specs: Sequence[Spec]) -> list[Spec]:
    infer(call.op, call.inputs, call.attrs)  # This checks its `requires`.
    decomposition: Any = call.op.decomposition

    def decompose(*tensors: Any) -> list[Any]:
        values = [tensor if spec.value is None else spec.value for tensor, spec in zip(tensors, specs, strict=True)]
        return flatten(call.op.split(decomposition(*call.bind(values), **call.attrs)))

    return _infer_graph(trace(decompose, [Spec(spec.dtype, hide_symbols(spec.shape)) for spec in specs]), specs)
