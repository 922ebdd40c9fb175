"""Finding distinct values, missing values, and positions in sorted order."""

from __future__ import annotations

import itertools
import math
from typing import Any, Literal

import numpy as np

from opwright.core.dtypes import Array
from opwright.kernels.shared.axes import normalize_axis
from opwright.kernels.shared.indices import check_indices, unravel_positions


def _can_sort(x: Array) -> bool:
    """Whether to use NumPy's set functions. They are slow to start, but then 3 to 10 times as fast as a dict."""
    return x.size > 256 and x.dtype.isbuiltin == 1 and x.dtype.kind in "iuf"


def unique(x: Array, axis: int = 0) -> tuple[Array, Array]:
    """Return the distinct slices in order of first appearance, and for each slice of `x` its index among them.

    No NaN equals another.
    """
    axis = normalize_axis(axis, x.ndim)
    length = x.shape[axis]
    rows = x.swapaxes(0, axis).reshape(length, x.size // (length or 1))
    if x.ndim == 1 and _can_sort(x):
        firsts, groups = np.unique(x, return_index=True, return_inverse=True, equal_nan=False)[1:]
        order = firsts.argsort()
        return x[firsts[order]], order.argsort()[groups]
    keys = x.tolist() if x.ndim == 1 else map(tuple, rows.tolist())
    first_seen: dict[Any, int] = {}
    first_of_each = np.fromiter(map(first_seen.setdefault, keys, itertools.count()), np.intp, length)
    firsts = np.fromiter(first_seen.values(), np.intp, len(first_seen))
    return x.take(firsts, axis), firsts.searchsorted(first_of_each)


def unique_with_counts(x: Array, axis: int = 0) -> tuple[Array, Array, Array]:
    distinct, groups = unique(x, axis)
    return distinct, groups, np.bincount(groups)


def find_missing(x: Array, y: Array) -> tuple[Array, Array]:
    """Return the elements of `x` that are not in `y`, and their positions."""
    if _can_sort(x):
        (positions,) = np.isin(x, y, invert=True).nonzero()
    else:
        present = set(y.tolist())
        positions = np.array([position for position, item in enumerate(x.tolist()) if item not in present], np.intp)
    return x[positions], positions


def find_insertion_points(rows: Array, values: Array, side: Literal["left", "right"]) -> Array:
    result = np.zeros(values.shape, np.intp)
    for index in range(len(rows) if values.size else 0):
        result[index] = rows[index].searchsorted(values[index], side)
    if values.dtype.kind == "f":  # NumPy sorts NaN last, but here nothing is less than NaN, nor greater.
        result[np.isnan(values)] = 0 if side == "left" else rows.shape[1]
    return result


def unravel_index(indices: Array, dims: list[int]) -> Array:
    check_indices(indices, math.prod(dims))
    return unravel_positions(indices, dims)
