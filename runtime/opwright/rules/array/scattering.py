"""Gradients of the scatters that overwrite or compare, rather than add."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.rules import formulas
from opwright.rules.shared import index_arrays
from opwright_ops import raw


def keep_marked_slices(marks: Any, slices: Any) -> Any:
    """Zero the slices whose mark is false. `marks` has the leading axes of `slices`."""
    added = index_arrays.as_int64([formulas.rank(slices) - formulas.rank(marks)])
    sizes = raw.ConcatV2([index_arrays.shape_of(marks), raw.Fill(added, np.int64(1))], 0)
    return raw.SelectV2(raw.Reshape(marks, sizes), slices, 0)


def overwriting_gradient(grad: Any, indices: Any, bad_indices_policy: Any) -> Any:
    """Give no gradient to an update that a later one overwrites. Scattering the updates' own numbers finds those."""
    indices = index_arrays.as_int64(indices)
    counts, depth = raw.SplitV(index_arrays.shape_of(indices), [-1, 1], 0, 2)
    turns = index_arrays.number_elements(counts)
    indexed = raw.Slice(index_arrays.shape_of(grad), index_arrays.as_int64([0]), depth)
    # The extra axis is there because a scalar cannot be scattered into, which a depth of zero would ask for.
    places = raw.Fill(raw.ConcatV2([indexed, index_arrays.as_int64([1])], 0), np.int64(0))
    latest = raw.TensorScatterUpdate(places, indices, raw.ExpandDims(turns, -1), bad_indices_policy)
    is_last = raw.Equal(raw.Squeeze(raw.GatherNd(latest, indices, bad_indices_policy), [-1]), turns)
    return keep_marked_slices(is_last, raw.GatherNd(grad, indices, bad_indices_policy))


def extremum_gradient(
    grad: Any, tensor: Any, indices: Any, updates: Any, output: Any, bad_indices_policy: Any
) -> dict[str, Any]:
    """Share the cotangent of each result equally among the values that tie for it."""
    indices = index_arrays.as_int64(indices)
    kept = raw.Equal(tensor, output)
    taken = raw.Equal(updates, raw.GatherNd(output, indices, bad_indices_policy))
    ties = raw.TensorScatterAdd(raw.Cast(kept, grad.dtype), indices, raw.Cast(taken, grad.dtype), bad_indices_policy)
    share = raw.DivNoNan(grad, ties)
    return {
        "tensor": raw.SelectV2(kept, share, 0),
        "updates": raw.SelectV2(taken, raw.GatherNd(share, indices, bad_indices_policy), 0),
    }
