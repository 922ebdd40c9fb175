"""From a file's bytes to its YAML documents, within the limits on size, nesting and aliases."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from opwright_gen.diagnostics import DefinitionError, Faults, Position, Source, fault
from opwright_gen.reading.nodes import Mapping, Node, Scalar, Sequence

LARGEST_FILE_BYTES = 16 * 2**20
DEEPEST_NESTING = 40
MOST_NODES_FROM_ALIASES = 2_000_000

# PyYAML may have been built without libyaml. Its own parser gives the same events, more slowly.
_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_TOO_DEEP = f"nested more than {DEEPEST_NESTING} levels deep"
_CORE_TAGS = {f"tag:yaml.org,2002:{name}" for name in ("str", "int", "float", "bool", "null", "seq", "map", "merge")}


def read_source(path: Path, name: str) -> Source:
    start = Position(Source(str(path), name), 1, 1)
    try:
        if path.stat().st_size > LARGEST_FILE_BYTES:
            raise fault(start, f"the file is larger than {LARGEST_FILE_BYTES >> 20} MiB; split it")
        if not path.is_file():
            raise fault(start, "this is not a regular file")
        data = path.read_bytes()
        text = yaml.reader.Reader(data).buffer[:-1]
    except OSError as error:
        raise fault(start, f"cannot read the file: {error.strerror}") from None
    except yaml.reader.ReaderError as error:
        raise _undecodable(error, data, start.source) from None
    return Source(str(path), name, re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff")))


def _undecodable(error: yaml.reader.ReaderError, data: bytes, source: Source) -> DefinitionError:
    is_decoded = error.encoding == "unicode"  # and then the position counts characters instead of bytes
    text = data.decode(errors="replace")
    before = text[: error.position] if is_decoded else data[: error.position].decode(errors="replace")
    shown = Source(source.path, source.name, "" if "\0" in text else text.replace("\r\n", "\n"))
    position = Position(shown, before.count("\n") + 1, len(before) - before.rfind("\n"))
    if is_decoded and error.character:
        return fault(position, f"YAML does not allow the control character U+{error.character:04X}; remove it")
    return fault(position, "this is not UTF-8 text; save the file as UTF-8")


def read_documents(source: Source, faults: Faults) -> list[Node]:
    """The root of each document in the file."""
    try:
        return list(_compose(source, faults))
    except yaml.MarkedYAMLError as error:
        # The end of the file says nothing about a bracket or a quote that was left open.
        is_unclosed = error.problem_mark and error.problem_mark.line > source.text.rstrip("\n").count("\n")
        position = Node(source, (is_unclosed and error.context_mark) or error.problem_mark).position
        raise fault(position, _explained(error, Node(source, error.problem_mark).position)) from None


def _explained(error: yaml.MarkedYAMLError, position: Position) -> str:
    line = (*position.source.lines, "", "")[position.line - 1]
    if re.match(r"[ -]*\t", line):
        return "YAML does not allow tabs for indentation; use spaces"
    if "'\\t'" in (error.problem or ""):
        return "a PyYAML that was built without libyaml cannot read a tab here; use spaces"
    if "\xa0" in "".join(position.source.lines[max(0, position.line - 2) : position.line]):
        return "this line or the one before holds a no-break space (U+00A0), which is no space to YAML; retype it"
    if "nesting depth" in (error.problem or ""):  # the scanner, which looks ahead, may be the first to notice
        return _TOO_DEEP
    if re.search(r"^<{7} ", position.source.text, re.MULTILINE):
        return "the file holds the markers of a merge conflict; resolve it"
    if "flow" in (error.context or "") and (typed := re.search(r"(?<![\"'])\b\w+(\(\w+\))?\[[^]]*\]", line[:1000])):
        return f'inside {{...}}, YAML reads `[` as the start of a list; quote it: "{typed[0]}"'
    message = f"invalid YAML: {error.problem}{f' {error.context}' if error.context else ''}"
    return f"{message}; check the indentation, and quote text that holds `: ` or starts with a symbol"


def _compose(source: Source, faults: Faults) -> Iterator[Node]:
    """Build nodes from parser events. PyYAML's own composer recurses without limit, and keeps duplicate keys."""
    anchors: dict[str, Node] = {}
    open_collections: list[tuple[Any, list[Node]]] = []
    children: list[Node] = []
    from_aliases = 0
    node: Node
    event: Any
    for event in iter(_Loader(source.text).get_event, None):
        kind = type(event)
        if kind is yaml.ScalarEvent:
            node = Scalar(source, event.start_mark, event.value, event.style)
        elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
            open_collections.append((event, children))
            children = []
            _check_depth(len(open_collections), source, event)
            continue
        elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
            items, (event, children) = children, open_collections.pop()
            if kind is yaml.MappingEndEvent:
                node = Mapping(source, event.start_mark)
                node.entries, node.is_flow = _entries(items, faults), bool(event.flow_style)
            else:
                node = Sequence(source, event.start_mark)
                node.items = items
            node.size += sum([item.size for item in items])
            node.depth += max([item.depth for item in items], default=0)
        elif kind is yaml.AliasEvent:
            if event.anchor not in anchors:
                raise fault(
                    Node(source, event.start_mark).position, f"no anchor `&{event.anchor}` ends before this alias"
                )
            children.append(anchors[event.anchor])
            from_aliases += children[-1].size
            _check_depth(len(open_collections) + children[-1].depth, source, event)
            if from_aliases > MOST_NODES_FROM_ALIASES:
                raise fault(
                    Node(source, event.start_mark).position, f"aliases expand to over {MOST_NODES_FROM_ALIASES} values"
                )
            continue
        else:
            if kind is yaml.DocumentEndEvent:
                yield children.pop()
            continue
        if event.tag and event.tag not in _CORE_TAGS:
            faults.add(node.position, "YAML tags mean nothing here; quote text that starts with `!`")
        children.append(node)
        if event.anchor:
            anchors[event.anchor] = node


def _check_depth(depth: int, source: Source, event: Any) -> None:
    if depth > DEEPEST_NESTING:
        raise fault(Node(source, event.start_mark).position, _TOO_DEEP)


def _entries(items: list[Node], faults: Faults) -> dict[str, tuple[Scalar, Node]]:
    entries: dict[str, tuple[Scalar, Node]] = {}
    merged: dict[str, tuple[Scalar, Node]] = {}
    for key, value in zip(items[::2], items[1::2], strict=True):
        if not isinstance(key, Scalar):
            faults.add(key.position, "a key must be text; quote it if it starts with a bracket")
        elif key.text == "<<" and not key.style:
            for base in value.items if isinstance(value, Sequence) else [value]:
                if isinstance(base, Mapping):
                    merged |= {name: entry for name, entry in base.entries.items() if name not in merged}
                else:
                    faults.add(key.position, "`<<` merges a mapping, or a list of mappings")
        elif key.text in entries:
            faults.add(key.position, f"`{key.text}` is given twice; first at {entries[key.text][0].position}")
        else:
            entries[key.text] = key, value
    return merged | entries if merged else entries
