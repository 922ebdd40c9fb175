"""The blocks of a Jacobian for one output, from its pullback: by rows, or by columns where those are fewer."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from opwright.autodiff.batching.vmap import prepend_sizes, vmap
from opwright.autodiff.linearity import require_linear_rules
from opwright.autodiff.op_rules import Pullback, guard_rules, rule_guard
from opwright.autodiff.transforms import vjp
from opwright.core import shapes, trees
from opwright.core.dtypes import Array, DType, kind_of
from opwright.core.errors import OpError, OpValueError, TracerError
from opwright.core.tracers import staging_trace
from opwright_ops import raw

_FEWEST_ROWS_TO_TRANSPOSE = 128
"""With fewer rows, recording the backward pass in order to transpose it costs more than it saves."""
_MOST_ELEMENTS_PER_PASS = 2**20
_MOST_VECTORS_PER_PASS = 256
"""This also bounds a pass whose intermediate values are far larger than its inputs and outputs."""


def compute_blocks(row: Callable[[Any], Any], output: Any, sources: Sequence[Any], may_transpose: bool) -> Any:
    """The derivatives of `output`, nested as `row` nests the sources' cotangents.

    Args:
        row: The pullback of `output`.
        output: Only its dtype and shape are read.
        sources: The values to differentiate by. Only their dtypes and shapes are read.
        may_transpose: False if `row` has a user's rule built into it, where that cannot be checked for linearity.
    """
    dtype, shape = output.dtype, output.shape
    if not shapes.is_known(shape):
        raise OpValueError(f"a Jacobian needs an output of known shape, got {shape}")
    if not shape:
        return row(dtype.type(1))
    known = [source for source in sources if shapes.is_known(source.shape)]
    rows, columns = math.prod(shape), sum(math.prod(source.shape) for source in known)
    are_real = sum(kind_of(source.dtype) == "floating" for source in known) == len(sources)
    if may_transpose and are_real and rows >= max(_FEWEST_ROWS_TO_TRANSPOSE, 2 * columns):
        # A rule that is not linear, or whose own ops have no gradient, serves only reverse mode.
        with contextlib.suppress(OpError, TracerError):
            return _compute_by_columns(row, dtype, shape)
    return _map_over_basis(row, dtype, shape, columns)


def _compute_by_columns(row: Callable[[Any], Any], dtype: DType, shape: tuple[int, ...]) -> Any:
    """Compute the blocks in forward mode, by transposing the pullback, so that the function does not run again."""
    with require_linear_rules(), guard_rules(_refuse_rule if staging_trace() else rule_guard.get()):
        cotangents, push_forward = vjp(row, np.ones(shape, dtype))
    leaves, structure = trees.flatten(cotangents)

    def block(index: int, leaf: Any) -> Any:
        def column(tangent: Any) -> Any:
            tangents = (tangent if place == index else None for place in range(len(leaves)))
            return push_forward(trees.unflatten(structure, tangents))[0]

        columns, rank = _map_over_basis(column, leaf.dtype, leaf.shape, math.prod(shape)), len(leaf.shape)
        moved = raw.Transpose(columns, [*range(rank, rank + len(shape)), *range(rank)])
        found = moved if leaf.dtype == dtype else raw.Cast(moved, leaf.dtype)
        return np.ascontiguousarray(found) if type(found) is np.ndarray else found

    return trees.unflatten(structure, (block(index, leaf) for index, leaf in enumerate(leaves)))


def _refuse_rule(rule: Pullback, cotangents: Sequence[Any], name: str) -> list[Any]:
    raise TracerError(f"a graph learns only when it runs whether {name} is linear, which is too late to change modes")


def _map_over_basis(function: Callable[[Any], Any], dtype: DType, shape: tuple[int, ...], result_size: int) -> Any:
    """The results of `function` for each unit array of this shape, with that shape in front of their own."""
    size = math.prod(shape)
    step = max(1, min(_MOST_VECTORS_PER_PASS, _MOST_ELEMENTS_PER_PASS // max(size, result_size, 1)))
    totals: list[Any] = []
    for start in range(0, max(size, 1), step):
        count = min(step, size - start)
        parts, structure = trees.flatten(
            _map_over_seeds(function, np.eye(count, size, start, dtype).reshape(count, *shape))
        )
        totals = totals or [_Rows(size) for _ in parts]
        for total, part in zip(totals, parts, strict=True):
            total.append(part)
    blocks = (total.join() for total in totals)
    return trees.unflatten(structure, (raw.Reshape(block, prepend_sizes(shape, block, 1)) for block in blocks))


def _map_over_seeds(function: Callable[[Any], Any], seeds: Array) -> Any:
    try:
        return vmap(function)(seeds)
    except TracerError:  # A gradient rule that is not written in ops needs plain arrays.
        if not len(seeds):
            raise
    results = [trees.flatten(function(seed)) for seed in seeds]
    return trees.unflatten(results[0][1], map(raw.Pack, zip(*(leaves for leaves, _ in results), strict=True)))


class _Rows:
    """Gathers `count` rows. Plain ones are copied into place as they come, so that none is held twice."""

    def __init__(self, count: int) -> None:
        self._count, self._length = count, 0
        self._parts: list[Any] = []

    def append(self, rows: Any) -> None:
        if type(rows) is not np.ndarray or len(rows) == self._count:
            self._parts.append(rows)
            return
        if not self._parts:
            self._parts.append(np.empty((self._count, *rows.shape[1:]), rows.dtype))
        self._parts[0][self._length : self._length + len(rows)] = rows
        self._length += len(rows)

    def join(self) -> Any:
        return self._parts[0] if len(self._parts) == 1 else raw.ConcatV2(self._parts, 0)
