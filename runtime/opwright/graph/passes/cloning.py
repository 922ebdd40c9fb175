"""Giving each function a single use."""

from __future__ import annotations

from opwright.graph.ir import Function


def clone_functions(function: Function) -> None:
    """Copy each callee that is used more than once, so that shape inference can specialise every use."""
    seen: set[Function] = set()
    pending = [function]

    def copy_if_seen(callee: Function) -> Function:
        pending.append(callee.copy() if callee in seen else callee)
        seen.add(pending[-1])
        return pending[-1]

    while pending:
        for node in pending.pop().nodes:
            node.map_functions(copy_if_seen)
