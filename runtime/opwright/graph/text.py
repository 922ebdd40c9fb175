"""Printing a graph as text, and drawing it with Graphviz."""

from __future__ import annotations

import re
import shutil
import subprocess
from typing import Any

import numpy as np

from opwright.core.dtypes import name_of
from opwright.graph.ir import CONST, PLACEHOLDER, Function, Graph, Node, Tensor, every_function

_MAX_ELEMENTS_SHOWN = 8
_MAX_NODES_DRAWN = 500


def _quote(name: str) -> str:
    return name if re.fullmatch(r"[\w./:>-]+", name) else repr(name)


class _Writer:
    def __init__(self, graph: Graph) -> None:
        roots = [graph] if isinstance(graph, Function) else [f for node in graph.nodes for f in node.functions]
        self.functions = every_function(roots)
        titles = Graph()  # It serves only to make the names unique.
        self.titles = {function: _quote(titles.unique_name(function.name)) for function in self.functions}

    def value(self, value: Any) -> str:
        if isinstance(value, (list, tuple)):
            return f"[{', '.join(map(self.value, value))}]"
        if isinstance(value, np.ndarray):
            return repr(value.tolist()) if value.size <= _MAX_ELEMENTS_SHOWN else "..."
        if isinstance(value, np.dtype):
            return name_of(value)
        if isinstance(value, Function):
            return self.titles.get(value, _quote(value.name))
        return _quote(value.name) if isinstance(value, Tensor) else "..." if callable(value) else repr(value)

    def line(self, node: Node) -> str:
        arguments = list(map(self.value, (node.attrs["value"],) if node.op is CONST else node.inputs))
        for attr in () if node.op in (CONST, PLACEHOLDER) else node.op.parameters:
            shown = self.value(node.attrs[attr.keyword])
            if shown.strip("'") != self.value(attr.default).strip("'") and attr.type != "list[dtype]":
                arguments.append(f"{attr.keyword}={shown}")
        specs = ", ".join(str(tensor.spec) for tensor in node.results)
        text = f"{_quote(node.name)}{f': {specs}' if specs else ''} = {node.op.name}({', '.join(arguments)})"
        text += f" on {node.device!r}" if node.device else ""
        return text + (f" after {', '.join(_quote(earlier.name) for earlier in node.control)}" if node.control else "")

    def function(self, function: Function) -> str:
        parameters = ", ".join(f"{_quote(tensor.name)}: {tensor.spec}" for tensor in function.inputs)
        body = [*map(self.line, function.nodes), f"return {self.value(function.outputs)[1:-1]}".rstrip()]
        return "\n  ".join([f"{self.titles[function]}({parameters}):", *body])


def as_text(graph: Graph) -> str:
    writer = _Writer(graph)
    top = [] if isinstance(graph, Function) else ["\n".join(map(writer.line, graph.nodes))]
    return "\n\n".join([*top, *map(writer.function, writer.functions)])


def dot_label(*lines: str) -> str:
    """Return a quoted Graphviz label, escaped so that no character has a special meaning."""
    escaped = (re.sub(r'["\\]', r"\\\g<0>", _quote(line) if not line.isprintable() else line) for line in lines)
    return '"' + "\\n".join(escaped).replace("&", "&amp;") + '"'


def as_dot(graph: Graph) -> str:
    writer = _Writer(graph)
    numbers: dict[Node, int] = {}
    lines = ["digraph {", '  node [shape=box, style=rounded, fontname="Helvetica"]', '  edge [fontname="Helvetica"]']
    for index, each in enumerate(dict.fromkeys([graph, *writer.functions])):
        parameters = [tensor.node for tensor in each.inputs] if isinstance(each, Function) else []
        lines.append(f"  subgraph {'cluster_' * bool(index)}{index} {{")
        lines += [f"    label={dot_label(writer.titles[each])}"] if index and isinstance(each, Function) else []
        for node in (*parameters, *each.nodes):
            number = numbers[node] = len(numbers)
            callees = f" {writer.value(node.functions)}" if node.functions else ""
            lines.append(f"    {number} [label={dot_label(node.name, node.op.name + callees)}]")
            lines += [f"    {numbers[t.node]} -> {number} [label={dot_label(f' {t.spec}')}]" for t in node.operands]
            lines += [f"    {numbers[earlier]} -> {number} [style=dashed]" for earlier in node.control]
        lines.append("  }")
    return "\n".join([*lines, "}"])


def as_notebook_output(graph: Graph) -> dict[str, str]:
    """Return the text, and also a drawing if Graphviz is installed and the graph is small enough."""
    output = {"text/plain": as_text(graph)}
    if len(graph.nodes) <= _MAX_NODES_DRAWN and (dot := shutil.which("dot")):
        drawn = subprocess.run([dot, "-Tsvg"], input=as_dot(graph), capture_output=True, encoding="utf-8", check=True)
        output["image/svg+xml"] = drawn.stdout
    return output
