"""The gradients of padding a ragged array and of gathering its rows."""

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


def gather_gradient(
    grad: Any, params_nested_splits: Any, params_dense_values: Any, indices: Any, output_nested_splits: Any
) -> dict[str, Any]:
    """Find which items were taken, by gathering their numbers."""
    count = raw.GatherV2(index_arrays.shape_of(params_dense_values), 0, 0)
    numbers = index_arrays.number_elements([count])
    taken = raw.RaggedGather(params_nested_splits, numbers, indices, len(output_nested_splits)).output_dense_values
    return {"params_dense_values": raw.UnsortedSegmentSum(grad.output_dense_values, taken, count)}
