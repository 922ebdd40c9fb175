"""The gradient of padding a ragged array."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.rules import formulas
from opwright_ops import raw


def ragged_to_dense_gradient(
    grad: Any, shape: Any, values: Any, default_value: Any, row_partition_tensors: Any, row_partition_types: Any
) -> dict[str, Any]:
    """Padding the elements' own numbers shows where each went."""
    count = raw.Size(values, np.int64)
    numbers = raw.Reshape(raw.Range(0, count, 1), raw.Shape(values))
    sources = raw.RaggedTensorToTensor(shape, numbers, -1, row_partition_tensors, row_partition_types)
    return {
        "values": raw.Reshape(raw.UnsortedSegmentSum(grad, sources, count), raw.Shape(values)),
        "default_value": formulas.unbroadcast(raw.SelectV2(raw.Less(sources, 0), grad, 0), default_value),
    }
