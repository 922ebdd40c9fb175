"""Putting what variables and tables hold into the graph, since a GraphDef has no checkpoint."""

from __future__ import annotations

import collections
from collections.abc import Mapping
from typing import Any

from opwright.core.errors import OpValueError
from opwright.core.inference import Spec
from opwright.core.op import op_of
from opwright.graph import passes
from opwright.graph.control import LOOPS, Control
from opwright.graph.ir import Context, Function, Node, Tensor, every_function
from opwright.kernels.tables import Table
from opwright.kernels.variables import VariableHandle
from opwright.tensorflow.exporting.lowering import become, decomposed, replace
from opwright_ops import raw

INITIALIZER = "initialize_state"
"""The node that gives variables and tables what they held when the graph was saved."""

_ON_VALUES = {op_of(raw.ReadVariableOp): raw.Identity, op_of(raw.VariableShape): raw.Shape}
_IDENTITY = op_of(raw.Identity)


def embed(top: Function, handles: Mapping[Node, Any]) -> None:
    """`handles` has what each of some nodes stands for. A variable that is only read becomes a constant."""
    firsts: dict[int, Node] = {}
    for node, handle in handles.items():
        if not isinstance(handle, (VariableHandle, Table)):
            raise OpValueError(f"the graph cannot be saved: {node.name!r} is {handle!r}, which was made outside it")
        if (first := firsts.setdefault(id(handle), node)) is not node:
            become(node, raw.Identity, first.results[0])
    distinct = {node: handles[node] for node in firsts.values()}
    values = {n: h.read(h.contents.dtype) for n, h in distinct.items() if getattr(h, "is_initialized", False)}
    frozen = _freeze(top, values) if values else set()
    with top:
        steps = []
        for node, handle in distinct.items():
            if node not in frozen:
                with top.in_context(Context(f"{INITIALIZER}/{node.name}/")):
                    steps += _declare(top, node, handle, values.get(node))
        if steps:
            with top.in_context(Context(control=tuple(steps))):
                top.add(op_of(raw.NoOp), (), {}, [], INITIALIZER)


def _declare(top: Function, node: Node, handle: VariableHandle | Table, value: Any) -> list[Node]:
    """Make `node` the op that makes such a handle, and add the node that fills it, if it holds anything."""
    names = {"container": "", "shared_name": node.name}  # in a session, variables with no name are all one
    if isinstance(handle, Table):
        maker = raw.MutableHashTableV2 if handle.is_mutable else raw.HashTableV2
        dtypes = {"key_dtype": handle.key_dtype, "value_dtype": handle.value_dtype}
        become(node, maker, use_node_name_sharing=False, **names, **dtypes)
        if not handle.is_filled:
            return []
        raw.LookupTableImportV2(node.results[0], *handle.export(**dtypes))
    else:
        spec = handle.contents
        become(node, raw.VarHandleOp, debug_name="", dtype=spec.dtype, shape=spec.shape, allowed_devices=(), **names)
        if value is None:
            return []
        raw.AssignVariableOp(node.results[0], value)
    return top.nodes[-1:]


def _freeze(top: Function, values: Mapping[Node, Any]) -> set[Node]:
    passes.clone_functions(top)  # a function may be given a variable that is only read, and one that is not
    uses = _read_only_uses(top, values)
    indirect = {node for _, readers in uses.values() for node in readers if node.op not in _ON_VALUES}
    if replace(top, lambda node: decomposed if node in indirect else None):
        uses = _read_only_uses(top, values)
    for variable, (tensors, readers) in uses.items():
        value = values[variable]
        become(variable, raw.Const, value=value, dtype=value.dtype)
        for tensor in tensors:
            tensor.spec = Spec(value.dtype, value.shape)
        for node in readers:
            function = _ON_VALUES[node.op]
            become(
                node, function, *node.inputs, **{a.keyword: node.attrs[a.keyword] for a in op_of(function).parameters}
            )
    return set(uses)


def _read_only_uses(top: Function, variables: Mapping[Node, Any]) -> dict[Node, tuple[set[Tensor], list[Node]]]:
    """For each variable that is only read, the tensors that are its handle and the nodes that read it."""
    users = collections.defaultdict(list)
    returned: collections.Counter[Tensor] = collections.Counter()
    for function in every_function([top]):
        returned.update(function.outputs)
        for node in function.nodes:
            for tensor in dict.fromkeys(node.operands):
                users[tensor].append(node)

    def uses(handle: Tensor) -> tuple[set[Tensor], list[Node]] | None:
        tensors, readers, carried = [handle], [], []
        for tensor in tensors:  # which grows
            for node in users[tensor]:
                if node.op is _IDENTITY:
                    tensors += node.results
                elif (call := Control.at(node)) is not None:
                    for place in (place for place, argument in enumerate(call.arguments) if argument is tensor):
                        tensors += [function.inputs[place] for function in call.functions]
                        if call.family is LOOPS:
                            tensors.append(node.results[place])
                            carried.append(call.functions[1].outputs[place])
                elif node.op in _ON_VALUES or ("reads_state" in node.op.traits and node.op.decomposition):
                    readers.append(node)
                else:
                    return None
        # The handle may leave a function only to go round a loop.
        found = set(tensors)
        stays = found.issuperset(carried) and sum(returned[tensor] for tensor in found) == len(carried)
        return (found, readers) if stays else None

    return {node: found for node in variables if (found := uses(node.results[0]))}
