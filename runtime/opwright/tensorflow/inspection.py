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
from opwright.tensorflow.converting.steps import ENTERS, EXITS, MERGES, SWITCHES, every_node
from opwright.tensorflow.files import CHECKPOINT_SUFFIX, MODEL_FILE_NAMES, complete_prefix
from opwright.tensorflow.model import Model, prefix_errors
from opwright.tensorflow.signatures import Endpoint

_HOUSEKEEPING = re.compile(r"(^|/)(save|gradients|Initializer|report_uninitialized_\w+)(_\d+)?/")
_NOT_ANSWERS = ("Assign", "Apply", "SparseApply", "Queue", "Restore", "Save", "ReadVariable", "VarIsInit", "IsVariable")
_SOURCES_OF_LEFTOVERS = SWITCHES | VARIABLES | {"Const", "ReadVariableOp"}
_MOST_INFERRED_APART = 16


def likely_outputs(model: Model) -> list[str]:
    """Return the nodes that nothing uses, except those that train, save or belong to control flow.

    Nodes that were named outside every scope come first, as that is how exporters mark their results.
    """
    used = {split_name(text)[0] for node in model.nodes.values() for text in node.input}
    unused = [node for name, node in model.nodes.items() if name not in used and not _HOUSEKEEPING.search(name)]
    unfetchable = _find_enclosed_nodes(model.nodes)

    def is_answer(node: Any) -> bool:
        sources = [model.nodes.get(split_name(text)[0]) for text in node.input if not text.startswith("^")]
        if not sources or node.op in SWITCHES or node.op.startswith(_NOT_ANSWERS) or "Summary" in node.op:
            return False
        is_leftover = node.op == "Identity" and (sources[0] is None or sources[0].op in _SOURCES_OF_LEFTOVERS)
        return not is_leftover and node.name not in unfetchable and not model.is_target(node.name)

    answers = list(filter(is_answer, unused))
    # Every variable of a TensorFlow 1 loop has an Exit, whether or not anyone wants it.
    names = [node.name for node in [each for each in answers if each.op not in EXITS] or answers]
    # An exporter may list the outputs, and may go on to use one of them.
    listed = [name for name in model.collection("inference_op") if name in model.nodes and name not in unfetchable]
    return list(dict.fromkeys([*listed, *sorted(names, key=lambda name: "/" in name)]))


def _find_enclosed_nodes(nodes: Mapping[str, Any]) -> set[str]:
    """Return the nodes inside TensorFlow 1's loops and branches, which have no single value or may have none."""
    users = collections.defaultdict(list)
    for node in nodes.values():
        for text in node.input:
            users[split_name(text)[0]].append(node)
    # A loop has Merge and Switch nodes of its own, which neither open nor close a branch.
    of_loops = {
        user.name
        for node in nodes.values()
        if node.op.endswith(("LoopCond", "NextIteration"))
        for user in users[node.name]
    }
    depths: dict[str, int] = {}
    pending = [(node, 0) for node in nodes.values() if not node.input]
    while pending:
        node, outer = pending.pop()
        if node.name not in depths:
            change = (node.op in ENTERS or node.op in SWITCHES) - (node.op in EXITS or node.op in MERGES)
            depths[node.name] = depth = max(outer + (0 if node.name in of_loops else change), 0)
            pending += [(user, depth) for user in users[node.name]]
    return {name for name, depth in depths.items() if depth}


def describe_model(model: Model, fetches: Sequence[str] = (), has_weights: bool = True) -> dict[str, Any]:
    """Describe a model as plain data. `fetches` replace the signatures' outputs, or the likely ones if it has none.

    Without weights no shapes are inferred, since they may depend on constants that are missing.
    """
    with prefix_errors(str(model.path)):
        signatures = {} if fetches else model.signatures
        outputs = list(fetches) or ([] if signatures else likely_outputs(model))
        inputs = model.needed_feeds(outputs)
        specs = _infer_output_specs(model, outputs) if has_weights else _declared_specs(model, outputs)
        needed = set(model.unsupported_ops(outputs))
        for signature in signatures.values():
            fed, fetched = map(_list_tensors, (signature.inputs, signature.outputs))
            needed.update(model.unsupported_ops(fetched, fed))
        nodes = every_node(model.graph_def)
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
            "outputs": list(map(_tensor, outputs, specs)),
            "ops": dict(sorted(counts.items(), key=lambda item: (-item[1], item[0]))),
            "unsupported": {"needed": sorted(needed), "elsewhere": sorted(set(model.unsupported_ops()) - needed)},
        }


def checkpoint_prefix(path: Path) -> str | None:
    """The checkpoint that `path` is a file, the prefix or the folder of, if it is not a model."""
    if path.is_dir():
        indexes = list(path.glob("*.index"))
        is_model = any((path / name).is_file() for name in MODEL_FILE_NAMES)
        return checkpoint_prefix(indexes[0]) if len(indexes) == 1 and indexes[0].is_file() and not is_model else None
    prefix = complete_prefix(CHECKPOINT_SUFFIX.sub("", str(path)) or ".")
    return prefix if prefix != str(path) or (not path.exists() and Path(f"{path}.index").exists()) else None


def describe_checkpoint(prefix: str) -> dict[str, Any]:
    with CheckpointFiles(prefix).locked():
        reader = CheckpointReader(prefix)
    specs = {name: reader.spec(name) for name in reader.names}
    return {
        "path": prefix,
        "parameters": _count_elements(spec.shape for spec in specs.values() if not spec.dtype.hasobject),
        "tensors": [_tensor(*item) for item in specs.items()],
    }


def _tensor(name: str, spec: Spec | None) -> dict[str, Any]:
    return {"name": name, "dtype": spec and name_of(spec.dtype), "shape": spec and spec.shape}


def _endpoints(endpoints: Mapping[str, Endpoint]) -> list[dict[str, Any]]:
    return [
        _tensor(key, endpoint.spec)
        | {"tensor": " ".join(endpoint.tensors)}
        | ({} if endpoint.tensor else {"kind": endpoint.kind})
        for key, endpoint in endpoints.items()
    ]


def _list_tensors(endpoints: Mapping[str, Endpoint]) -> list[str]:
    return [tensor for endpoint in endpoints.values() for tensor in endpoint.tensors]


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
    return _declared_specs(model, outputs)


def _declared_specs(model: Model, outputs: list[str]) -> list[Spec | None]:
    return [None if model.is_target(name) else model.spec(name) for name in outputs]


def as_dot(model: Model, fetches: Sequence[str] = ()) -> str:
    """The nodes that the outputs need, as the file has them, and a box for each function that those call."""
    results = [tensor for signature in model.signatures.values() for tensor in _list_tensors(signature.outputs)]
    fetches = fetches or results or likely_outputs(model)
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
