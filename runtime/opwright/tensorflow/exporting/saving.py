"""`save`: a graph or a function, as a GraphDef file."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

from google.protobuf import text_format
from google.protobuf.message import EncodeError

from opwright.core import trees
from opwright.core.errors import OpFileError, OpTypeError, OpValueError
from opwright.core.files import replacing
from opwright.core.op import op_of
from opwright.formats.tensors import LARGEST_CONSTANT_BYTES
from opwright.graph.ir import CONST, Function, Node, Tensor
from opwright.graph.jit import Jitted, jit
from opwright.graph.named import Fetch, NamedGraph
from opwright.graph.passes import remove_dead_code
from opwright.graph.scope import Scope
from opwright.tensorflow.exporting import lowering, state, writing
from opwright_ops import raw

_TEXT_SUFFIXES = (".pbtxt", ".prototxt", ".textproto", ".txt")


def save(
    source: Scope | NamedGraph | Callable[..., Any],
    path: str | os.PathLike[str],
    *examples: Any,
    outputs: Sequence[Fetch] | None = None,
    libraries: Iterable[ModuleType] = (),
) -> None:
    """Write a GraphDef that TensorFlow imports and runs. The file is written whole or not at all.

    Args:
        source: A scope, its graph, a loaded model, or a function, jitted or not.
        path: The file. It is text if it ends in `.pbtxt`, `.prototxt`, `.textproto` or `.txt`, and otherwise binary.
        examples: The arguments to trace a function with. A scope's placeholder stands for an array of unknown size.
        outputs: For a graph, the tensors or nodes to keep, with all that they need. By default, everything.
        libraries: Generated packages whose ops the reader will have. Others' ops are written as their decompositions.
    """
    path, source = Path(path), source.graph if isinstance(source, Scope) else source
    if isinstance(source, NamedGraph):
        if examples:
            raise OpTypeError("save takes example arguments only for a function; name a graph's results in `outputs`")
        top, handles = _from_graph(source, outputs)
    elif callable(source) and outputs is None:
        top, handles = _from_function(source if isinstance(source, Jitted) else jit(source), examples)
    else:
        raise OpTypeError(f"save takes a graph, or a function and no `outputs`; got {type(source).__name__}")
    state.embed(top, handles)
    lowering.lower(top, {library.__name__ for library in libraries})
    content = _encoded(top, path.suffix.lower() in _TEXT_SUFFIXES)
    try:
        with replacing(path) as file:
            file.write(content)
    except OSError as error:
        raise OpFileError(f"cannot write {path}: {error.strerror}") from None


def _encoded(top: Function, as_text: bool) -> bytes:
    size = sum(n.attrs["value"].nbytes for n in top.nodes if n.op is CONST and not n.results[0].dtype.names)
    try:
        if size < LARGEST_CONSTANT_BYTES:
            graph = writing.graph_def(top)
            return text_format.MessageToBytes(graph) if as_text else bytes(graph.SerializeToString(deterministic=True))
    except EncodeError:
        pass
    raise OpValueError("the graph cannot be saved: it is larger than the 2 GiB that a GraphDef can hold")


def _from_graph(graph: NamedGraph, outputs: Sequence[Fetch] | None) -> tuple[Function, dict[Node, Any]]:
    """A copy to work on, and the handle that each node of it that makes one stands for."""
    if outputs is None:  # what an earlier `save` added is made anew, from the values as they are now
        nodes = [node for node in graph.nodes if node.name.partition("/")[0] != state.INITIALIZER]
    else:
        nodes = graph.needed_by([graph.node(key) for key in ([outputs] if isinstance(outputs, Fetch) else outputs)])
    top, tensors, callees = Function("graph"), dict[Tensor, Tensor](), dict[Function, Function]()
    copies: dict[Node, Node] = {}
    for node in nodes:
        copy = copies[node] = top.adopt(node, tensors)
        copy.control = tuple(copies[earlier] for earlier in node.control)
        copy.map_functions(lambda function: function.copy(callees))
    return top, {copies[node]: graph.resource(node) for node in nodes if node.makes_resource}


def _from_function(function: Jitted, examples: Sequence[Any]) -> tuple[Function, dict[Node, Any]]:
    top = function.graph(*examples).copy()
    remove_dead_code(top)
    captured = [getattr(handle, "name", "") or "variable" for handle in top.captured]
    parameters = [tensor.node for tensor in top.inputs]
    for node, name in zip(parameters, [*function.input_names(*examples), *captured], strict=True):
        node.name = name
    handles = dict(zip(parameters[len(parameters) - len(captured) :], top.captured, strict=True))
    last_effect = tuple(writing.keep_effects_in_order(top))
    results = []
    for path, tensor in zip(trees.paths(top.structure), top.outputs, strict=True):
        results.append(top.add(op_of(raw.Identity), (tensor,), {}, [tensor.spec]))
        results[-1].name = "/".join(("output", *path))
    if not results:
        results.append(top.add(op_of(raw.NoOp), (), {}, []))
        results[-1].name = "output"
    for node in results:
        node.control = last_effect
    ends = {node.name for node in results}
    _give_way(parameters, ends, top)
    _give_way(top.nodes[: -len(results)], ends | {node.name for node in parameters}, top)
    top.nodes, top.inputs, top.outputs = parameters + top.nodes, [], []
    return top, handles


def _give_way(nodes: Iterable[Node], taken: set[str], graph: Function) -> None:
    for node in nodes:
        while node.name in taken:
            node.name = graph.unique_name(node.name)
