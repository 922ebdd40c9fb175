"""What is in a model or a checkpoint, as plain data and as a drawing. No node is run."""

from __future__ import annotations

import collections
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from opwright.core import shapes
from opwright.core.dtypes import is_inexact, name_of
from opwright.core.errors import OpError
from opwright.core.inference import Spec
from opwright.formats.checkpoint_files import CheckpointFiles
from opwright.formats.checkpoint_reading import CheckpointReader
from opwright.formats.tensors import dtype_from_enum, shape_from_proto
from opwright.graph.named_graph import split_name
from opwright.graph.text import dot_label
from opwright.tensorflow.converting.resources import VARIABLES
from opwright.tensorflow.converting.steps import EXITS, SWITCHES
from opwright.tensorflow.model import Model, prefix_errors
from opwright.tensorflow.signatures import Endpoint

_HOUSEKEEPING = re.compile(r"(^|/)(save|gradients|Initializer|report_uninitialized_\w+)(_\d+)?/")
_NOT_ANSWERS = ("Assign", "Apply", "SparseApply", "Queue", "Restore", "Save", "ReadVariable", "VarIsInit", "IsVariable")
_SOURCES_OF_LEFTOVERS = SWITCHES | VARIABLES | {"Const", "ReadVariableOp"}
_MOST_INFERRED_APART = 16


def likely_outputs(model: Model) -> list[str]:
    """Return the nodes that nothing uses, except those that train, save or are left over from control flow."""
    used = {split_name(text)[0] for node in model.nodes.values() for text in node.input}
    unused = [node for name, node in model.nodes.items() if name not in used and not _HOUSEKEEPING.search(name)]

    def is_answer(node: Any) -> bool:
        sources = [model.nodes.get(split_name(text)[0]) for text in node.input if not text.startswith("^")]
        if not sources or node.op in SWITCHES or node.op.startswith(_NOT_ANSWERS) or "Summary" in node.op:
            return False
        is_leftover = node.op == "Identity" and (sources[0] is None or sources[0].op in _SOURCES_OF_LEFTOVERS)
        return not is_leftover and not model.is_target(node.name)

    answers = list(filter(is_answer, unused))
    # Every variable of a TensorFlow 1 loop has an Exit, whether or not anyone wants it.
    return [node.name for node in [each for each in answers if each.op not in EXITS] or answers]


def describe_model(model: Model, fetches: Sequence[str] = ()) -> dict[str, Any]:
    """Describe a model as plain data. `fetches` replace the signatures' outputs, or the likely ones if it has none."""
    with prefix_errors(str(model.path)):
        return _describe_model(model, fetches)


def _describe_model(model: Model, fetches: Sequence[str]) -> dict[str, Any]:
    signatures = {} if fetches else model.signatures
    outputs = list(fetches) or ([] if signatures else likely_outputs(model))
    inputs = model.needed_feeds(outputs)
    needed = set(model.unsupported_ops(outputs))
    for signature in signatures.values():
        fed, fetched = ([e.tensor for e in each.values() if e.tensor] for each in (signature.inputs, signature.outputs))
        needed.update(model.unsupported_ops(fetched, fed))
    bodies = (model.graph_def.node, *(function.node_def for function in model.library.functions.values()))
    nodes = [node for body in bodies for node in body]
    counts = collections.Counter(node.op for node in nodes)
    variables = {id(handle): handle.contents.shape for handle in model.variables.values()}
    return {
        "path": str(model.path),
        "nodes": len(nodes),
        "functions": len(model.library.functions),
        "parameters": {
            "variables": _count_elements(variables.values()),
            "constants": _count_elements(map(_weights_shape, nodes)),
        },
        "signatures": {
            name: {"inputs": _endpoints(signature.inputs), "outputs": _endpoints(signature.outputs)}
            for name, signature in model.signatures.items()
        },
        "inputs": [_tensor(name, model.spec(name)) for name in inputs],
        "outputs": list(map(_tensor, outputs, _infer_output_specs(model, outputs))),
        "ops": dict(sorted(counts.items(), key=lambda item: (-item[1], item[0]))),
        "unsupported": {"needed": sorted(needed), "elsewhere": sorted(set(model.unsupported_ops()) - needed)},
    }


def checkpoint_prefix(path: Path) -> Path | None:
    """The checkpoint that `path` is a file, the prefix or the folder of, if it is not a model."""
    if path.is_dir():
        indexes = list(path.glob("*.index"))
        return indexes[0].with_suffix("") if len(indexes) == 1 and not any(path.glob("saved_model.pb*")) else None
    prefix = Path(re.sub(r"\.(index|data-\d+-of-\d+)$", "", str(path)))
    return prefix if prefix != path or (not path.exists() and Path(f"{path}.index").exists()) else None


def describe_checkpoint(prefix: Path) -> dict[str, Any]:
    with CheckpointFiles(prefix).locked():
        reader = CheckpointReader(prefix)
    specs = {name: reader.spec(name) for name in reader.names}
    return {
        "path": str(prefix),
        "parameters": _count_elements(spec.shape for spec in specs.values() if not spec.dtype.hasobject),
        "tensors": [_tensor(*item) for item in specs.items()],
    }


def _tensor(name: str, spec: Spec | None) -> dict[str, Any]:
    return {"name": name, "dtype": spec and name_of(spec.dtype), "shape": spec and spec.shape}


def _endpoints(endpoints: Mapping[str, Endpoint]) -> list[dict[str, Any]]:
    return [_tensor(key, endpoint.spec) | {"tensor": endpoint.tensor} for key, endpoint in endpoints.items()]


def _count_elements(sizes: Iterable[Any]) -> int:
    return sum(math.prod(shape) for shape in sizes if shapes.is_known(shape))


def _weights_shape(node: Any) -> shapes.Shape:
    """Constants count as weights if they are arrays of floats or of bytes, which is how quantized ones are held."""
    if node.op != "Const" or "value" not in node.attr or not (tensor := node.attr["value"].tensor).dtype:
        return None
    with prefix_errors(f"Const {node.name!r}"):
        dtype, shape = dtype_from_enum(tensor.dtype), shape_from_proto(tensor.tensor_shape)
    is_weight = is_inexact(dtype) or name_of(dtype) in ("int8", "uint8")
    return (shape or None) if is_weight else None


def _infer_output_specs(model: Model, outputs: list[str]) -> list[Spec | None]:
    """Infer the outputs' specs. An unsupported op leaves unknown only the outputs that need it."""
    try:
        if not any(map(model.is_target, outputs)):
            return [tensor.spec for tensor in model.function(outputs, model.needed_feeds(outputs)).outputs]
    except OpError:
        pass
    if 1 < len(outputs) <= _MOST_INFERRED_APART:
        return [_infer_output_specs(model, [name])[0] for name in outputs]
    return [None if model.is_target(name) else model.spec(name) for name in outputs]


def as_dot(model: Model, fetches: Sequence[str] = ()) -> str:
    """The nodes that the outputs need, as the file has them, and a box for each function that those call."""
    endpoints = (each for signature in model.signatures.values() for each in signature.outputs.values())
    fetches = fetches or [each.tensor for each in endpoints if each.tensor] or likely_outputs(model)
    bodies: list[tuple[str, Any]] = [("", [model.nodes[name] for name in model.needed_nodes(fetches)])]
    waiting = dict(model.library.functions)
    lines = ["digraph {", '  node [shape=box, style=rounded, fontname="Helvetica"]']
    for index, (title, nodes) in enumerate(bodies):  # The loop appends to `bodies`.
        lines.append(f"  subgraph cluster_{index} {{\n    label={dot_label(title)}" if index else "  {")
        ids = {node.name: f"n{index}_{place}" for place, node in enumerate(nodes)}
        for node in nodes:
            callees = [
                each.name for value in node.attr.values() for each in (value.func, *value.list.func) if each.name
            ]
            bodies += [(name, waiting.pop(name).node_def) for name in (node.op, *callees) if name in waiting]
            colour = "" if model.library.is_supported(node.op) else ", color=red"
            lines.append(f"    {ids[node.name]} [label={dot_label(node.name, node.op, *sorted(callees))}{colour}]")
            for text in node.input:
                if (source := text.removeprefix("^").partition(":")[0]) not in ids:  # a function's argument
                    ids[source] = f"n{index}_{len(ids)}"
                    lines.append(f"    {ids[source]} [label={dot_label(source)}, shape=ellipse]")
                lines.append(f"    {ids[source]} -> {ids[node.name]}{' [style=dashed]' * text.startswith('^')}")
        lines.append("  }")
    return "\n".join([*lines, "}"])
