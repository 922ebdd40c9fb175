"""Finding values: repeats, absentees, and places in sorted order."""

from __future__ import annotations

import itertools
from typing import Any, Literal

import numpy as np

from opwright.core.dtypes import STRING, Array
from opwright.kernels.shared import direct
from opwright.kernels.shared.axes import from_front
from opwright.kernels.shared.masks import has_nan

_QUICKER_IN_PYTHON = 128
_WORTH_A_CALL_PER_ROW = 64


def _groups_by_hashing(rows: Array) -> tuple[Any, Array]:
    numbers: dict[Any, int] = {}
    keys = rows.tolist() if rows.ndim == 1 else map(tuple, rows.tolist())
    groups = np.fromiter(map(numbers.setdefault, keys, itertools.count()), np.intp, len(rows))
    firsts = np.fromiter(numbers.values(), np.intp, len(numbers))
    return firsts, firsts.searchsorted(groups)


def _groups_by_sorting(rows: Array) -> tuple[Any, Array]:
    order = rows.argsort() if rows.ndim == 1 else np.lexsort(rows.T)
    ordered, starts = rows[order], np.ones(len(rows), bool)
    differs = ordered[1:] != ordered[:-1]
    starts[1:] = differs if rows.ndim == 1 else differs.any(1)
    firsts = np.minimum.reduceat(order, starts.nonzero()[0])
    is_first, groups = np.zeros(len(rows), bool), np.empty(len(rows), np.intp)
    is_first[firsts] = True
    groups[order] = (is_first.cumsum() - 1)[firsts][starts.cumsum() - 1]
    return is_first.nonzero()[0], groups


def unique(x: Array, axis: int = 0) -> tuple[Array, Array]:
    """The distinct slices in order of first appearance, and which of them each slice is. No NaN equals another."""
    axis = from_front(axis, x.ndim)
    rows = x if x.ndim == 1 else x.swapaxes(0, axis).reshape(x.shape[axis], x.size // (x.shape[axis] or 1))
    is_few = x.size <= _QUICKER_IN_PYTHON or x.dtype == STRING
    firsts, groups = (_groups_by_hashing if is_few else _groups_by_sorting)(rows)
    return x.take(firsts, axis), groups


def unique_with_counts(x: Array, axis: int = 0) -> tuple[Array, Array, Array]:
    distinct, groups = unique(x, axis)
    return distinct, groups, direct.bincount(groups)


def absent(x: Array, y: Array) -> tuple[Array, Array]:
    if x.size + y.size <= _QUICKER_IN_PYTHON or x.dtype == STRING:
        present = set(y.tolist())
        places = np.array([place for place, item in enumerate(x.tolist()) if item not in present], np.intp)
    else:
        (places,) = np.isin(x, y, invert=True).nonzero()
    return x[places], places


def insertion_points(rows: Array, values: Array, side: Literal["left", "right"]) -> Array:
    result = np.zeros(values.shape, np.intp)
    if len(rows) <= 16 or values.shape[1] >= _WORTH_A_CALL_PER_ROW:
        for place in range(len(rows)):
            result[place] = rows[place].searchsorted(values[place], side)
    else:  # one bisection for all rows
        length = rows.shape[1]
        for bit in reversed(range(length.bit_length())):
            further = np.minimum(result + (1 << bit), length)
            passed = np.take_along_axis(rows, further - 1, 1)
            result = np.where(passed < values if side == "left" else passed <= values, further, result)
    if values.dtype.kind == "f" and has_nan(values):  # nothing is less than NaN, nor greater
        result[np.isnan(values)] = 0 if side == "left" else rows.shape[1]
    return result
