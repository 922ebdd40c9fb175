"""Calls, branches and loops."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from opwright.backends.primitives import build
from opwright.backends.primitives.program import Block, IrreducibleError, Value
from opwright.backends.primitives.reduction import reduce_nodes, reduces
from opwright.graph.control_forms import is_invariant
from opwright.graph.ir import Function
from opwright_ops import raw


def _get_truth(x: Value) -> Value:
    if x.shape or x.items:
        raise IrreducibleError("a predicate is not a scalar")
    return x if x.dtype.kind == "b" else build.ufunc(np.not_equal, x, 0)


@reduces(raw.PartitionedCall, raw.StatefulPartitionedCall)
def _call(results: Any, args: list[Value], f: Function, **_: Any) -> list[Value]:
    return reduce_nodes(f, args)


def _choose(index: Value, branches: Sequence[Function], arguments: list[Value]) -> list[Value]:
    blocks = [Block() for _ in branches]
    for block, function in zip(blocks, branches, strict=True):
        block.results = block.build(reduce_nodes, function, arguments)
    return build.branch(index, blocks)


@reduces(raw.If, raw.StatelessIf)
def _if(results: Any, cond: Value, input: list[Value], then_branch: Function, else_branch: Function, **_: Any) -> Any:
    return _choose(build.cast(_get_truth(cond), build.INDEX), [else_branch, then_branch], input)


@reduces(raw.Case, raw.StatelessCase)
def _case(results: Any, branch_index: Value, input: list[Value], branches: Sequence[Function], **_: Any) -> Any:
    index, last = build.cast(branch_index, build.INDEX), len(branches) - 1
    index = build.select(build.ufunc(np.less, index, 0), last, build.ufunc(np.minimum, index, last))
    return _choose(index, branches, input)


@reduces(raw.While, raw.StatelessWhile)
def _while(results: Any, input: list[Value], cond: Function, body: Function, **_: Any) -> list[Value]:
    # What the body passes on unchanged is no part of the state, so that a constant stays one inside the loop.
    carried = [place for place in range(len(input)) if not is_invariant(body, place)]

    def with_state(state: Sequence[Value]) -> list[Value]:
        by_place = dict(zip(carried, state, strict=True))
        return [by_place.get(place, value) for place, value in enumerate(input)]

    def reduce_block(function: Function, finish: Any) -> Block:
        block = Block()
        state = [block.add_parameter(input[p].dtype, input[p].shape, input[p].items) for p in carried]
        block.results = block.build(finish, block.build(reduce_nodes, function, with_state(state)))
        return block

    step = reduce_block(body, lambda outputs: [outputs[place] for place in carried])
    test = reduce_block(cond, lambda outputs: [_get_truth(outputs[0])])
    return with_state(build.loop([input[place] for place in carried], test, step))
