"""Putting what variables and tables hold into the graph, since a GraphDef has no checkpoint."""

from __future__ import annotations

import collections
from collections.abc import Mapping
from typing import Any

from opwright.core.dtypes import Array
from opwright.core.errors import OpValueError
from opwright.core.inference import Spec
from opwright.core.op import op_of
from opwright.formats.tensors import array_to_proto, dtype_to_enum
from opwright.graph import passes
from opwright.graph.control_forms import LOOPS, Control
from opwright.graph.ir import Function, Node, Tensor, every_function
from opwright.kernels.lookup.dense_tables import DenseTable
from opwright.kernels.lookup.tables import Table
from opwright.kernels.resource_variable.lifecycle import VariableHandle
from opwright.tensorflow.converting.resources import REFERENCE_VARIABLES
from opwright.tensorflow.exporting.corrections import decomposed
from opwright.tensorflow.exporting.lowering import change_op, replace
from opwright.tensorflow.initialising import INITIALISER
from opwright_ops import raw

_ON_VALUES = {op_of(raw.ReadVariableOp): raw.Identity, op_of(raw.VariableShape): raw.Shape}
_IDENTITY = op_of(raw.Identity)
_EARLY_TABLES = ("HashTable", "MutableHashTable", "MutableHashTableOfTensors", "MutableDenseHashTable")
"""In TensorFlow the handles of these are references to strings, which only ops of the same age take."""


def embed(top: Function, handles: Mapping[Node, Any]) -> dict[Node, Any]:
    """Replace the nodes in `handles`, which maps each to its variable or table, by nodes that a GraphDef can hold.

    A variable that is only read becomes a constant. Any other node becomes the op that makes such a handle, and is
    returned with its handle, to be initialised.
    """
    firsts: dict[int, Node] = {}
    for node, handle in handles.items():
        if not isinstance(handle, (VariableHandle, Table)):
            raise OpValueError(f"the graph cannot be saved: {node.name!r} is {handle!r}, which was made outside it")
        if (first := firsts.setdefault(id(handle), node)) is not node:
            change_op(node, raw.Identity, first.results[0])
    values = {node: value for node in firsts.values() if (value := _value_of(handles[node])) is not None}
    frozen = _freeze(top, values) if values else set()
    kept = {node: handles[node] for node in firsts.values() if node not in frozen}
    for node, handle in kept.items():
        names = {"container": "", "shared_name": node.name}  # A session merges unnamed variables.
        if isinstance(handle, Table):
            _make_table(top, node, handle, names)
        else:
            spec = handle.contents
            change_op(
                node, raw.VarHandleOp, debug_name="", dtype=spec.dtype, shape=spec.shape, allowed_devices=(), **names
            )
    return kept


def _make_table(top: Function, node: Node, table: Table, names: Mapping[str, str]) -> None:
    """Make `node` the op that creates an empty table of this kind."""
    attrs: dict[str, Any] = {**names, "use_node_name_sharing": False, "value_dtype": table.value_dtype}
    if isinstance(table, DenseTable):
        keys = [top.constant(getattr(table, name), f"{node.name}/{name}") for name in ("empty_key", "deleted_key")]
        top.nodes = [key.node for key in keys] + top.nodes[: -len(keys)]
        attrs |= {"initial_num_buckets": table.bucket_count, "max_load_factor": table.max_load}
        change_op(node, raw.MutableDenseHashTableV2, *keys, value_shape=table.value_shape, **attrs)
    elif table.value_shape:
        change_op(
            node, raw.MutableHashTableOfTensorsV2, key_dtype=table.key_dtype, value_shape=table.value_shape, **attrs
        )
    else:
        maker = raw.MutableHashTableV2 if table.is_mutable else raw.HashTableV2
        change_op(node, maker, key_dtype=table.key_dtype, **attrs)


def add_initialiser(graph_def: Any, handles: Mapping[str, Any]) -> None:
    """Add the node that fills the variables and tables of these nodes, in place of any from an earlier save."""
    for place in reversed(range(len(graph_def.node))):
        if graph_def.node[place].name.partition("/")[0] == INITIALISER:
            del graph_def.node[place]
    references = {node.name for node in graph_def.node if node.op in REFERENCE_VARIABLES}
    early_tables = {node.name for node in graph_def.node if node.op in _EARLY_TABLES}
    steps = []
    for name, handle in handles.items():
        attrs: dict[str, Any] = {}
        if isinstance(handle, Table) and handle.is_filled:
            keys, values = handle.export(handle.key_dtype, handle.value_dtype)
            op = "LookupTableImport" if name in early_tables else "LookupTableImportV2"
            arrays = {"Tin": keys, "Tout": values}
        elif (value := _value_of(handle)) is None:
            continue
        elif name in references:
            op, arrays, attrs = "Assign", {"T": value}, {"validate_shape": {"b": value.shape == handle.contents.shape}}
        else:
            op, arrays = "AssignVariableOp", {"dtype": value}
        step = f"{INITIALISER}/{name}/{op}"
        for attr, array in arrays.items():
            attrs[attr] = {"type": dtype_to_enum(array.dtype)}
            constant = {"dtype": attrs[attr], "value": {"tensor": array_to_proto(array)}}
            name_of_input = f"{step}/{attr}"
            if attr == "Tin" and isinstance(handle, DenseTable):
                # TensorFlow's kernel needs these keys as a matrix, but its importer refuses any that it sees are one.
                hidden = {"dtype": attrs[attr], "shape": {"shape": {"unknown_rank": True}}}
                graph_def.node.add(name=name_of_input, op="PlaceholderWithDefault", input=[f"{step}/keys"], attr=hidden)
                name_of_input = f"{step}/keys"
            graph_def.node.add(name=name_of_input, op="Const", attr=constant)
        graph_def.node.add(name=step, op=op, input=[name, *(f"{step}/{attr}" for attr in arrays)], attr=attrs)
        steps.append(step)
    if steps:
        graph_def.node.add(name=INITIALISER, op="NoOp", input=[f"^{step}" for step in steps])


def _value_of(handle: Any) -> Array | None:
    return handle.read(handle.contents.dtype) if isinstance(handle, VariableHandle) and handle.is_initialized else None


def _freeze(top: Function, values: Mapping[Node, Any]) -> set[Node]:
    passes.clone_functions(top)  # a function may be given a variable that is only read, and one that is not
    uses = _read_only_uses(top, values)
    indirect = {node for _, readers in uses.values() for node in readers if node.op not in _ON_VALUES}
    if replace(top, lambda node: decomposed if node in indirect else None):
        uses = _read_only_uses(top, values)
    for variable, (tensors, readers) in uses.items():
        value = values[variable]
        change_op(variable, raw.Const, value=value, dtype=value.dtype)
        for tensor in tensors:
            tensor.spec = Spec(value.dtype, value.shape)
        for node in readers:
            function = _ON_VALUES[node.op]
            change_op(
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
        for tensor in tensors:  # The loop appends to `tensors`.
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
