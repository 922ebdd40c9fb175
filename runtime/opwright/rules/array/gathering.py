"""Gradients and batching rules of the ops that gather."""

from __future__ import annotations

from typing import Any

from opwright.core import shapes
from opwright.kernels.array.gathering import normalize_gather_axes
from opwright.rules import formulas
from opwright.rules.array.shapes import invert_permutation
from opwright.rules.shared import index_arrays
from opwright.rules.shared.index_arrays import prepend_batch_coordinates
from opwright.rules.sparse_cotangents import is_small_part, place_picks
from opwright_ops import raw


def gather_nd_gradient(grad: Any, sizes: Any, indices: Any, bad_indices_policy: Any = "") -> Any:
    """Scatter `grad` into an array of shape `sizes`.

    The rule takes only the shape of the gathered array, so that the tape need not keep the array itself.
    """
    if is_small_part(grad, sizes) and shapes.is_known(indices.shape) and bad_indices_policy != "IGNORE":
        return place_picks(grad, sizes, indices)
    if indices.shape is None:  # It may be a single vector, which TensorFlow would refuse in a saved graph.
        indices, grad = raw.ExpandDims(indices, 0), raw.ExpandDims(grad, 0)
    return raw.ScatterNd(index_arrays.as_int64(indices), grad, index_arrays.as_int64(sizes), bad_indices_policy)


def gather_gradient(grad: Any, sizes: Any, indices: Any, axis: Any, batch_dims: int) -> Any:
    known = shapes.flat(formulas.value(axis))[0] if formulas.is_constant(axis) else None
    vectors = raw.ExpandDims(indices, -1)
    if known == batch_dims == 0:
        return gather_nd_gradient(grad, sizes, vectors)
    if known is None or not isinstance(sizes, tuple) or indices.shape is None:
        return index_arrays.scatter_back(grad, sizes, lambda numbers: raw.GatherV2(numbers, indices, axis, batch_dims))
    axis, batch = normalize_gather_axes(len(sizes), len(indices.shape), known, batch_dims)
    if axis == batch:
        return gather_nd_gradient(grad, sizes, prepend_batch_coordinates(vectors, batch))
    if not batch and is_small_part(grad, sizes) and shapes.is_known(indices.shape):
        return place_picks(grad, sizes, vectors, axis)

    def order(count: int) -> list[int]:
        """Return the permutation that moves `count` axes from `axis` to just after the batch axes."""
        rank = len(sizes) - 1 + count
        return [*range(batch), *range(axis, axis + count), *range(batch, axis), *range(axis + count, rank)]

    updates = raw.Transpose(grad, order(len(indices.shape) - batch))
    total = raw.ScatterNd(
        prepend_batch_coordinates(vectors, batch), updates, index_arrays.as_int64([sizes[at] for at in order(1)])
    )
    return raw.Transpose(total, invert_permutation(order(1)))


def _repeat_for_examples(batch: Any, other: Any) -> Any:
    """Repeat `batch` for each example of `other`, if it is a batch of one."""
    if batch.shape[0] != 1:
        return batch
    return raw.BroadcastTo(batch, index_arrays.as_int64([formulas.shape(other)[0], *formulas.shape(batch)[1:]]))


def batched_gather(params: Any, indices: Any, axis: int, batch_dims: int) -> Any:
    """Gather for each example. A shared table is not repeated, or its gradient would hold a copy for each example."""
    axis, batch = normalize_gather_axes(len(params.shape) - 1, len(indices.shape) - 1, axis, batch_dims)
    if not batch and indices.shape[0] == 1:
        return raw.GatherV2(params, raw.Squeeze(indices, [0]), axis + 1)
    if not batch and params.shape[0] == 1:
        picked = raw.GatherV2(raw.Squeeze(params, [0]), indices, axis)
        return raw.Transpose(picked, [axis, *range(axis), *range(axis + 1, len(picked.shape))]) if axis else picked
    return raw.GatherV2(
        _repeat_for_examples(params, indices), _repeat_for_examples(indices, params), axis + 1, batch + 1
    )


def batched_gather_nd(params: Any, indices: Any, bad_indices_policy: Any) -> Any:
    if params.shape[0] == 1:
        return raw.GatherNd(raw.Squeeze(params, [0]), indices, bad_indices_policy)
    return raw.GatherNd(params, prepend_batch_coordinates(_repeat_for_examples(indices, params)), bad_indices_policy)
