"""What batching rules have in common. A batch is an array whose first axis runs over `vmap`'s examples."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from opwright.kernels.array.filling import zeros
from opwright.rules import formulas
from opwright.rules.shared import index_arrays
from opwright.rules.shared.index_arrays import sizes_of
from opwright_ops import raw


def align_rank(batch: Any, rank: int) -> Any:
    """Insert axes of size one after the batch axis, up to this rank, so that the examples broadcast."""
    for _ in range(rank - len(batch.shape)):
        batch = raw.ExpandDims(batch, 1)
    return batch


def merge_batch_axes(batches: Any, rank: int = 4) -> Any:
    """Merge `vmap`'s axis into the op's own batch axis, which follows it, giving an array of this rank."""
    size, batch, *item = sizes_of(batches, rank + 1)
    return raw.Reshape(batches, [size * batch, *item])


def split_batch_axes(result: Any, like: Any, rank: int = 4) -> Any:
    """Undo `merge_batch_axes(like, rank)` on a result of the same rank."""
    return raw.Reshape(result, [*sizes_of(like, rank + 1)[:2], *sizes_of(result, rank)[1:]])


def replace_batch_size(sizes: Any, images: Any, rank: int = 4) -> Any:
    """Give the shape `sizes` the batch size of `images`. If it holds only spatial sizes, it is returned unchanged."""
    if sizes.shape == (rank - 2,):
        return sizes
    return raw.Pack([raw.Unpack(raw.Shape(images, sizes.dtype), rank)[0], *raw.Unpack(sizes, rank)[1:]])


def place_with_fillers(place: Callable[[Any, Any], Any], batch: Any, fillers: Any) -> Any:
    """Call `place(array, filler)` for a batch in which each example has its own scalar filler."""
    is_placed = place(raw.Fill(index_arrays.as_int64([1, *formulas.shape(batch)[1:]]), True), False)
    placed = place(batch, zeros((), batch.dtype))
    return raw.SelectV2(is_placed, placed, align_rank(fillers, len(placed.shape)))


def broadcast_examples(batch: Any, shape: Any) -> Any:
    """Broadcast each example to `shape`."""
    wanted = raw.Reshape(index_arrays.as_int64(shape), [-1])
    return raw.BroadcastTo(
        align_rank(batch, wanted.shape[0] + 1), index_arrays.prepend(formulas.shape(batch)[0], wanted)
    )
