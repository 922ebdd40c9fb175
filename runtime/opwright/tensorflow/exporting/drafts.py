"""Copying a scope, a function or a model into a draft: a private graph that the later steps of `save` may change."""

from __future__ import annotations

import collections
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from opwright.compilation.jit import Jitted
from opwright.core import trees
from opwright.core.dtypes import RESOURCE
from opwright.core.op import op_of
from opwright.graph.ir import CONST, Function, Node, Tensor, every_function
from opwright.graph.named_graph import Fetch, NamedGraph, split_name
from opwright.graph.passes import infer_shapes, inline_calls, remove_dead_code
from opwright.graph.tracing import TracedFunction
from opwright.tensorflow.model import Model
from opwright_ops import raw


class Draft(NamedTuple):
    top: Function
    """The nodes of the GraphDef. It has no parameters and no results."""
    handles: dict[Node, Any]
    """The variable or table of each node that makes one."""
    ends: list[Node]
    """For a saved function or model, the result nodes, which have to wait for all its effects."""


def of_graph(graph: NamedGraph, fetches: Sequence[Fetch] | None) -> Draft:
    nodes = graph.nodes if fetches is None else graph.needed_by(list(map(graph.node, fetches)))
    top, tensors, callees = TracedFunction("graph"), dict[Tensor, Tensor](), dict[Function, Function]()
    copies: dict[Node, Node] = {}
    for node in nodes:
        copy = copies[node] = top.adopt(node, tensors)
        copy.control = tuple(copies[earlier] for earlier in node.control)
        copy.map_functions(lambda function: function.copy(callees))
    return Draft(top, {copies[node]: graph.resource(node) for node in nodes if node.makes_resource}, [])


def of_function(function: Jitted, examples: Sequence[Any]) -> Draft:
    top = function.graph(*examples).copy()
    paths = ["/".join(("output", *path)) for path in trees.paths(top.structure)]
    del top.outputs[len(paths) :]  # A saved graph cannot write to its arguments.
    results = {path: [tensor] for path, tensor in zip(paths, top.outputs, strict=True)}
    return _of_call(top, function.input_names(*examples), results or {"output": []})


def of_model(model: Model, fetches: Sequence[str]) -> Draft:
    feeds = model.needed_feeds(fetches)
    top = model.function(fetches, feeds)
    if any(map(_find_constant_handles, every_function([top]))):
        # A model that was loaded and saved again makes its tables inside functions, but only the top can have state.
        inline_calls(top)
        infer_shapes(top)
    found = iter(top.outputs)
    results: dict[str, list[Tensor]] = collections.defaultdict(list)
    for fetch in fetches:
        name, index = split_name(fetch)
        tensors = results[name]
        if not model.is_target(fetch):  # Copies fill the earlier outputs, so that it keeps its index.
            tensor, index = next(found), index or 0
            tensors += [tensor] * (index + 1 - len(tensors))
            tensors[index] = tensor
    draft = _of_call(top, feeds, results)
    return draft._replace(handles=draft.handles | _find_constant_handles(top))


def _find_constant_handles(function: Function) -> dict[Node, Any]:
    constants = (node for node in function.nodes if node.op is CONST)
    return {node: node.attrs["value"] for node in constants if node.results[0].dtype == RESOURCE}


def _of_call(top: Function, inputs: list[str], results: Mapping[str, list[Tensor]]) -> Draft:
    """Make a function's parameters placeholders, and give each name of `results` a node with those outputs."""
    remove_dead_code(top)
    parameters = [tensor.node for tensor in top.inputs]
    captured = [getattr(handle, "name", "") or "state" for handle in top.captured]
    for node, name in zip(parameters, inputs + captured, strict=True):
        node.name = name
    _rename_clashes(parameters, set(results), top)
    _rename_clashes(top.nodes, {*results, *(node.name for node in parameters)}, top)
    ends = []
    for name, tensors in results.items():
        specs = [tensor.spec for tensor in tensors]
        if len(tensors) > 1:
            ends.append(top.add(op_of(raw.IdentityN), (tensors,), {}, [specs]))
        else:
            ends.append(top.add(op_of(raw.Identity if tensors else raw.NoOp), tuple(tensors), {}, specs))
        ends[-1].name = name
    top.nodes, top.inputs, top.outputs = parameters + top.nodes, [], []
    return Draft(top, dict(zip(parameters[len(inputs) :], top.captured, strict=True)), ends)


def _rename_clashes(nodes: Iterable[Node], taken: set[str], graph: Function) -> None:
    for node in nodes:
        while node.name in taken:
            node.name = graph.unique_name(node.name)
        taken.add(node.name)
