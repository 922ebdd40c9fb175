"""Reading a TensorFlow.js graph model, which is a GraphDef as JSON with its constants in files beside it."""

from __future__ import annotations

import base64
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from google.protobuf import json_format

from opwright.core.dtypes import Array
from opwright.core.errors import OpFileError
from opwright.formats import messages
from opwright.formats.tensors import LARGEST_CONSTANT_BYTES, array_to_proto, dtype_from_enum
from opwright.formats.tfjs_weights import decode_weights
from opwright.graph.named_graph import split_name
from opwright.kernels.io.confinement import is_inside
from opwright.tensorflow.converting.steps import every_node
from opwright.tensorflow.initialising import INITIALISER

_INITIALISER_SCOPE = "model_initializer"


def read_graph_model(file: Path, data: bytes, with_weights: bool) -> Any:
    """Return the model in `data`, the content of `file`, as a MetaGraph. Without weights, its constants are zeros."""
    try:
        model = json.loads(data, object_hook=_spell_bytes_as_base64)
    except (ValueError, RecursionError) as error:
        raise OpFileError(f"{file} is JSON that is truncated or corrupt: {error}") from None
    _check_format(file, model)
    try:
        return _build_meta_graph(file, model, with_weights)
    except OpFileError:
        raise
    except KeyError as error:
        raise OpFileError(f"{file} is a damaged TensorFlow.js model: it lacks {error}") from None
    except (json_format.ParseError, AttributeError, TypeError, ValueError, OverflowError) as error:
        raise OpFileError(f"{file} is a damaged TensorFlow.js model: {str(error)[:300]}") from None


def _spell_bytes_as_base64(fields: dict[str, Any]) -> dict[str, Any]:
    """Early converters wrote a string attr as a list of its bytes, where protobuf's JSON has base64."""

    def spell(text: Any) -> Any:
        is_bytes = type(text) is list and all(type(byte) is int for byte in text)
        return base64.b64encode(bytes(text)).decode() if is_bytes else text

    if type(texts := fields.get("s")) is list and texts:
        fields["s"] = spell(texts) if type(texts[0]) is int else list(map(spell, texts))
    return fields


def _check_format(file: Path, model: Mapping[str, Any]) -> None:
    topology = model.get("modelTopology")
    if isinstance(topology, dict) and topology.get("node"):
        return
    if topology:
        raise OpFileError(
            f"{file} is a TensorFlow.js layers model, which holds Keras layers and no graph; run it with"
            " TensorFlow.js, or convert it with `tensorflowjs_converter --output_format=tfjs_graph_model`"
        )
    if "class_name" in model:
        raise OpFileError(f"{file} is the configuration of a Keras model, which holds no graph; run it with Keras")
    raise OpFileError(f"{file} is JSON, but not a TensorFlow.js graph model: it has no `modelTopology`")


def _build_meta_graph(file: Path, model: Mapping[str, Any], with_weights: bool) -> Any:
    meta_graph = messages.MetaGraphDef()
    graph = _parse(model["modelTopology"], meta_graph.graph_def)
    initialiser = _parse(model.get("modelInitializer") or {}, messages.GraphDef())
    if not all(node.name and node.op for node in (*graph.node, *initialiser.node)):
        raise ValueError("a node has no name or no op")
    if with_weights:
        weights = _read_weights(file, model.get("weightsManifest") or ())
        _fill_constants(graph, weights)
        _fill_constants(initialiser, weights)
    names = _merge_initialiser(graph, initialiser)
    if signature := model.get("signature") or (model.get("userDefinedMetadata") or {}).get("signature"):
        definition = _parse(signature, meta_graph.signature_def["serving_default"])
        made = (model.get("initializerSignature") or {}).get("outputs", {}).values()
        tables = {each["resourceId"]: names[split_name(each["name"])[0]] for each in made if "resourceId" in each}
        for key, each in signature.get("inputs", {}).items():
            if "resourceId" in each:
                _bind_table(graph, split_name(each["name"])[0], tables[each["resourceId"]])
                del definition.inputs[key]
    return meta_graph


def _parse(fields: Any, message: Any) -> Any:
    return json_format.ParseDict(fields, message, ignore_unknown_fields=True)


def _read_weights(file: Path, manifest: Iterable[Mapping[str, Any]]) -> dict[str, Array]:
    weights = {}
    for group in manifest:
        shards = [_find_shard(file, name) for name in group["paths"]]
        if len(set(shards)) < len(shards) or sum(shard.stat().st_size for shard in shards) >= LARGEST_CONSTANT_BYTES:
            raise OpFileError(f"a group of weights in {file} lists a shard twice, or is larger than 2 GiB")
        data = b"".join(shard.read_bytes() for shard in shards)
        try:
            weights.update(decode_weights(group["weights"], data))
        except ValueError as error:
            is_pointer = data.startswith(b"version https://git-lfs")
            fault = "they are Git LFS pointers; fetch them with `git lfs pull`" if is_pointer else error
            raise OpFileError(f"the shards {group['paths']} do not fit {file}: {fault}") from None
    return weights


def _find_shard(file: Path, name: str) -> Path:
    shard = file.parent / name
    # A download cache keeps every file of a model as a link into one other folder.
    if "://" in name or not is_inside(shard, (file.parent.resolve(), file.resolve().parent)):
        raise OpFileError(f"{file} names the shard {name!r}, which is outside the model's folder; move it inside")
    if not shard.is_file():
        raise OpFileError(f"{file} needs the weights in {shard}, which is missing or is not a regular file")
    return shard


def _fill_constants(graph: Any, weights: Mapping[str, Array]) -> None:
    for node in every_node(graph):
        if node.op != "Const":
            continue
        tensor = node.attr["value"].tensor
        if node.name in weights:
            # JavaScript has few dtypes, so an int64 constant, say, is stored as int32.
            dtype, weight = dtype_from_enum(tensor.dtype or node.attr["dtype"].type), weights[node.name]
            if dtype.hasobject != weight.dtype.hasobject:
                raise ValueError(f"only one of the constant {node.name!r} and its weight holds strings")
            tensor.CopyFrom(array_to_proto(weight.astype(dtype, copy=False)))
        elif _lacks_values(tensor):
            raise ValueError(f"its `weightsManifest` has no weight for the constant {node.name!r}")


def _lacks_values(tensor: Any) -> bool:
    is_empty = any(dim.size == 0 for dim in tensor.tensor_shape.dim)
    return not is_empty and {field.name for field, _ in tensor.ListFields()} <= {"dtype", "tensor_shape"}


def _merge_initialiser(graph: Any, initialiser: Any) -> dict[str, str]:
    """Add the graph that fills the tables, to be run on loading, and return the new name of each of its nodes."""
    if not initialiser.node:
        return {}
    # A table is known by its node's name, so one that both graphs have must stay a single node.
    sources = {(node.name, node.op) for node in graph.node if not node.input and node.op != "Const"}
    shared = {node.name for node in initialiser.node if (node.name, node.op) in sources}
    names = {n.name: n.name if n.name in shared else f"{_INITIALISER_SCOPE}/{n.name}" for n in initialiser.node}
    for node in initialiser.node:
        if node.name not in shared:
            sources_of_node = [split_name(text)[0] for text in node.input]
            node.input[:] = [t.replace(old, names[old], 1) for t, old in zip(node.input, sources_of_node, strict=True)]
            node.name = names[node.name]
            graph.node.append(node)
    known = {function.signature.name for function in graph.library.function}
    graph.library.function.extend(each for each in initialiser.library.function if each.signature.name not in known)
    graph.node.add(name=INITIALISER, op="NoOp", input=[f"^{name}" for name in names.values()])
    return names


def _bind_table(graph: Any, placeholder: str, result: str) -> None:
    """Make a placeholder stand for the table that the initialiser returns, without filling it again on every call."""
    nodes = {node.name: node for node in graph.node}
    for _ in nodes:  # This bound ends a cycle.
        if nodes[result].op != "Identity":
            break
        result = split_name(nodes[result].input[0])[0]
    attrs = {"T": nodes[placeholder].attr["dtype"]}
    nodes[placeholder].CopyFrom(messages.NodeDef(name=placeholder, op="Identity", input=[result], attr=attrs))
