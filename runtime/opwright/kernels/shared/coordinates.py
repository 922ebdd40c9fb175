"""Ordering and grouping the coordinates of a sparse array, whose shape may have more than 2**63 elements."""

from __future__ import annotations

import numpy as np

from opwright.core.dtypes import Array
from opwright.kernels.shared.indices import find_bounds


def check_coordinates(indices: Array, shape: Array) -> None:
    """Refuse any row of `indices` that lies outside an array of this shape."""
    for column, size in zip(indices.T, shape.tolist(), strict=True):
        least, greatest = find_bounds(column)
        if least < 0 or greatest >= size:
            row = column.argmin() if least < 0 else column.argmax()
            raise IndexError(f"indices[{row}] = {indices[row].tolist()} is outside an array of shape {shape.tolist()}")


def make_sort_keys(indices: Array) -> Array:
    """Return an integer for each row of coordinates, such that the integers compare as the rows do."""
    least, greatest = find_bounds(indices)
    if least < 0 or (greatest + 1) ** indices.shape[1] >= 2**63:
        return np.unique(indices, axis=0, return_inverse=True)[1].ravel()
    keys = np.zeros(len(indices), np.int64)
    for column in indices.T:
        keys *= greatest + 1
        keys += column
    return keys


def sort_coordinates(indices: Array) -> Array:
    """Return the order that makes the rows row-major. Equal rows keep their order."""
    return make_sort_keys(indices).argsort(kind="stable")


def group_coordinates(indices: Array) -> tuple[Array, Array]:
    """Return the order that makes the rows row-major, and where in that order each run of equal rows starts."""
    keys = make_sort_keys(indices)
    order = keys.argsort(kind="stable")
    keys = keys.take(order)
    is_first = np.ones(len(keys), bool)
    np.not_equal(keys[1:], keys[:-1], out=is_first[1:])
    return order, is_first.nonzero()[0]
