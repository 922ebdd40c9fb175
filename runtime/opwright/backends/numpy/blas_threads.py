"""Deciding whether a model runs faster with BLAS held to one thread.

Once woken, the threads of BLAS spin for a tenth of a second on the cores that our own threads need, and on a busy
machine each call waits for them. On two busy cores, a face detector took 2.5 times as long without the limit.
Setting the limit on every call would double the time of the smallest models, so it is set only where it helps.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from opwright.core.op import Op, op_of
from opwright.graph.ir import Function, Node, every_node
from opwright_ops import raw

WeightsShape: TypeAlias = Callable[[Node], Sequence[int | None] | None]

_WAKES_BLAS = 2**18
"""About how many multiplications make BLAS use its threads."""
_HEAVY_WORK, _HEAVY_WEIGHTS = 2**22, 2**20
"""From either of these on, a product gains more from those threads than it loses."""
_GUESSED_SIZE = 64
_rules: dict[Op, tuple[WeightsShape, bool]] = {}


def calls_blas(*op_functions: Callable[..., Any], has_threads: bool = False) -> Callable[[WeightsShape], WeightsShape]:
    """Register ops whose kernels spend their time in matrix products, so that a model's BLAS threads suit them.

    The rule takes a node, and returns the shape of the weights that each row of the result is computed with, or `None`
    if that is unknown. `has_threads` says that the kernel shares its work among threads by itself.
    """

    def register(rule: WeightsShape) -> WeightsShape:
        _rules.update(dict.fromkeys(map(op_of, op_functions), (rule, has_threads)))
        return rule

    return register


@calls_blas(raw.Conv2D, raw.Conv2DLayer, raw.Conv3D, raw.Conv2DBackpropInput, has_threads=True)
def _filter_shape(node: Node) -> Any:
    return node.inputs[1].shape


@calls_blas(raw.MatMul, raw.BatchMatMul, raw.BatchMatMulV2)
def _matrix_shape(node: Node) -> Any:
    return node.inputs[1].shape and node.inputs[1].shape[-2:]


def prefers_serial_blas(function: Function) -> bool:
    """Whether most of the work that would wake the threads of BLAS gains little from them."""
    heavy = modest = 0
    for node in (node for node in every_node([function]) if node.op in _rules):
        rule, has_threads = _rules[node.op]
        weights = _estimate_size(rule(node) or (None, None))
        work = weights * _estimate_size((node.results[0].shape or (None, None))[:-1])
        if not has_threads and (work >= _HEAVY_WORK or weights >= _HEAVY_WEIGHTS):
            heavy += work
        elif work >= _WAKES_BLAS:
            modest += work
    return modest > heavy


def _estimate_size(shape: Sequence[int | None]) -> int:
    return math.prod(_GUESSED_SIZE if size is None else size for size in shape)
