"""What batching rules have in common. A batch is an array whose first axis runs over `vmap`'s examples."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from opwright.kernels.array.filling import zeros
from opwright.rules import formulas
from opwright.rules.shared import index_arrays
from opwright.rules.shared.index_arrays import sizes_of
from opwright_ops import raw


def aligned(batch: Any, rank: int) -> Any:
    """`batch` with axes of size one after the batch axis until it has this rank, so that examples broadcast."""
    for _ in range(rank - len(batch.shape)):
        batch = raw.ExpandDims(batch, 1)
    return batch


def joined(batches: Any, rank: int = 4) -> Any:
    """For an op with a batch axis of its own: one array of this rank, from one for each example."""
    size, batch, *item = sizes_of(batches, rank + 1)
    return raw.Reshape(batches, [size * batch, *item])


def split(result: Any, like: Any, rank: int = 4) -> Any:
    """The inverse of `joined(like, rank)`, for a result of the same rank."""
    return raw.Reshape(result, [*sizes_of(like, rank + 1)[:2], *sizes_of(result, rank)[1:]])


def resized(sizes: Any, images: Any, rank: int = 4) -> Any:
    """The shape `sizes` with the batch size of `images`. Spatial sizes that are given alone stay as they are."""
    if sizes.shape == (rank - 2,):
        return sizes
    return raw.Pack([raw.Unpack(raw.Shape(images, sizes.dtype), rank)[0], *raw.Unpack(sizes, rank)[1:]])


def with_filler(place: Callable[[Any, Any], Any], batch: Any, fillers: Any) -> Any:
    """`place(array, filler)` for a batch in which each example has a scalar filler of its own."""
    is_placed = place(raw.Fill(index_arrays.of([1, *formulas.shape(batch)[1:]]), True), False)
    placed = place(batch, zeros((), batch.dtype))
    return raw.SelectV2(is_placed, placed, aligned(fillers, len(placed.shape)))
