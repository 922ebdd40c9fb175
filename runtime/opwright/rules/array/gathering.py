"""Rules of the ops that gather and scatter, each of which is the transpose of the other."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.core import shapes
from opwright.kernels.array.gathering import gather_axes
from opwright.rules import formulas
from opwright.rules.array.shapes import inverse_permutation
from opwright.rules.shared import index_arrays
from opwright.rules.sparse_cotangents import is_small_part, place_picks
from opwright_ops import raw


def within_examples(indices: Any, batch_dims: int = 1) -> Any:
    """Coordinate vectors, each led by its own position along the first `batch_dims` axes."""
    indices = index_arrays.of(indices)
    if not batch_dims:
        return indices
    *sizes, _ = formulas.shape(indices)
    positions = index_arrays.coordinates(sizes[:batch_dims])
    for _ in sizes[batch_dims:]:
        positions = raw.ExpandDims(positions, -2)
    return raw.ConcatV2([raw.BroadcastTo(positions, index_arrays.of([*sizes, batch_dims])), indices], -1)


def gather_nd_gradient(grad: Any, sizes: Any, indices: Any, bad_indices_policy: Any = "") -> Any:
    """The cotangent of an array of shape `sizes`. A rule that took the array would make each read check its copy."""
    if is_small_part(grad, sizes) and shapes.is_known(indices.shape) and bad_indices_policy != "IGNORE":
        return place_picks(grad, sizes, indices)
    if indices.shape is None:  # it may be a lone vector, which TensorFlow would refuse in a saved graph
        indices, grad = raw.ExpandDims(indices, 0), raw.ExpandDims(grad, 0)
    return raw.ScatterNd(index_arrays.of(indices), grad, index_arrays.of(sizes), bad_indices_policy)


def gather_gradient(grad: Any, sizes: Any, indices: Any, axis: Any, batch_dims: int) -> Any:
    known = shapes.flat(formulas.value(axis))[0] if formulas.is_constant(axis) else None
    vectors = raw.ExpandDims(indices, -1)
    if known == batch_dims == 0:
        return gather_nd_gradient(grad, sizes, vectors)
    if known is None or not isinstance(sizes, tuple) or indices.shape is None:
        return index_arrays.scatter_back(grad, sizes, lambda numbers: raw.GatherV2(numbers, indices, axis, batch_dims))
    axis, batch = gather_axes(len(sizes), len(indices.shape), known, batch_dims)
    if axis == batch:
        return gather_nd_gradient(grad, sizes, within_examples(vectors, batch))
    if not batch and is_small_part(grad, sizes) and shapes.is_known(indices.shape):
        return place_picks(grad, sizes, vectors, axis)

    def order(count: int) -> list[int]:
        """Brings `count` axes forward from `axis`, to follow the batch axes."""
        rank = len(sizes) - 1 + count
        return [*range(batch), *range(axis, axis + count), *range(batch, axis), *range(axis + count, rank)]

    updates = raw.Transpose(grad, order(len(indices.shape) - batch))
    total = raw.ScatterNd(within_examples(vectors, batch), updates, index_arrays.of([sizes[at] for at in order(1)]))
    return raw.Transpose(total, inverse_permutation(order(1)))


def _for_each_example(batch: Any, other: Any) -> Any:
    """`batch`, repeated for the examples of `other` if it is a batch of one."""
    if batch.shape[0] != 1:
        return batch
    return raw.BroadcastTo(batch, index_arrays.of([formulas.shape(other)[0], *formulas.shape(batch)[1:]]))


def batched_gather(params: Any, indices: Any, axis: int, batch_dims: int) -> Any:
    """A table that the examples share is not repeated, or its gradient would hold a copy for each of them."""
    axis, batch = gather_axes(len(params.shape) - 1, len(indices.shape) - 1, axis, batch_dims)
    if not batch and indices.shape[0] == 1:
        return raw.GatherV2(params, raw.Squeeze(indices, [0]), axis + 1)
    if not batch and params.shape[0] == 1:
        picked = raw.GatherV2(raw.Squeeze(params, [0]), indices, axis)
        return raw.Transpose(picked, [axis, *range(axis), *range(axis + 1, len(picked.shape))]) if axis else picked
    return raw.GatherV2(_for_each_example(params, indices), _for_each_example(indices, params), axis + 1, batch + 1)


def batched_gather_nd(params: Any, indices: Any, bad_indices_policy: Any) -> Any:
    if params.shape[0] == 1:
        return raw.GatherNd(raw.Squeeze(params, [0]), indices, bad_indices_policy)
    return raw.GatherNd(params, within_examples(_for_each_example(indices, params)), bad_indices_policy)


def _zeroed_unless(marks: Any, slices: Any) -> Any:
    """`marks` has the leading axes of `slices`."""
    added = index_arrays.of([formulas.rank(slices) - formulas.rank(marks)])
    sizes = raw.ConcatV2([index_arrays.shape_of(marks), raw.Fill(added, np.int64(1))], 0)
    return raw.SelectV2(raw.Reshape(marks, sizes), slices, 0)


def overwriting_gradient(grad: Any, indices: Any, bad_indices_policy: Any) -> Any:
    """An update that a later one overwrites has no effect, which scattering each update's number brings to light."""
    indices = index_arrays.of(indices)
    counts, depth = raw.SplitV(index_arrays.shape_of(indices), [-1, 1], 0, 2)
    turns = index_arrays.numbered(counts)
    indexed = raw.Slice(index_arrays.shape_of(grad), index_arrays.of([0]), depth)
    # The extra axis is there because a scalar cannot be scattered into, which a depth of zero would ask for.
    places = raw.Fill(raw.ConcatV2([indexed, index_arrays.of([1])], 0), np.int64(0))
    latest = raw.TensorScatterUpdate(places, indices, raw.ExpandDims(turns, -1), bad_indices_policy)
    is_last = raw.Equal(raw.Squeeze(raw.GatherNd(latest, indices, bad_indices_policy), [-1]), turns)
    return _zeroed_unless(is_last, raw.GatherNd(grad, indices, bad_indices_policy))


def stitch_gradient(grad: Any, indices: list[Any]) -> list[Any]:
    turns, start = [], index_arrays.of(0)
    for item in indices:
        turns.append(raw.AddV2(index_arrays.numbered(formulas.shape(item)), start))
        start = raw.AddV2(start, formulas.size(item))
    latest = raw.DynamicStitch(indices, turns)
    return [
        _zeroed_unless(raw.Equal(raw.Gather(latest, item), turn), raw.Gather(grad, item))
        for item, turn in zip(indices, turns, strict=True)
    ]


def partition_gradient(grad: list[Any], data: Any, partitions: Any) -> Any:
    origins = index_arrays.narrowed(index_arrays.numbered(formulas.shape(partitions)))
    merged = raw.DynamicStitch(raw.DynamicPartition(origins, partitions, len(grad)), grad)
    return raw.Reshape(merged, index_arrays.shape_of(data))


def extremum_gradient(
    grad: Any, tensor: Any, indices: Any, updates: Any, output: Any, bad_indices_policy: Any
) -> dict[str, Any]:
    """Values that tie for an element of the result share its cotangent equally."""
    indices = index_arrays.of(indices)
    kept = raw.Equal(tensor, output)
    taken = raw.Equal(updates, raw.GatherNd(output, indices, bad_indices_policy))
    ties = raw.TensorScatterAdd(raw.Cast(kept, grad.dtype), indices, raw.Cast(taken, grad.dtype), bad_indices_policy)
    share = raw.DivNoNan(grad, ties)
    return {
        "tensor": raw.SelectV2(kept, share, 0),
        "updates": raw.SelectV2(taken, raw.GatherNd(share, indices, bad_indices_policy), 0),
    }


def unique_gradient(grad: Any, x: Any, groups: Any, axis: Any) -> Any:
    """Each distinct slice was taken from where it first appears. An empty `axis` is that of a vector."""
    axis = raw.Sum(index_arrays.of(axis), 0)
    count = raw.Reshape(index_arrays.sizes_along([grad], axis), [])
    firsts = raw.UnsortedSegmentMin(index_arrays.numbered(formulas.shape(groups)), groups, count)
    return gather_gradient(grad, formulas.shape(x), firsts, axis, 0)
