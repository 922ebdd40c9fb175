"""Gradients and batching rules of segment reductions."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.core.dtypes import widened
from opwright.rules import formulas
from opwright.rules.formulas import in_dtype
from opwright_ops import raw


def spread_to_rows(per_segment: Any, ids: Any) -> Any:
    """Give each row the value of its segment, or zero if its id is negative."""
    ids = in_dtype(ids, np.int64)
    if isinstance(ids, np.ndarray) and ids.min(initial=0) >= 0:
        return raw.GatherV2(per_segment, ids, 0)
    padded = raw.ConcatV2([raw.Sum(raw.ZerosLike(per_segment), 0, True), per_segment], 0)
    return raw.GatherV2(padded, raw.AddV2(raw.Maximum(ids, -1), 1), 0)


def divide_by_segment_size(per_segment: Any, ids: Any, power: float) -> Any:
    """Divide each segment's value by its number of rows, raised to the `power` 1 or 0.5."""
    wide, count = widened(per_segment.dtype), formulas.shape(per_segment)[0]
    sizes = raw.Cast(raw.Maximum(raw.UnsortedSegmentSum(raw.OnesLike(ids), ids, count), 1), wide)
    if per_segment.shape is None:
        is_first = raw.Equal(raw.Range(0, raw.Rank(per_segment), 1), 0)
        column: Any = raw.SelectV2(is_first, count, 1)
    else:
        column = [count, *[1] * (len(per_segment.shape) - 1)]
    divisor = raw.Reshape(sizes if power == 1 else raw.Sqrt(sizes), column)
    return in_dtype(raw.Div(in_dtype(per_segment, wide), divisor), per_segment.dtype)


def extreme_gradient(grad: Any, data: Any, ids: Any, extreme: Any) -> Any:
    chosen = raw.Cast(raw.Equal(data, spread_to_rows(extreme, ids)), widened(data.dtype))
    ties = raw.Maximum(raw.UnsortedSegmentSum(chosen, ids, formulas.shape(extreme)[0]), 1)
    return in_dtype(raw.Mul(chosen, spread_to_rows(raw.Div(in_dtype(grad, ties.dtype), ties), ids)), data.dtype)


def product_gradient(grad: Any, data: Any, ids: Any) -> Any:
    """Multiply `grad` by the product of the segment's other rows, without ever dividing by zero."""
    count = formulas.shape(grad)[0]
    x = in_dtype(formulas.conj(data), np.complex128 if data.dtype.kind == "c" else np.float64)

    def sum_of_others(values: Any) -> Any:
        return raw.Sub(spread_to_rows(raw.UnsortedSegmentSum(values, ids, count), ids), values)

    is_zero = raw.Equal(x, 0)
    nonzero = raw.SelectV2(is_zero, 1, x)
    others = raw.Div(spread_to_rows(raw.UnsortedSegmentProd(nonzero, ids, count), ids), nonzero)
    other_zeros = sum_of_others(raw.Cast(is_zero, np.int64))
    # A lone zero among the others is multiplied in as itself, since the second derivative depends on it.
    lone_zero = raw.SelectV2(raw.Equal(other_zeros, 1), sum_of_others(raw.SelectV2(is_zero, x, 0)), 0)
    others = raw.Mul(others, raw.SelectV2(raw.Equal(other_zeros, 0), 1, lone_zero))
    return raw.Mul(spread_to_rows(grad, ids), in_dtype(others, data.dtype))


def offset_ids_by_example(ids: Any, num_segments: Any) -> tuple[Any, Any]:
    """Offset the ids so that each example has segments of its own. Return them and the total number of segments."""
    (size, *id_shape), count = formulas.shape(ids), formulas.value(num_segments)
    ids = in_dtype(ids, np.int64)
    starts = raw.Reshape(raw.Mul(raw.Range(np.int64(0), size, 1), count), [size, *[1] * len(id_shape)])
    # An id that is too large must stay so, and not land in the next example's span.
    moved = raw.SelectV2(raw.Less(ids, count), raw.AddV2(ids, starts), raw.Maximum(ids, size * count))
    return raw.SelectV2(raw.Less(ids, 0), ids, moved), size * count


def split_by_example(result: Any, ids: Any, num_segments: Any) -> Any:
    """Split the segments that `offset_ids_by_example` merged into a batch axis and a segment axis."""
    return raw.Reshape(result, [formulas.shape(ids)[0], formulas.value(num_segments), *formulas.shape(result)[1:]])
