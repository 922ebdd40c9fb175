"""Replacing the nodes that TensorFlow could not run. Each keeps its name and its control edges."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from opwright.core import dtype_names
from opwright.core.dtypes import DType, name_of
from opwright.core.errors import OpError, OpValueError
from opwright.core.op import Attr, op_of
from opwright.core.tracers import flatten
from opwright.dispatch.conversion import as_operand
from opwright.graph.ir import Function, Node
from opwright.graph.passes.rewriting import open_function, rewrite
from opwright.tensorflow.exporting import support
from opwright.tensorflow.exporting.corrections import CORRECTIONS, Replacement, compute_in, decomposed
from opwright_ops import raw


def change_op(node: Node, function: Callable[..., Any], *inputs: Any, **attrs: Any) -> None:
    """Make `node` a call of another op that has as many results."""
    node.op, node.inputs, node.attrs = op_of(function), inputs, attrs
    node.outputs = (node.results,) if node.op.outputs and node.op.outputs[0].length else tuple(node.results)


def replace(top: Function, choose: Callable[[Node], Replacement | None]) -> bool:
    """Insert a replacement before each node that `choose` gives one for, and return whether there was any.

    The node itself stays as an identity of the new results, so that its name and control edges do.
    """
    has_changed = False

    def visit(node: Node) -> None:
        nonlocal has_changed
        if (replacement := choose(node)) is None:
            return
        has_changed, function = True, open_function()
        function.context, start = function.context._replace(control=node.control), len(function.nodes)
        try:
            results = [function.tensor(as_operand(value)) for value in flatten(node.op.split(replacement(node)))]
        except OpError as error:
            raise node.explain(error) from error
        effects = [each for each in function.nodes[start:] if each.is_stateful]
        for earlier, later in zip(effects, [*effects[1:], node], strict=False):
            later.control += (earlier,)
        if len(results) == 1:
            change_op(node, raw.Identity, *results)
        else:
            change_op(node, *((raw.IdentityN, results) if results else (raw.NoOp,)))

    rewrite(top, visit)
    return has_changed


def lower(top: Function, libraries: Collection[str]) -> None:
    """Leave only ops of the packages in `libraries`, in dtypes that TensorFlow has. One error lists all the rest."""
    faults: dict[str, Node] = {}

    def choose(node: Node) -> Replacement | None:
        op = node.op
        if corrected := _correct(node):
            return corrected
        if op.package not in libraries or "extension" in op.traits:
            fault = f"{op.package} defines {op.name}, which TensorFlow lacks, with no decomposition"
        elif narrow := _find_narrow_sizes(node):
            return lambda node: compute_in(node, dict.fromkeys(narrow, np.dtype(np.int32)))
        elif not (unsupported := support.unsupported_dtypes(node)):
            return None
        elif wider := _find_wider_dtypes(node, unsupported):
            return lambda node: compute_in(node, wider)
        else:
            dtypes = " and ".join(f"{attr.name}={name_of(dtype)}" for attr, dtype in unsupported.items())
            fault = f"TensorFlow has no {op.name} for {dtypes}; cast to another dtype first"
        if op.decomposition is None:
            faults.setdefault(fault, node)
        return decomposed if op.decomposition else None

    while replace(top, choose):
        pass
    if faults:
        lines = (
            f"\n  {fault} (node {n.name!r}{f', made at {n.origin}' if n.origin else ''})" for fault, n in faults.items()
        )
        raise OpValueError(f"the graph cannot be saved:{''.join(lines)}")


def _correct(node: Node) -> Replacement | None:
    """Return the replacement that the first applicable correction gives, if there is one."""
    return next(filter(None, (correction(node) for correction in CORRECTIONS.get(node.op, ()))), None)


def _find_narrow_sizes(node: Node) -> list[Attr]:
    """The dtype attrs that make static inputs narrower than int32. Reading those can abort TensorFlow's import."""
    given = zip(node.op.inputs, node.inputs, strict=True)
    dtypes = {argument.type: x.dtype for argument, value in given if argument.static for x in flatten([value])}
    narrow = {name for name, dtype in dtypes.items() if dtype.kind in "iu" and dtype.itemsize < 4}
    return [a for a in node.op.attrs if a.name in narrow and "int32" in dtype_names.expand(a.allowed or ["int32"])]


def _find_wider_dtypes(node: Node, unsupported: dict[Attr, DType]) -> dict[Attr, Any] | None:
    # What a handle holds cannot be cast, and a wider dtype would draw other random numbers.
    if "random" in node.op.traits or any(tensor.dtype.names for tensor in (*node.operands, *node.results)):
        return None
    wider = {attr: support.wider_dtype(node.op, attr, dtype) for attr, dtype in unsupported.items()}
    return wider if all(dtype is not None for dtype in wider.values()) else None
