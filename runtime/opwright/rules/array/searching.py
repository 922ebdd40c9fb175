"""Gradients of the ops that select some of their input's elements by value."""

from __future__ import annotations

from typing import Any

from opwright.rules import formulas
from opwright.rules.array.gathering import gather_gradient, gather_nd_gradient
from opwright.rules.shared import index_arrays
from opwright_ops import raw


def list_diff_gradient(grad: Any, sizes: Any, positions: Any) -> Any:
    return gather_nd_gradient(grad, sizes, raw.ExpandDims(positions, -1))


def unique_gradient(grad: Any, x: Any, groups: Any, axis: Any) -> Any:
    """Send the cotangent of each distinct slice to where it first appears. `axis` may be empty for a vector."""
    axis = raw.Sum(index_arrays.as_int64(axis), 0)
    count = raw.Reshape(index_arrays.sizes_along([grad], axis), [])
    firsts = raw.UnsortedSegmentMin(index_arrays.number_elements(formulas.shape(groups)), groups, count)
    return gather_gradient(grad, formulas.shape(x), firsts, axis, 0)
