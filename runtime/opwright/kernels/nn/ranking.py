"""The greatest elements of each row, in order. NaN ranks above every number."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.core.dtypes import Array
from opwright.kernels.shared.axes import max_indexable_length


def _argsort_descending(rows: Array, k: int) -> Any:
    """Return the indices of the `k` greatest of each row, in order, with ties in the order of their indices.

    The rows are reversed, not negated, because negation would wrap integers around.
    """
    from_the_end = rows[:, ::-1].argsort(1, "stable")[:, : -k - 1 : -1]
    return rows.shape[1] - 1 - from_the_end


def _mark_greatest(rows: Array, k: int) -> Any:
    """Mark the `k` greatest in each row. Of any that tie for last place, the earliest are marked."""
    least = np.partition(rows, -k)[:, -k, None]
    selected = ~(rows < least)
    if np.count_nonzero(selected) == len(rows) * k:
        return selected
    is_nan = np.isnan(rows)
    tied = (rows == least) | (is_nan & np.isnan(least))
    above = (rows > least) | (is_nan & ~tied)
    return above | (tied & (tied.cumsum(1) <= k - above.sum(1, keepdims=True)))


def top_k(x: Array, k: int, index_type: Any) -> tuple[Array, Array]:
    length, shape = x.shape[-1], (*x.shape[:-1], k)
    if length > max_indexable_length(index_type):
        raise ValueError(f"indices into a row of {length} elements do not fit in {index_type}")
    if not (x.size and k):
        return np.empty(shape, x.dtype), np.empty(shape, index_type)
    rows = x.reshape(-1, length)
    starts = np.arange(0, x.size, length)[:, None]
    # Selecting before sorting takes linear time in the length of a row, which is a gain only if most of it is left out.
    if 2 * k > length:
        indices = _argsort_descending(rows, k)
    else:
        places = np.flatnonzero(_mark_greatest(rows, k)).reshape(-1, k)
        indices = np.take_along_axis(places, _argsort_descending(rows.take(places), k), 1) - starts
    return rows.take(indices + starts).reshape(shape), indices.astype(index_type).reshape(shape)


def in_top_k(predictions: Array, targets: Array, k: int) -> Any:
    rows, classes = predictions.shape
    if not classes:
        return np.zeros(rows, bool)
    labels = targets.astype(np.intp) % classes  # A target that is out of range then differs from its label.
    is_better = predictions > predictions[np.arange(rows), labels][:, None]
    return (np.add.reduce(is_better, 1) < k) & (labels == targets) & np.logical_and.reduce(np.isfinite(predictions), 1)
