"""Finding a model's file and parsing it, or saying what the file is instead."""

from __future__ import annotations

import codecs
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from google.protobuf.message import DecodeError

from opwright.core.errors import OpFileError
from opwright.formats import messages

MODEL_FILE_NAMES = ("saved_model.pb", "saved_model.pbtxt", "model.json", ".meta")
"""The names under which a folder holds a model."""
CHECKPOINT_SUFFIX = re.compile(r"\.(index|data-\d+-of-\d+)$")
_LARGEST_BYTES = 2**31
_KERAS_ADVICE = "run it with Keras, or write a SavedModel from it with `model.export(folder)`"
# The first bytes of files that are often mistaken for models, each with what to call such a file.
_OTHER_FORMATS = {
    rb"version https://git-lfs": "a Git LFS pointer; fetch the file with `git lfs pull`",
    rb"....TFL3": "a TFLite model; run it with LiteRT (`ai-edge-litert`), or load the model it was converted from",
    rb"\x89HDF": f"an HDF5 file, such as a Keras .h5 model; {_KERAS_ADVICE}",
    rb"PK\x03\x04": f"a zip archive; unpack it, or if it is a .keras model, {_KERAS_ADVICE}",
    rb"\x1f\x8b": "compressed with gzip; unpack it first",
    rb"\x08[\x02-\x20][\x12\x1a\x22\x28\x32\x3a\x42]": "an ONNX model; run it with ONNX Runtime (`onnxruntime`)",
    rb"\x93NUMPY": "a NumPy array, not a model",
    rb"\s*<(?i:!doctype|html)": "a web page, not a model; download the raw file",
    rb'\s*\[\s*\{\s*"': "a list in JSON, such as TensorFlow.js's manifest of weights; load the model.json",
    rb"model_checkpoint_path:": "a list of checkpoints; load the .meta file beside it",
}


class ModelFile(NamedTuple):
    path: Path
    graph_def: Any
    meta_graph: Any
    """Empty for a bare GraphDef."""
    is_saved_model: bool


def read_model(
    path: str | os.PathLike[str], tags: Iterable[str] | str | None = None, with_weights: bool = True
) -> ModelFile:
    """Parse a model's file. Without weights, the constants that TensorFlow.js keeps in other files are zeros."""
    file = _find_model_file(Path(path))
    try:
        message = _parse_file(file, with_weights)
    except OSError as error:
        raise error if isinstance(error, OpFileError) else OpFileError(f"cannot read {file}: {error}") from None
    if isinstance(message, messages.GraphDef):
        return ModelFile(file, message, messages.MetaGraphDef(), is_saved_model=False)
    is_saved_model = isinstance(message, messages.SavedModel)
    meta_graph = _select_by_tags(file, message.meta_graphs, tags) if is_saved_model else message
    return ModelFile(file, meta_graph.graph_def, meta_graph, is_saved_model)


def find_checkpoint(file: ModelFile, given: str | os.PathLike[str] | None) -> str:
    """Return the prefix of the checkpoint that a model's variables come from."""
    if given is not None:
        return complete_prefix(given)
    if file.is_saved_model:
        return str(file.path.parent / "variables" / "variables")
    return os.path.join(file.path.parent, "") if file.path.name == ".meta" else str(file.path.with_suffix(""))


def complete_prefix(prefix: str | os.PathLike[str]) -> str:
    """Put back the final slash, which `Path` drops, of a checkpoint whose files are named just `.index` and so on."""
    is_folder = Path(prefix, ".index").is_file() and not Path(f"{os.fspath(prefix)}.index").is_file()
    return os.path.join(prefix, "") if is_folder else os.fspath(prefix)


def _find_model_file(path: Path) -> Path:
    if path.is_dir():
        for name in MODEL_FILE_NAMES:
            if (path / name).is_file():
                return path / name
        patterns = ("*/saved_model.pb", "*.meta", "*.pb", "*.pbtxt", "*.json", "*.keras")
        inside = next((found for pattern in patterns for found in sorted(path.glob(pattern), reverse=True)), None)
        advice = f"; did you mean {inside.parent if inside.name == 'saved_model.pb' else inside}?" if inside else ""
        raise OpFileError(f"the folder {path} has no saved_model.pb or model.json{advice}")
    prefix = CHECKPOINT_SUFFIX.sub("", str(path))
    if (prefix != str(path) or not path.exists()) and Path(f"{prefix}.meta").is_file():
        return Path(f"{prefix}.meta")
    if prefix != str(path) or (not path.exists() and Path(f"{prefix}.index").is_file()):
        raise OpFileError(f"{path} is a checkpoint, which holds no graph, and there is no {prefix}.meta")
    if not path.is_file():
        raise OpFileError(f"{path} {'is not a regular file' if path.exists() else 'does not exist'}")
    return path


def _parse_file(file: Path, with_weights: bool) -> Any:
    if file.stat().st_size >= _LARGEST_BYTES:
        raise OpFileError(f"{file} is larger than the 2 GiB that a protobuf message can be")
    data = file.read_bytes()
    start = data[:4096].removeprefix(codecs.BOM_UTF8)
    if not start.strip():
        raise OpFileError(f"{file} is empty")
    is_utf16 = start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    is_text = is_utf16 or not re.search(rb"[\x00-\x08\x0e-\x1f]", start)
    encoding = "utf-16" if is_utf16 else "utf-8-sig"
    if is_text and start.decode(encoding, "replace").lstrip().startswith("{"):
        from opwright.tensorflow.tfjs import read_graph_model

        return read_graph_model(file, data, with_weights)
    message, fault = _from_text(data, encoding) if is_text else _from_binary(data)
    if message is not None:
        return message
    for pattern, description in _OTHER_FORMATS.items():
        if re.match(pattern, start, re.DOTALL):
            raise OpFileError(f"{file} is {description}")
    raise OpFileError(f"{file} is truncated or corrupt, or is not a TensorFlow model: {fault}")


def _from_binary(data: bytes) -> tuple[Any, str]:
    """The format does not say which message it holds, so each is tried."""
    for name in ("GraphDef", "MetaGraphDef", "SavedModel"):
        try:
            message = getattr(messages, name).FromString(data)
        except DecodeError:
            continue
        if _has_graph(message):
            return message, ""
    return None, "it does not parse as a GraphDef, a MetaGraph or a SavedModel"


def _from_text(data: bytes, encoding: str) -> tuple[Any, str]:
    """The name of the first field tells which message the text holds."""
    from opwright.formats.text import parse_text

    try:
        text = data.decode(encoding)
        first = re.search(r"^[ \t]*(\w+)", text, re.MULTILINE)
        kinds = (messages.MetaGraphDef, messages.SavedModel)
        kind = next((each for each in kinds if first and first[1] in each.DESCRIPTOR.fields_by_name), messages.GraphDef)
        message = parse_text(text, kind())
    except ValueError as error:
        return None, str(error)[:200]
    return (message, "") if _has_graph(message) else (None, "it has no nodes, or one without a name or an op")


def _has_graph(message: Any) -> bool:
    if isinstance(message, messages.SavedModel):
        return bool(message.meta_graphs) and all(map(_has_graph, message.meta_graphs))
    nodes = (message if isinstance(message, messages.GraphDef) else message.graph_def).node
    return bool(nodes) and all(node.name and node.op for node in nodes)


def _select_by_tags(file: Path, meta_graphs: Any, tags: Iterable[str] | str | None) -> Any:
    if tags is None and len(meta_graphs) == 1:
        return meta_graphs[0]
    wanted = {"serve"} if tags is None else {tags} if isinstance(tags, str) else set(tags)
    for meta_graph in meta_graphs:
        if set(meta_graph.meta_info_def.tags) == wanted:
            return meta_graph
    known = " and ".join(str(sorted(meta_graph.meta_info_def.tags)) for meta_graph in meta_graphs)
    raise OpFileError(f"{file} has no graph with the tags {sorted(wanted)}; pass `tags=`, as it has {known}")
