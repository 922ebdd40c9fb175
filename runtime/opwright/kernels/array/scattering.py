"""Writing or combining slices into an array by index."""

from __future__ import annotations

import math

import numpy as np

from opwright.core.dtypes import Array
from opwright.kernels.shared.indices import in_bounds, numbered, row_numbers

_SMALL, _FEW_ROWS = 1024, 128
_QUICKER_BY_ROWS = 256
_WIDE_ROW = 32
_WORTH_A_ROUND = 8192
_ELEMENTS_AT_A_TIME = 2**16


def scatter_rows(target: Array, rows: Array, updates: Array, combine: np.ufunc | None = None) -> None:
    """Write `updates[i]` into `target[rows[i]]` in place, in order, or combine it with what is there.

    `target` is C-contiguous and `rows` are in range. `updates` has a slice per row, or is a scalar.
    """
    if 0 < target.size <= _SMALL and rows.size <= _FEW_ROWS:  # single elements are indexed sooner than slices
        places = numbered(target.shape).take(rows, 0).ravel()
        if combine is None:
            target.put(places, updates)
        else:
            combine.at(target.ravel(), places, updates.ravel())
        return
    if combine is None:
        target[rows] = updates
        return
    width = math.prod(target.shape[1:])
    if rows.size * width <= _QUICKER_BY_ROWS:
        combine.at(target, rows, updates)
        return
    if not updates.ndim:
        updates = np.broadcast_to(updates, (rows.size, width))
    target, rows, updates = target.reshape(-1, width), rows.ravel().astype(np.intp), updates.reshape(-1, width)
    if width >= _WIDE_ROW and rows.size * width >= _WORTH_A_ROUND:
        rows, updates = _combine_in_rounds(target, rows, updates, combine)
    # `ufunc.at` has a fast loop for vectors only.
    flat, columns, step = target.reshape(-1), np.arange(width), max(1, _ELEMENTS_AT_A_TIME // width)
    for start in range(0, rows.size, step):
        places = rows[start : start + step, None] * width + columns if width > 1 else rows[start : start + step]
        combine.at(flat, places.ravel(), updates[start : start + step].ravel())


def _combine_in_rounds(target: Array, rows: Array, updates: Array, combine: np.ufunc) -> tuple[Array, Array]:
    """Apply the first update of every row at once, then the second, for as long as that pays. Returns those left."""
    left, earliest, width = np.arange(len(rows)), np.empty(len(target), np.intp), target.shape[1]
    step = max(1, _ELEMENTS_AT_A_TIME // width)
    while True:
        earliest[rows] = len(updates)
        np.minimum.at(earliest, rows, left)
        is_due = earliest.take(rows) == left
        due_rows, due = rows[is_due], left[is_due]
        if len(due) * width < _WORTH_A_ROUND + 4 * len(left):
            return rows, updates if len(left) == len(updates) else updates.take(left, 0)
        for start in range(0, len(due), step):
            chosen = due_rows[start : start + step]
            values = target.take(chosen, 0)
            target[chosen] = combine(values, updates.take(due[start : start + step], 0), out=values)
        rows, left = rows[~is_due], left[~is_due]


def scatter_nd(
    target: Array, indices: Array, updates: Array, combine: np.ufunc | None = None, bad_indices_policy: str = ""
) -> Array:
    """`scatter_rows` for coordinate vectors, which it checks. Returns `target`."""
    if bad_indices_policy == "IGNORE":
        good = in_bounds(indices, target.shape)
        indices, updates = indices[good], updates[good]
    depth = indices.shape[-1]
    rows = row_numbers(indices, target.shape).ravel()
    if depth == 1 == indices.ndim - 1:
        scatter_rows(target, rows, updates, combine)
        return target
    each = target.shape[depth:]
    slices = target.reshape((math.prod(target.shape[:depth]), *each))
    scatter_rows(slices, rows, updates.reshape(rows.shape + each), combine)
    return target
