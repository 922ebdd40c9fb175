"""Making control flow stateless when it only reads variables, by reading them beforehand and passing the values in."""

from __future__ import annotations

from typing import Any

from opwright.core.dtypes import RESOURCE
from opwright.core.op import op_of
from opwright.graph.control_forms import LOOPS, Control, is_invariant
from opwright.graph.ir import Function, Tensor, every_function, every_node
from opwright_ops import raw

_READ, _IDENTITY = op_of(raw.ReadVariableOp), op_of(raw.Identity)


def only_reads(call: Control) -> bool:
    """Whether this staged call does nothing stateful but read variables, whose types are known."""
    nodes = every_node(call.functions)
    if any(node.op.is_stateful and node.op is not _READ and not Control.at(node) for node in nodes):
        return False
    handles = [value for value in call.arguments if value.dtype == RESOURCE]
    handles += [tensor for function in every_function(call.functions) for tensor in _find_handles(function)]
    last = call.functions[-1]
    returned = [place for place, tensor in enumerate(last.outputs) if tensor.dtype == RESOURCE]
    passes_handles_on = all(call.family is LOOPS and is_invariant(last, place) for place in returned)
    return passes_handles_on and all(handle.contents is not None for handle in handles)


def written_handles(call: Control) -> list[Any]:
    """Return the variables and tables among the arguments of this staged call that it may change."""
    return [
        argument
        for place, argument in enumerate(call.arguments)
        if argument.dtype == RESOURCE and any(_may_write(f, f.inputs[place]) for f in call.functions)
    ]


def _may_write(function: Function, handle: Tensor) -> bool:
    for node in function.nodes:
        if "reads_state" not in node.op.traits and any(operand is handle for operand in node.operands):
            inner = Control.at(node)
            if inner is None or any(written is handle for written in written_handles(inner)):
                return True
    return False


def run_on_values(call: Control, name: str | None, device: str | None) -> list[Any]:
    """Run a call for which `only_reads` holds as a stateless call that is given each variable's value."""
    copies: dict[Function, Function] = {}
    functions = tuple(function.copy(copies) for function in call.functions)
    for function in reversed(every_function(functions)):
        _replace_handles_by_values(function)
    handles = {place: value for place, value in enumerate(call.arguments) if value.dtype == RESOURCE}
    values = [raw.ReadVariableOp(v, v.contents.dtype) if p in handles else v for p, v in enumerate(call.arguments)]
    results = call._replace(arguments=values, functions=functions).run(name, device)
    return [handles.get(place, result) for place, result in enumerate(results)] if call.family is LOOPS else results


def _find_handles(function: Function) -> list[Tensor]:
    tensors = [*function.inputs, *(tensor for node in function.nodes for tensor in node.results)]
    return [tensor for tensor in tensors if tensor.dtype == RESOURCE]


def _replace_handles_by_values(function: Function) -> None:
    for tensor in _find_handles(function):
        assert tensor.contents is not None
        tensor.spec = tensor.contents
    for node in function.nodes:
        if node.op is _READ:
            node.op, node.attrs = _IDENTITY, {}
        elif inner := Control.at(node):
            node.op, _, attrs = inner.to_op_call()
            node.attrs = {attr.keyword: (node.attrs | attrs)[attr.keyword] for attr in node.op.parameters}
