"""Reading TensorFlow's text-format op lists and `api_def` files."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from google.protobuf import text_encoding, text_format

from opwright.formats import op_defs
from opwright_gen.diagnostics import Faults, Position, Source, fault
from opwright_gen.importing import conversion
from opwright_gen.reading.directories import visible_files
from opwright_gen.reading.documents import read_source

# `api_def` files extend the text format with `field: <<END`, lines of text, and `END`.
_HERE_DOCUMENT = re.compile(r"^([ \t]*+\w++:) *+<<(\w++) *+\n(.*?)(?:^\2\b|\Z)", re.MULTILINE | re.DOTALL)
# Protobuf's debug printer starts with a line such as `go/debugproto`.
_DEBUG_HEADER = re.compile(r"\A(?:go/\w+[ \t]*\n)+")


def import_ops(op_list: Path, api_defs: Sequence[Path]) -> dict[str, Any]:
    """The fields of each op's definition, by its name. Raises `DefinitionError`."""
    faults = Faults()
    notes = _read_api_defs(api_defs, faults)
    ops: dict[str, Any] = {}
    with faults:
        source = read_source(op_list, op_list.name)
        listed = _parse(source, op_defs.OpList()).op
        if not listed or not all(op.name for op in listed):
            raise fault(Position(source, 1, 1), 'expected an op list, as in `op { name: "Abs" ... }`')
        for op in sorted(listed, key=conversion.op_name):
            try:
                if conversion.op_name(op) in ops:
                    raise ValueError("another op has this name")
                ops[conversion.op_name(op)] = conversion.definition(op, notes.get(op.name) or op_defs.ApiDef())
            except ValueError as error:
                line = source.text.count("\n", 0, max(0, source.text.rfind(f'"{op.name}"'))) + 1
                faults.add(Position(source, line, 1), f"cannot import `{op.name}`: {error}")
    faults.raise_if_any()
    return ops


def _read_api_defs(places: Sequence[Path], faults: Faults) -> dict[str, Any]:
    notes: dict[str, Any] = {}
    for place in places:
        for path in _text_protos(place) if place.is_dir() else [place]:
            with faults:
                source = read_source(path, path.name)
                for api in _parse(source, op_defs.ApiDefs()).op:
                    if not api.graph_op_name:
                        raise fault(Position(source, 1, 1), "an `api_def` needs a `graph_op_name`")
                    notes.setdefault(api.graph_op_name, op_defs.ApiDef()).MergeFrom(api)
    return notes


def _text_protos(directory: Path) -> list[Path]:
    return [path for path, _ in visible_files(directory) if path.suffix.lower() == ".pbtxt"]


def _parse(source: Source, message: Any) -> Any:
    def quoted(found: re.Match[str]) -> str:
        string = text_encoding.CEscape(found[3].removesuffix("\n").encode(), as_utf8=False)
        return f'{found[1]} "{string}"' + "\n" * found[0].count("\n")  # later lines keep their numbers

    text = _DEBUG_HEADER.sub(lambda header: "\n" * header[0].count("\n"), source.text)
    try:
        return text_format.Parse(_HERE_DOCUMENT.sub(quoted, text), message, allow_unknown_field=True)
    except text_format.ParseError as error:
        position = Position(source, error.GetLine() or 1, error.GetColumn() or 1)
        raise fault(position, f"invalid text format: {re.sub(r'^[0-9:]+ : ', '', str(error))}") from None
    except RecursionError:
        raise fault(Position(source, 1, 1), "invalid text format: it is nested too deeply") from None
