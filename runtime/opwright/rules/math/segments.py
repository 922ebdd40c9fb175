"""Gradients and batching rules of segment reductions."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.core.dtypes import widened
from opwright.rules import formulas
from opwright.rules.formulas import in_dtype
from opwright_ops import raw


def _length(x: Any) -> Any:
    return raw.GatherV2(raw.Shape(x, np.int64), 0, 0) if x.shape is None else formulas.shape(x)[0]


def per_row(per_segment: Any, ids: Any) -> Any:
    """For each row its segment's value, or zero if a negative id drops it."""
    ids = in_dtype(ids, np.int64)
    if isinstance(ids, np.ndarray) and ids.min(initial=0) >= 0:
        return raw.GatherV2(per_segment, ids, 0)
    padded = raw.ConcatV2([raw.Sum(raw.ZerosLike(per_segment), 0, True), per_segment], 0)
    return raw.GatherV2(padded, raw.AddV2(raw.Maximum(ids, -1), 1), 0)


def over_size(per_segment: Any, ids: Any, power: float) -> Any:
    """Each segment's value divided by its number of rows, to the power 1 or 1/2."""
    wide, count = widened(per_segment.dtype), _length(per_segment)
    sizes = raw.Cast(raw.Maximum(raw.UnsortedSegmentSum(raw.OnesLike(ids), ids, count), 1), wide)
    if per_segment.shape is None:
        is_first = raw.Equal(raw.Range(0, raw.Rank(per_segment), 1), 0)
        column: Any = raw.SelectV2(is_first, count, 1)
    else:
        column = [count, *[1] * (len(per_segment.shape) - 1)]
    divisor = raw.Reshape(sizes if power == 1 else raw.Sqrt(sizes), column)
    return in_dtype(raw.Div(in_dtype(per_segment, wide), divisor), per_segment.dtype)


def regrouped(rows: Any, sources: Any, targets: Any, like: Any) -> Any:
    """Row `sources[i]` added into row `targets[i]` of an array as long as `like`."""
    return raw.UnsortedSegmentSum(raw.GatherV2(rows, sources, 0), targets, _length(like))


def extreme_gradient(grad: Any, data: Any, ids: Any, extreme: Any) -> Any:
    chosen = raw.Cast(raw.Equal(data, per_row(extreme, ids)), widened(data.dtype))
    ties = raw.Maximum(raw.UnsortedSegmentSum(chosen, ids, _length(extreme)), 1)
    return in_dtype(raw.Mul(chosen, per_row(raw.Div(in_dtype(grad, ties.dtype), ties), ids)), data.dtype)


def product_gradient(grad: Any, data: Any, ids: Any) -> Any:
    """`grad` times the product of the segment's other rows, with zeros kept out of the division."""
    count = _length(grad)
    x = in_dtype(formulas.conj(data), np.complex128 if data.dtype.kind == "c" else np.float64)

    def sum_of_others(values: Any) -> Any:
        return raw.Sub(per_row(raw.UnsortedSegmentSum(values, ids, count), ids), values)

    is_zero = raw.Equal(x, 0)
    nonzero = raw.SelectV2(is_zero, 1, x)
    others = raw.Div(per_row(raw.UnsortedSegmentProd(nonzero, ids, count), ids), nonzero)
    other_zeros = sum_of_others(raw.Cast(is_zero, np.int64))
    # A lone zero among the others is multiplied in as itself, since the second derivative depends on it.
    lone_zero = raw.SelectV2(raw.Equal(other_zeros, 1), sum_of_others(raw.SelectV2(is_zero, x, 0)), 0)
    others = raw.Mul(others, raw.SelectV2(raw.Equal(other_zeros, 0), 1, lone_zero))
    return raw.Mul(per_row(grad, ids), in_dtype(others, data.dtype))


def batch_ids(ids: Any, num_segments: Any) -> tuple[Any, Any]:
    """Ids, and their number, that give each example of a batch a span of its own."""
    (size, *id_shape), count = formulas.shape(ids), formulas.value(num_segments)
    ids = in_dtype(ids, np.int64)
    starts = raw.Reshape(raw.Mul(raw.Range(np.int64(0), size, 1), count), [size, *[1] * len(id_shape)])
    # An id that is too large must stay so, and not land in the next example's span.
    moved = raw.SelectV2(raw.Less(ids, count), raw.AddV2(ids, starts), raw.Maximum(ids, size * count))
    return raw.SelectV2(raw.Less(ids, 0), ids, moved), size * count


def by_example(result: Any, ids: Any, num_segments: Any) -> Any:
    return raw.Reshape(result, [formulas.shape(ids)[0], formulas.value(num_segments), *formulas.shape(result)[1:]])
