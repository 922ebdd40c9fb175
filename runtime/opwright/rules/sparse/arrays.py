"""The gradients of ops that rearrange a sparse array. Each finds where the values went by moving their numbers."""

from __future__ import annotations

from typing import Any

from opwright.rules.shared.index_arrays import scatter_back, sizes_along, transpose_move
from opwright_ops import raw


def reorder_gradient(grad: Any, input_indices: Any, input_values: Any, input_shape: Any) -> dict[str, Any]:
    def move(numbers: Any) -> Any:
        return raw.SparseReorder(input_indices, numbers, input_shape).output_values

    return {"input_values": transpose_move(grad.output_values, input_values, move)}


def concatenate_gradient(grad: Any, indices: Any, values: Any, shapes: Any, concat_dim: int) -> dict[str, Any]:
    lengths = sizes_along(values, 0)

    def move(numbers: Any) -> Any:
        return raw.SparseConcat(indices, raw.SplitV(numbers, lengths, 0, len(values)), shapes, concat_dim).output_values

    joined = scatter_back(grad.output_values, raw.Sum(lengths, 0, True), move)
    return {"values": raw.SplitV(joined, lengths, 0, len(values))}


def slice_gradient(grad: Any, indices: Any, values: Any, shape: Any, start: Any, size: Any) -> dict[str, Any]:
    def move(numbers: Any) -> Any:
        return raw.SparseSlice(indices, numbers, shape, start, size).output_values

    return {"values": transpose_move(grad.output_values, values, move)}


def split_gradient(grad: Any, split_dim: Any, indices: Any, values: Any, shape: Any, num_split: int) -> dict[str, Any]:
    def join(parts: Any) -> Any:
        return raw.ConcatV2(parts, 0) if num_split > 1 else parts[0]

    def move(numbers: Any) -> Any:
        return join(raw.SparseSplit(split_dim, indices, numbers, shape, num_split).output_values)

    return {"values": transpose_move(join(grad.output_values), values, move)}
