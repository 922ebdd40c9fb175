"""The gradients and decompositions of arithmetic on sparse arrays."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.rules.shared.sparse_arrays import look_up_values
from opwright_ops import raw


def extremes_gradient(
    grad: Any, a_indices: Any, a_values: Any, b_indices: Any, output_indices: Any, output_values: Any
) -> dict[str, Any]:
    """Give each cotangent to the array whose value was chosen, which in a tie is the first."""
    is_first = raw.Equal(look_up_values(a_indices, a_values, output_indices), output_values)
    return {
        "a_values": look_up_values(output_indices, raw.SelectV2(is_first, grad.output_values, 0), a_indices),
        "b_values": look_up_values(output_indices, raw.SelectV2(is_first, 0, grad.output_values), b_indices),
    }


def gather_broadcast(dense: Any, indices: Any, shape: Any) -> Any:
    """Return the elements at `indices` of `dense`, as if it had been broadcast to `shape`."""
    added = raw.Fill(raw.ExpandDims(raw.Sub(raw.Size(shape), raw.Rank(dense)), 0), np.int64(1))
    sizes = raw.ConcatV2([added, raw.Shape(dense, np.int64)], 0)
    return raw.GatherNd(raw.Reshape(dense, sizes), raw.SelectV2(raw.Equal(sizes, 1), 0, indices))
