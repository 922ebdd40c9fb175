"""Common subexpression elimination."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.graph.ir import Function, Node, Tensor
from opwright.graph.passes.rewriting import open_function, rewrite

_MAX_COMPARED_BYTES = 4096


def merge_duplicates(function: Function) -> None:
    """Merge the nodes that call the same op with the same operands and attrs. Stateful nodes are never merged."""
    first: dict[Any, Node] = {}

    def earlier_results(node: Node) -> list[Tensor] | None:
        if node.is_stateful:
            return None
        inputs = [_make_key(value) for value in node.inputs]
        if "commutative" in node.op.traits:
            inputs.sort()
        key = (open_function(), node.op, node.device, *inputs, *map(_make_key, node.attrs.values()))
        twin = first.setdefault(key, node)
        return None if twin is node else twin.results

    rewrite(function, earlier_results)


def _make_key(value: Any) -> Any:
    if isinstance(value, (list, tuple)):
        return tuple(map(_make_key, value))
    if type(value) is np.ndarray and value.nbytes <= _MAX_COMPARED_BYTES and not value.dtype.hasobject:
        return value.dtype, value.shape, value.tobytes()
    # Numbers are compared by their text, so that 0.0 and -0.0 differ.
    return repr(value) if value is None or isinstance(value, (int, float, str, np.dtype)) else id(value)
