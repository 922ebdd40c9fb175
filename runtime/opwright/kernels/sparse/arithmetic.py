"""Arithmetic on sparse arrays, with each other and with dense ones."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.core.dtypes import Array
from opwright.core.shapes import check_size
from opwright.kernels.shared.coordinates import check_coordinates, group_coordinates
from opwright.kernels.shared.indices import ravel_coordinates
from opwright.kernels.sparse.arrays import Sparse


def _merge(ufunc: np.ufunc, first: Sparse, second: Sparse) -> tuple[Array, Array, Array]:
    """Return every index of either array, the combined values there, and whether each index is in both."""
    if first[2].tolist() != second[2].tolist():
        raise ValueError(f"the arrays must have one shape, got {first[2].tolist()} and {second[2].tolist()}")
    indices, values = np.concatenate([first[0], second[0]]), np.concatenate([first[1], second[1]])
    order, starts = group_coordinates(indices)
    # Most runs of equal indices have one value. With `reduceat` over all of them, `SparseAdd` takes 30% longer.
    firsts, is_in_both = order.take(starts), np.zeros(len(starts), bool)
    is_repeat = np.ones(len(order), bool)
    is_repeat[starts] = False
    (repeats,) = is_repeat.nonzero()
    # A repeat belongs to the run that is numbered by how many first occurrences come before it.
    runs, merged = repeats - np.arange(1, len(repeats) + 1), values.take(firsts)
    ufunc.at(merged, runs, values.take(order.take(repeats)))
    is_in_both[runs] = True
    return indices.take(firsts, 0), merged, is_in_both


def add(first: Sparse, second: Sparse, threshold: Array) -> Sparse:
    indices, values, is_in_both = _merge(np.add, first, second)
    is_kept = ~is_in_both | (threshold <= np.abs(values))
    if not is_kept.all():
        indices, values = indices.compress(is_kept, 0), values[is_kept]
    return indices, values, first[2].copy()


def take_extremes(ufunc: np.ufunc, first: Sparse, second: Sparse) -> tuple[Array, Array]:
    indices, values, is_in_both = _merge(ufunc, first, second)
    return indices, np.where(is_in_both, values, ufunc(values, np.zeros_like(values)))


def add_to_dense(indices: Array, values: Array, shape: Array, dense: Array) -> Array:
    if tuple(shape.tolist()) != dense.shape:
        raise ValueError(f"the arrays must have one shape, got {shape.tolist()} and {list(dense.shape)}")
    result = dense.flatten()
    np.add.at(result, ravel_coordinates(indices, dense.shape), values)
    return result.reshape(dense.shape)


def gather_broadcast(dense: Array, indices: Array, shape: Array) -> Array:
    """Return the elements at `indices` of `dense`, as if it had been broadcast to `shape`."""
    sizes = (1,) * (len(shape) - dense.ndim) + dense.shape
    if len(sizes) > len(shape) or any(own not in (1, size) for own, size in zip(sizes, shape.tolist(), strict=True)):
        raise ValueError(f"an array of shape {dense.shape} does not broadcast to {shape.tolist()}")
    check_coordinates(indices, shape)
    positions = np.zeros(len(indices), np.int64)
    for column, size in zip(indices.T, sizes, strict=True):
        if size != 1:
            positions = positions * size + column
    return dense.take(positions)


def multiply_matrices(indices: Array, values: Array, shape: Array, dense: Array, adjoints: tuple[bool, bool]) -> Any:
    import scipy.sparse

    check_coordinates(indices, shape)
    (rows, columns), (height, width) = indices.T, shape.tolist()
    if adjoints[0]:
        rows, columns, height, width, values = columns, rows, width, height, values.conj()
    dense = dense.conj().T if adjoints[1] else dense
    if width != len(dense):
        raise ValueError(f"a matrix of {width} columns cannot multiply one of {len(dense)} rows")
    check_size((height, dense.shape[1]), dense.dtype)
    product = scipy.sparse.coo_array((values, (rows, columns)), (height, width)) @ dense
    return np.reshape(product, (height, dense.shape[1]))
