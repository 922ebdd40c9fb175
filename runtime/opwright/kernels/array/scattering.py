"""Writing or combining slices into an array by index."""

from __future__ import annotations

import math

import numpy as np

from opwright.core.dtypes import Array
from opwright.kernels.array.filling import allocate_zeros
from opwright.kernels.shared.caching import cache_by_shape
from opwright.kernels.shared.indices import are_in_bounds, ravel_coordinates

_SMALL_TARGET = 1024
"""Up to this size the positions of elements are cached, which halves the time of a small scatter or segment sum."""


@cache_by_shape
def _number_elements(shape: tuple[int, ...]) -> Array:
    return np.arange(math.prod(shape)).reshape(shape)


def scatter_rows(target: Array, rows: Array, updates: Array, combine: np.ufunc | None = None) -> None:
    """Write `updates[i]` into `target[rows[i]]` in place and in order, or combine it with what is there.

    `target` must be C-contiguous and `rows` in range. `updates` has a slice for each row, or is a scalar.
    """
    if combine is None:
        target[rows] = updates
        return
    # `ufunc.at` has a fast loop only for vectors, so each element of a row is given its own index.
    if 0 < target.size <= _SMALL_TARGET:
        positions = _number_elements(target.shape).take(rows, 0)
    else:
        width = math.prod(target.shape[1:])
        positions = rows.reshape(-1, 1).astype(np.intp) * width + np.arange(width)
    combine.at(target.ravel(), positions.ravel(), updates.ravel())


def scatter_nd(
    target: Array, indices: Array, updates: Array, combine: np.ufunc | None = None, bad_indices_policy: str = ""
) -> Array:
    """Check coordinate vectors, scatter `updates` to them in place as `scatter_rows` does, and return `target`."""
    if bad_indices_policy == "IGNORE":
        good = are_in_bounds(indices, target.shape)
        indices, updates = indices[good], updates[good]
    depth = indices.shape[-1]
    rows = ravel_coordinates(indices, target.shape).ravel()
    each = target.shape[depth:]
    slices = target.reshape((math.prod(target.shape[:depth]), *each))
    scatter_rows(slices, rows, updates.reshape(rows.shape + each), combine)
    return target


def scatter_into_zeros(shape: tuple[int, ...], indices: Array, updates: Array, bad_indices_policy: str) -> Array:
    return scatter_nd(allocate_zeros(shape, updates.dtype), indices, updates, np.add, bad_indices_policy)
