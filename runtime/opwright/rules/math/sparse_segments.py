"""Gradients of the segment reductions that pick rows by index."""

from __future__ import annotations

from typing import Any

from opwright.rules import formulas
from opwright.rules.math.segments import divide_by_segment_size
from opwright_ops import raw


def data_gradient(grad: Any, data: Any, indices: Any, ids: Any, power: float) -> Any:
    """Differentiate a sum of picked rows that was divided by each segment's size to the `power` 0, 0.5 or 1."""
    return _regroup_rows(divide_by_segment_size(grad, ids, power) if power else grad, ids, indices, data)


def spread_gradient(grad: Any, per_segment: Any, indices: Any, ids: Any, power: float) -> Any:
    """Transpose `data_gradient`, for the ops that compute it."""
    sums = _regroup_rows(grad, indices, ids, per_segment)
    return divide_by_segment_size(sums, ids, power) if power else sums


def _regroup_rows(rows: Any, sources: Any, targets: Any, like: Any) -> Any:
    """Add row `sources[i]` into row `targets[i]` of an array of zeros that is as long as `like`."""
    return raw.UnsortedSegmentSum(raw.GatherV2(rows, sources, 0), targets, formulas.shape(like)[0])
