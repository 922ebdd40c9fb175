"""`save`: a graph or a function, as a GraphDef file."""

from __future__ import annotations

import copy
import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

from google.protobuf import text_format
from google.protobuf.message import EncodeError

import opwright_ops
from opwright.compilation.jit import Jitted, jit
from opwright.compilation.scope import Scope
from opwright.core.errors import OpTypeError, OpValueError
from opwright.formats.tensors import LARGEST_CONSTANT_BYTES
from opwright.graph.named_graph import Fetch, NamedGraph
from opwright.system.atomic_files import write_whole
from opwright.tensorflow.exporting import drafts, lowering, state, writing
from opwright.tensorflow.model import Model

_TEXT_SUFFIXES = (".pbtxt", ".prototxt", ".textproto", ".txt")


def save(
    source: Scope | NamedGraph | Model | Callable[..., Any],
    path: str | os.PathLike[str],
    *examples: Any,
    outputs: Fetch | Sequence[Fetch] | None = None,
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
    fetches = [outputs] if isinstance(outputs, Fetch) else outputs
    if not isinstance(source, (NamedGraph, Model)):
        if not callable(source) or fetches is not None:
            raise OpTypeError(f"save takes a graph, or a function and no `outputs`; got {type(source).__name__}")
    elif examples:
        raise OpTypeError("save takes example arguments only for a function; name a graph's results in `outputs`")
    if isinstance(source, Model) and fetches is None:
        graph_def, handles = copy.deepcopy(source.graph_def), source.resources
    else:
        packages = {library.__name__ for library in (opwright_ops, *libraries)}
        graph_def, handles = _convert_draft(_make_draft(source, examples, fetches), packages)
    state.add_initialiser(graph_def, handles)
    write_whole(path, _encode(graph_def, path.suffix.lower() in _TEXT_SUFFIXES))


def _make_draft(source: Any, examples: Sequence[Any], fetches: Any) -> drafts.Draft:
    if isinstance(source, NamedGraph):
        return drafts.of_graph(source, fetches)
    if isinstance(source, Model):
        return drafts.of_model(source, fetches)
    return drafts.of_function(source if isinstance(source, Jitted) else jit(source), examples)


def _convert_draft(draft: drafts.Draft, libraries: set[str]) -> tuple[Any, dict[str, Any]]:
    handles = state.embed(draft.top, draft.handles)
    lowering.lower(draft.top, libraries)
    if draft.ends:
        last_effect = writing.keep_effects_in_order(draft.top)
        for node in draft.ends:
            node.control += tuple(last_effect)
    graph_def = writing.graph_def(draft.top)
    return graph_def, {node.name: handle for node, handle in handles.items()}


def _encode(graph_def: Any, as_text: bool) -> bytes:
    try:
        binary: bytes = graph_def.SerializeToString(deterministic=True)
        if len(binary) < LARGEST_CONSTANT_BYTES:
            return text_format.MessageToBytes(graph_def) if as_text else binary
    except EncodeError:
        pass
    raise OpValueError("the graph cannot be saved: it is larger than the 2 GiB that a GraphDef can hold")
