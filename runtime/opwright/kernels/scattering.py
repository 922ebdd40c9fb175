"""Writing or combining slices into an array by index."""

from __future__ import annotations

import math

import numpy as np

from opwright.core.dtypes import Array
from opwright.kernels.indices import in_bounds, row_numbers

_QUICKER_BY_ROWS = 256
_ELEMENTS_AT_A_TIME = 2**16


def scatter_rows(target: Array, rows: Array, updates: Array, combine: np.ufunc | None = None) -> None:
    """Write `updates[i]` into `target[rows[i]]` in place, in order, or combine it with what is there.

    `target` is C-contiguous and `rows` are in range. `updates` has a slice per row, or is a scalar.
    """
    if combine is None:
        target[rows] = updates
    elif rows.size * (width := math.prod(target.shape[1:])) <= _QUICKER_BY_ROWS:
        combine.at(target, rows, updates)
    else:  # `ufunc.at` has a fast loop for vectors only
        updates = np.broadcast_to(updates, rows.shape + target.shape[1:]).reshape(-1, width)
        flat, rows, columns = target.reshape(-1), rows.ravel().astype(np.intp, copy=False), np.arange(width)
        step = max(1, _ELEMENTS_AT_A_TIME // width)
        for start in range(0, rows.size, step):
            places = rows[start : start + step, None] * width + columns
            combine.at(flat, places.ravel(), updates[start : start + step].ravel())


def scatter_nd(
    target: Array, indices: Array, updates: Array, combine: np.ufunc | None = None, bad_indices_policy: str = ""
) -> Array:
    """`scatter_rows` for coordinate vectors, which it checks. Returns `target`."""
    if bad_indices_policy == "IGNORE":
        good = in_bounds(indices, target.shape)
        indices, updates = indices[good], updates[good]
    depth = indices.shape[-1]
    rows = row_numbers(indices, target.shape).ravel()
    each = target.shape[depth:]
    slices = target.reshape((math.prod(target.shape[:depth]), *each))
    scatter_rows(slices, rows, updates.reshape(rows.shape + each), combine)
    return target
