"""The gradients of putting ragged arrays in variants, and of taking them out."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np

from opwright.rules import formulas
from opwright_ops import raw


def encode_gradient(grad: Any, rt_nested_splits: Any, rt_dense_values: Any) -> dict[str, Any]:
    # These splits say where each outermost row starts among the values.
    splits = functools.reduce(
        lambda outer, inner: raw.GatherV2(inner, outer, 0), rt_nested_splits or [np.empty(0, np.int64)]
    )
    sizes = raw.Shape(rt_dense_values, np.int32)
    return {"rt_dense_values": raw.RaggedTensorToVariantGradient(grad, splits, sizes, rt_dense_values.dtype)}


def decode_gradient(
    grad: Any, encoded_ragged: Any, output_nested_splits: Any, input_ragged_rank: int, output_ragged_rank: int
) -> dict[str, Any]:
    is_told_by_attrs = encoded_ragged.shape is None and input_ragged_rank >= 0
    rank = output_ragged_rank - input_ragged_rank if is_told_by_attrs else formulas.rank(encoded_ragged)
    splits = output_nested_splits[max(rank - 1, 0) :]
    encoded = raw.RaggedTensorToVariant(splits, grad.output_dense_values, rank > 0)
    return {"encoded_ragged": raw.Reshape(encoded, raw.Shape(encoded_ragged)) if rank > 1 else encoded}
