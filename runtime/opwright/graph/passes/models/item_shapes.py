"""Inferring the shape of a tensor list's items from what is written to it."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.core import shapes
from opwright.core.dtypes import VARIANT
from opwright.core.op import op_of
from opwright.graph.ir import Function, Node
from opwright.graph.passes.models.handle_families import find_families
from opwright.graph.passes.rewriting import rewrite
from opwright.graph.passes.shape_inference import infer_shapes
from opwright_ops import raw

# The input that goes into the list, and how many of its leading axes count items.
_WRITERS = {
    op_of(raw.TensorListSetItem): (2, 0),
    op_of(raw.TensorListPushBack): (1, 0),
    op_of(raw.TensorListFromTensor): (0, 1),
    op_of(raw.TensorListScatter): (0, 1),
    op_of(raw.TensorListScatterV2): (0, 1),
    op_of(raw.TensorListScatterIntoExistingList): (1, 1),
}
# The last input of each is `element_shape`. It has this many leading axes that count items.
_READERS = {op_of(raw.TensorListGetItem): 0, op_of(raw.TensorListStack): 1, op_of(raw.TensorListGather): 1}
_OTHERS = frozenset(map(op_of, (raw.TensorListReserve, raw.EmptyTensorList, raw.TensorListLength)))
_MAX_ROUNDS = 8


def infer_item_shapes(function: Function) -> None:
    """Give the readers of a tensor list the shape of its items, if all that is written to it has one shape.

    Reading a list in which nothing is set yet then gives zeros of that shape, where it would have raised.
    """
    for _ in range(_MAX_ROUNDS):  # Each round reaches one more layer of a recurrent network.
        if not (found := _find_readers_to_refine(function)):
            return
        rewrite(function, lambda node: _set_item_shape(node, found[node]) if node in found else None)
        infer_shapes(function)


def _set_item_shape(node: Node, shape: Any) -> list[Any]:
    return [node.op.function(*node.inputs[:-1], np.array(shape, np.int32), **node.attrs)]


def _find_readers_to_refine(function: Function) -> dict[Node, Any]:
    found = {}
    for parameters, nodes in find_families(function, VARIANT):
        if parameters or not all(node.op in _WRITERS or node.op in _READERS or node.op in _OTHERS for node in nodes):
            continue
        written = [(node.inputs[_WRITERS[node.op][0]], _WRITERS[node.op][1]) for node in nodes if node.op in _WRITERS]
        known = {tensor.shape and tensor.shape[axes:] for tensor, axes in written}
        if len(known) != 1 or not shapes.is_known(shape := known.pop()) or any(t.dtype.names for t, _ in written):
            continue
        for node in nodes:
            if node.op in _READERS and node.inputs[-1].constant is not None:
                whole = node.results[0].shape
                told = whole and whole[_READERS[node.op] :]
                if told != shape and shapes.compatible(told, shape):
                    found[node] = shape
    return found
