"""Reversing and rotating the elements along axes."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.core.dtypes import Array
from opwright.core.shapes import flat
from opwright.kernels.shared.axes import normalize_axis
from opwright.kernels.shared.caching import cache_by_shape
from opwright.kernels.shared.indices import check_indices


@cache_by_shape
def make_reversing_index(rank: int, axes: tuple[int, ...]) -> tuple[Any, ...]:
    flipped = {normalize_axis(axis, rank) for axis in axes}
    if len(flipped) < len(axes):
        raise ValueError(f"an axis may be named only once, got {list(axes)}")
    return (*(slice(None, None, -1 if axis in flipped else 1) for axis in range(rank)), ...)


def reverse_sequences(x: Array, lengths: Array, seq_dim: int, batch_dim: int) -> Array:
    if (axes := (batch_dim, seq_dim)) != (0, 1):
        return np.moveaxis(reverse_sequences(np.moveaxis(x, axes, (0, 1)), lengths, 1, 0), (0, 1), axes)
    count, steps = x.shape[:2]
    check_indices(lengths, steps + 1, "seq_lengths")
    if not x.size:
        return x
    positions, lasts = np.arange(steps), lengths[:, None] - 1
    return x[np.arange(count)[:, None], np.where(positions > lasts, positions, lasts - positions)]


@cache_by_shape
def _plan_roll(shape: tuple[int, ...], shifts: Any, axes: Any) -> list[tuple[tuple[slice, ...], tuple[slice, ...]]]:
    """Return the blocks that a roll copies, as pairs of indices: the destination and the source."""
    totals = [0] * len(shape)
    for shift, axis in zip(flat(shifts), flat(axes), strict=True):
        totals[normalize_axis(axis, len(shape))] += shift
    moves: list[tuple[tuple[slice, ...], tuple[slice, ...]]] = [((), ())]
    for size, total in zip(shape, totals, strict=True):
        by = 0 if 0 in shape else total % size
        parts = [(slice(by, None), slice(size - by)), *[(slice(by), slice(size - by, None))] * bool(by)]
        moves = [((*to, into), (*origin, out_of)) for to, origin in moves for into, out_of in parts]
    return moves


def roll(x: Array, shifts: Any, axes: Any) -> Array:
    result = np.empty(x.shape, x.dtype)
    for destination, source in _plan_roll(x.shape, shifts, axes):
        result[destination] = x[source]
    return result


def invert_permutation(x: Array) -> Array:
    check_indices(x, x.size, "x")
    result = np.empty(x.shape, x.dtype)
    result.fill(-1)
    result[x.astype(np.intp)] = np.arange(x.size, dtype=x.dtype)
    if x.size and result.item(missing := result.argmin()) < 0:
        raise ValueError(f"`x` is no permutation: it repeats a number and lacks {missing}")
    return result
