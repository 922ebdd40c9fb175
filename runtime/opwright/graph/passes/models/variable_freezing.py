"""Treating as constants the variables that a function only reads."""

from __future__ import annotations

from opwright.core.dtypes import RESOURCE, Array
from opwright.core.op import op_of
from opwright.graph.ir import Function, Node
from opwright.graph.passes.models.handle_families import find_families
from opwright.graph.passes.rewriting import rewrite
from opwright.kernels.resource_variable.lifecycle import VariableHandle
from opwright_ops import raw

_READ = op_of(raw.ReadVariableOp)


def freeze_variables(function: Function) -> dict[VariableHandle, Array]:
    """Replace the reads of each captured variable that the function never writes by its present value.

    Returns:
        The value that was used for each such variable. The function is right only while the variables hold these.
    """
    handles = dict(zip(reversed(function.inputs), reversed(function.captured), strict=False))
    frozen: dict[VariableHandle, Array] = {}
    reads: dict[Node, list[Array]] = {}
    for parameters, nodes in find_families(function, RESOURCE):
        is_written = any(node.op.is_stateful and "reads_state" not in node.op.traits for node in nodes)
        is_made_here = any(tensor.dtype == RESOURCE for node in nodes for tensor in node.results)
        if is_written and (is_made_here or not all(tensor in handles for tensor in parameters)):
            return {}  # The handle that is written could be any of the variables.
        handle = handles.get(parameters[0]) if len(parameters) == 1 and not (is_written or is_made_here) else None
        if isinstance(handle, VariableHandle) and (value := handle.value) is not None:
            for node in nodes:
                if node.op is _READ and node.runs_own_kernel and node.attrs["dtype"] == value.dtype:
                    frozen[handle], reads[node] = value, [value]
    if reads:
        rewrite(function, reads.get)
    return frozen
