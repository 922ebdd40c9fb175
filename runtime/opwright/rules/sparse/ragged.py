"""The gradient of padding a ragged array."""

from __future__ import annotations

from typing import Any

from opwright.rules import formulas
from opwright.rules.shared import index_arrays
from opwright_ops import raw


def to_dense_gradient(
    grad: Any, shape: Any, values: Any, default_value: Any, row_partition_tensors: Any, row_partition_types: Any
) -> dict[str, Any]:
    """Find where each value and each pad went, by padding integers in place of the values."""

    def pad(numbers: Any) -> Any:
        return raw.RaggedTensorToTensor(shape, numbers, -1, row_partition_tensors, row_partition_types)

    is_padding = raw.Less(pad(raw.Fill(index_arrays.shape_of(values), 0)), 0)
    return {
        "values": index_arrays.transpose_move(grad, values, pad),
        "default_value": formulas.unbroadcast(raw.SelectV2(is_padding, grad, 0), default_value),
    }
