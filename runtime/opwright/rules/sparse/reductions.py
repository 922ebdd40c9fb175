"""The gradients of reducing a sparse array."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.rules.shared.index_arrays import transpose_move
from opwright.rules.shared.sparse_arrays import look_up_values, number_distinct_rows
from opwright_ops import raw


def _collapse_axes(indices: Any, shape: Any, axes: Any) -> tuple[Any, Any]:
    """Return the index that each value is reduced to, and the shape of the result, with the reduced axes kept."""
    rank = raw.Size(shape)
    is_reduced = raw.Any(raw.Equal(raw.FloorMod(raw.Reshape(axes, [-1, 1]), rank), raw.Range(0, rank, 1)), 0)
    return raw.SelectV2(is_reduced, 0, indices), raw.SelectV2(is_reduced, 1, shape)


def spread_dense(result: Any, indices: Any, shape: Any, axes: Any) -> Any:
    """Return, for each value, the element of a dense result that it was reduced to."""
    targets, sizes = _collapse_axes(indices, shape, axes)
    return raw.GatherNd(raw.Reshape(result, sizes), targets)


def spread_sparse(results: Any, indices: Any, shape: Any, axes: Any) -> Any:
    """Return, for each value, the one among a sparse result's values that it was reduced to."""
    zeros = raw.Fill(raw.Slice(raw.Shape(indices), [0], [1]), np.float32(0))
    distinct = raw.SparseReduceSumSparse(indices, zeros, shape, axes, True).output_indices
    return look_up_values(distinct, results, _collapse_axes(indices, shape, axes)[0])


def _sum_within_groups(terms: Any, groups: Any) -> Any:
    """Return, for each term, the sum of all those in its group."""
    return raw.GatherV2(raw.UnsortedSegmentSum(terms, groups, raw.Size(groups)), groups, 0)


def share_among_maxima(grads: Any, maxima: Any, values: Any, indices: Any, shape: Any, axes: Any) -> Any:
    """Divide each result's cotangent among the values that equal it. `grads` and `maxima` come spread."""
    is_maximum = raw.Cast(raw.Equal(values, maxima), values.dtype)
    groups = number_distinct_rows(_collapse_axes(indices, shape, axes)[0])
    return raw.Mul(grads, raw.DivNoNan(is_maximum, _sum_within_groups(is_maximum, groups)))


def softmax_gradient(grad: Any, sp_indices: Any, sp_values: Any, sp_shape: Any, output: Any) -> dict[str, Any]:
    def reorder(numbers: Any) -> Any:
        return raw.SparseReorder(sp_indices, numbers, sp_shape)

    rows = number_distinct_rows(_collapse_axes(reorder(sp_values).output_indices, sp_shape, np.int32(-1))[0])
    ordered = raw.Mul(raw.Sub(grad, _sum_within_groups(raw.Mul(grad, output), rows)), output)
    return {"sp_values": transpose_move(ordered, sp_values, lambda numbers: reorder(numbers).output_values)}
