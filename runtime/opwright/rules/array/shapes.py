"""Rules of the ops that reshape, repeat and reorder."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.core import shapes
from opwright.core.tracers import Tracer
from opwright.kernels.array.shapes import reshaped, squeezed
from opwright.rules import formulas
from opwright.rules.shared import batching, index_arrays
from opwright_ops import raw


def inverse_permutation(perm: Any) -> Any:
    perm = index_arrays.of(perm)
    if isinstance(perm, Tracer):
        return raw.InvertPermutation(raw.FloorMod(perm, raw.Size(perm, np.int64)))
    axes = [axis % perm.size for axis in perm.tolist()]
    return sorted(range(perm.size), key=axes.__getitem__)


def tile_gradient(grad: Any, input: Any, multiples: Any) -> Any:
    copies_apart = raw.Reshape(raw.Pack([index_arrays.of(multiples), index_arrays.shape_of(input)], 1), [-1])
    rank = formulas.rank(input)
    axes = list(range(0, 2 * rank, 2)) if isinstance(rank, int) else raw.Range(0, 2 * rank, 2)
    return raw.Sum(raw.Reshape(grad, copies_apart), axes)


def batched_reshape(tensor: Any, shape: Any) -> Any:
    size, *example = formulas.shape(tensor)
    wanted: Any = raw.Reshape(index_arrays.of(shape), [-1])
    if not isinstance(wanted, Tracer) and shapes.is_known(tensor.shape[1:]):  # an empty batch would leave a -1 open
        wanted = reshaped(example, wanted.tolist())
    return raw.Reshape(tensor, index_arrays.prefixed(size, wanted))


def batched_squeeze(input: Any, axes: tuple[int, ...]) -> Any:
    if axes:
        return raw.Squeeze(input, formulas.shifted(axes))
    size, *example = formulas.shape(input)
    return raw.Reshape(input, index_arrays.of([size, *squeezed(example, ())]))


def batched_broadcast(batch: Any, shape: Any) -> Any:
    wanted = raw.Reshape(index_arrays.of(shape), [-1])
    return raw.BroadcastTo(
        batching.aligned(batch, wanted.shape[0] + 1), index_arrays.prefixed(formulas.shape(batch)[0], wanted)
    )


def batched_one_hot(indices: Any, depth: Any, on_value: Any, off_value: Any, axis: int) -> Any:
    rank = len(indices.shape) + 1
    is_hot = raw.OneHot(indices, depth, True, False, formulas.shifted(axis))
    return raw.SelectV2(is_hot, batching.aligned(on_value, rank), batching.aligned(off_value, rank))


def batched_reverse_sequence(input: Any, seq_lengths: Any, seq_dim: int, batch_dim: int) -> Any:
    order = [0, batch_dim + 1, seq_dim + 1]
    order += [axis for axis in range(len(input.shape)) if axis not in order]
    batches, rank = raw.Transpose(input, order), len(order) - 1
    result = raw.ReverseSequence(batching.joined(batches, rank), raw.Reshape(seq_lengths, [-1]), 1)
    return raw.Transpose(batching.split(result, batches, rank), inverse_permutation(order))
