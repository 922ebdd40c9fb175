"""The batching rule of `ReverseSequence`."""

from __future__ import annotations

from typing import Any

from opwright.rules.array.shapes import invert_permutation
from opwright.rules.shared import batching
from opwright_ops import raw


def batched_reverse_sequence(input: Any, seq_lengths: Any, seq_dim: int, batch_dim: int) -> Any:
    order = [0, batch_dim + 1, seq_dim + 1]
    order += [axis for axis in range(len(input.shape)) if axis not in order]
    batches, rank = raw.Transpose(input, order), len(order) - 1
    result = raw.ReverseSequence(batching.merge_batch_axes(batches, rank), raw.Reshape(seq_lengths, [-1]), 1)
    return raw.Transpose(batching.split_batch_axes(result, batches, rank), invert_permutation(order))
