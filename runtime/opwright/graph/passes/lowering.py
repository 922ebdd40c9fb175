"""Replacing ops by their decompositions."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from opwright.core.errors import OpError, OpValueError
from opwright.core.op import Op, op_of
from opwright.core.tracers import flatten
from opwright.graph.ir import CONST, Function, Node, every_node
from opwright.graph.passes.rewriting import open_function, rewrite


def lower(function: Function, to: Iterable[Callable[..., Any] | Op] | None = None) -> None:
    """Replace ops by their decompositions, repeatedly.

    Args:
        function: The function to change, with its callees.
        to: The ops that may remain, besides constants and control flow. By default, all ops that have a kernel.

    Raises:
        OpValueError: An op that is not in `to` has no decomposition.
    """
    kept = None if to is None else {CONST, *map(op_of, to)}
    changed = True

    def decomposed(node: Node) -> list[Any] | None:
        nonlocal changed
        op = node.op
        stays = op.kernel or op.domain or op.bindings.kernels or node.device if kept is None else op in kept
        if stays or op.decomposition is None:
            return None
        if kept is None and not node.is_checked:  # Its own `requires` still have to be tested at run time.
            return None
        try:
            results = decompose(node)
        except OpError as error:
            if kept is None:
                return None
            raise node.explain(error) from error
        changed = True
        return results

    while changed:
        changed = False
        rewrite(function, decomposed)
    if kept is not None:
        left = {node.op for node in every_node([function]) if not node.functions} - kept
        if left:
            raise OpValueError(f"these ops have no decomposition: {', '.join(sorted(op.name for op in left))}")


def decompose(node: Node) -> list[Any]:
    """Add the node's decomposition to the function that is being rewritten, and return its results."""
    assert node.op.decomposition is not None
    if "quiet" in node.op.traits:
        open_function().context = open_function().context._replace(is_quiet=True)
    return flatten(node.op.split(node.op.decomposition(*node.inputs, **node.attrs)))
