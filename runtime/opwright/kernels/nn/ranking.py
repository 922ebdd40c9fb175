"""The greatest elements of each row, in order. NaN ranks above every number."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.core.dtypes import Array
from opwright.kernels.math.reductions import is_finite
from opwright.kernels.shared.indices import bounds, spreading

_SMALL = 512
"""Up to this many elements, sorting them all takes less time than selecting first."""


def _descending(rows: Array, k: int) -> Any:
    """Where the `k` greatest of each row are, in order, with ties by index. Negating would wrap integers."""
    from_the_end = rows[:, ::-1].argsort(1, "stable")[:, : -k - 1 : -1].copy()
    return np.subtract(np.array(rows.shape[1] - 1), from_the_end, from_the_end)


def _selected(rows: Array, k: int) -> Any:
    """A mask of the `k` greatest in each row, the earliest of any that tie for last place."""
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
    if length > 2 ** (8 * index_type.itemsize - 1):
        raise ValueError(f"indices into a row of {length} elements do not fit in {index_type}")
    if not (x.size and k):
        return np.empty(shape, x.dtype), np.empty(shape, index_type)
    rows = x.reshape(-1, length)
    starts = np.arange(0, x.size, length)[spreading((len(rows), k), 0)]
    if k == 1:
        indices = rows.argmax(1)[:, None]
    elif x.size <= _SMALL or 2 * k > length:
        indices = _descending(rows, k)
    else:
        places = np.flatnonzero(_selected(rows, k)).reshape(-1, k)
        indices = np.take_along_axis(places, _descending(rows.take(places), k), 1) - starts
    return rows.take(indices + starts).reshape(shape), indices.astype(index_type).reshape(shape)


def nth(x: Array, at: int) -> Any:
    rows = x.copy("K")
    rows.partition(at)
    return rows.take(at, -1)


def in_top_k(predictions: Array, targets: Array, k: int) -> Any:
    rows, classes = predictions.shape
    if not classes:
        return np.zeros(rows, bool)
    least, greatest = bounds(targets)
    if least < 0 or greatest >= classes:
        clipped = targets.clip(0, classes - 1)
        return in_top_k(predictions, clipped, k) & (clipped == targets)
    is_better = predictions > predictions[np.arange(rows), targets.astype(np.intp)][spreading((rows, classes), 0)]
    is_among = np.add.reduce(is_better.view(np.uint8), 1, np.min_scalar_type(classes)) < k
    return is_among if is_finite(predictions) else is_among & np.isfinite(predictions).all(1)
