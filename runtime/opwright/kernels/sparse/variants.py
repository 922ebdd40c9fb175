"""Ragged arrays as variants, in which form they pass through tensor lists, and so through `tf.map_fn`."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from opwright.core.dtypes import VARIANT, Array, DType, name_of
from opwright.core.ownership import freeze_array
from opwright.core.tracers import Handle
from opwright.kernels.array.filling import allocate_zeros, zeros_like
from opwright.kernels.shared.variants import pack_variants, unpack_variants
from opwright.kernels.sparse.ragged import check_nested_splits, check_splits, list_even_splits, splits_from_lengths


class RaggedVariant(Handle):
    """A ragged array behind a handle. One with no splits is a dense array."""

    __slots__ = ("nested_splits", "values")
    dtype = VARIANT

    def __init__(self, nested_splits: Sequence[Array], values: Array) -> None:
        self.nested_splits, self.values = nested_splits, values

    @property
    def contents(self) -> None:
        """Shape rules are told nothing, since they would take this for a list of arrays."""

    def __repr__(self) -> str:
        return f"<ragged array of {name_of(self.values.dtype)} with {len(self.nested_splits)} ragged axes>"

    def zeros_like(self) -> RaggedVariant:
        return RaggedVariant(self.nested_splits, zeros_like(self.values))

    def __add__(self, other: Handle) -> RaggedVariant:
        # The cotangent of a list's unset item is a handle of another kind, and stands for zero.
        return (
            RaggedVariant(self.nested_splits, self.values + other.values) if isinstance(other, RaggedVariant) else self
        )


def encode(nested_splits: Sequence[Array], values: Array, is_batched: bool) -> Any:
    nested_splits, values = list(map(freeze_array, nested_splits)), freeze_array(values)
    if nested_splits:
        check_nested_splits(nested_splits, values)
    if not is_batched:
        return RaggedVariant(nested_splits, values)
    if not nested_splits:
        return pack_variants([RaggedVariant((), values[row, ...]) for row in range(len(values))])
    bounds, levels = nested_splits[0], []
    for splits in nested_splits[1:]:
        levels.append([splits[start : stop + 1] - splits[start] for start, stop in itertools.pairwise(bounds.tolist())])
        bounds = splits.take(bounds)
    rows = [values[start:stop] for start, stop in itertools.pairwise(bounds.tolist())]
    return pack_variants(list(map(RaggedVariant, zip(*levels, strict=True) if levels else itertools.repeat(()), rows)))


def decode(encoded: Any, input_rank: int, output_rank: int, dtype: DType) -> tuple[list[Array], Array]:
    """Return the splits and the values. The ranks are the numbers of ragged axes of an element and of the result."""
    inner_rank = max(output_rank - encoded.ndim, 0) if input_rank == -1 else input_rank
    is_dense = output_rank == 0 and input_rank <= 0 and encoded.ndim == 1
    if inner_rank + encoded.ndim != output_rank and not is_dense:
        raise ValueError(
            f"`output_ragged_rank` must be {inner_rank + encoded.ndim} for variants of shape {encoded.shape}"
        )
    parts = unpack_variants(encoded)
    kinds = {(p.values.dtype, len(p.nested_splits)) if type(p) is RaggedVariant else None for p in parts}
    if kinds - {(dtype, inner_rank)}:
        raise TypeError(f"each variant must hold a ragged array of {name_of(dtype)} with {inner_rank} ragged axes")
    if not encoded.ndim:
        return [splits.copy() for splits in parts[0].nested_splits], parts[0].values.copy()
    arrays = [part.values for part in parts] or [np.empty(0, dtype)]
    if is_dense:
        return [], np.stack(arrays) if parts else arrays[0]
    heights = [len(part.nested_splits[0]) - 1 for part in parts] if inner_rank else list(map(len, arrays[: len(parts)]))
    found = [*list_even_splits(encoded.shape), splits_from_lengths(np.array(heights, np.int64))]
    for level in range(inner_rank):
        lengths = [np.diff(part.nested_splits[level]) for part in parts]
        found.append(splits_from_lengths(np.concatenate(lengths or [np.empty(0, np.int64)])))
    # An empty row may have been made without knowing the shape of an item.
    return found, np.concatenate(list(filter(len, arrays)) or arrays[:1])


def join_cotangents(encoded: Any, splits: Array, shape: tuple[int, ...], dtype: DType) -> Array:
    """Return the values of the variants one after another, with zeros for any variant that holds no ragged array."""
    joined, parts = allocate_zeros(shape, dtype), unpack_variants(encoded)
    if encoded.ndim and splits.size:
        check_splits(splits, len(joined))
        bounds = (splits * math.prod(shape[1:])).tolist()
    else:
        bounds = [joined.size // len(parts) * number for number in range(len(parts) + 1)] if parts else [0]
    for part, (start, stop) in zip(parts, itertools.pairwise(bounds), strict=True):
        if isinstance(part, RaggedVariant):
            joined.reshape(-1)[start:stop] = part.values.reshape(stop - start)
    return joined
