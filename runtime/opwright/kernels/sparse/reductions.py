"""Reducing and counting the values of a sparse array."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.core.dtypes import Array
from opwright.kernels.array.filling import allocate_zeros
from opwright.kernels.math.counting import count_into_bins
from opwright.kernels.shared.coordinates import check_coordinates, group_coordinates, sort_coordinates
from opwright.kernels.shared.indices import check_indices, find_bounds, ravel_coordinates
from opwright.kernels.sparse.arrays import Sparse
from opwright.kernels.sparse.ragged import check_splits

Rows = tuple[Array | None, tuple[int, ...]]
"""The row of each value to count, and the shape of the rows. For a vector, they are `None` and `()`."""


def reduce_to_sparse(ufunc: np.ufunc, sparse: Sparse, axes: Array, keep_dims: bool) -> Sparse:
    indices, values, shape = sparse
    check_coordinates(indices, shape)
    is_kept = np.ones(len(shape), bool)
    if not all(-len(shape) <= axis < len(shape) for axis in axes.ravel().tolist()):
        raise IndexError(f"the axes {axes.tolist()} are out of range for an array of rank {len(shape)}")
    is_kept[axes] = False
    indices, shape = (
        (indices * is_kept, np.where(is_kept, shape, 1)) if keep_dims else (indices[:, is_kept], shape[is_kept])
    )
    order, starts = group_coordinates(indices)
    return indices.take(order.take(starts), 0), ufunc.reduceat(values.take(order), starts, 0, values.dtype), shape


def reduce_to_dense(ufunc: np.ufunc, sparse: Sparse, axes: Array, keep_dims: bool) -> Array:
    indices, values, shape = reduce_to_sparse(ufunc, sparse, axes, keep_dims)
    dense = allocate_zeros(tuple(shape.tolist()), values.dtype)
    dense.put(ravel_coordinates(indices, dense.shape), values)
    return dense


def softmax(indices: Array, values: Array, shape: Array) -> Any:
    check_coordinates(indices, shape)
    order = sort_coordinates(indices)
    values, starts = values.take(order), group_coordinates(indices.take(order, 0)[:, :-1])[1]
    lengths = np.diff(starts, append=len(values))
    powers = np.exp(values - np.maximum.reduceat(values, starts).repeat(lengths))
    return powers / np.add.reduceat(powers, starts).repeat(lengths)


def _check_weights(weights: Array, values: Array) -> None:
    if weights.size and weights.shape != values.shape:
        raise ValueError(f"the weights must be empty or have the shape {values.shape} of the values")


def find_dense_rows(values: Array) -> Rows:
    return (None, ()) if values.ndim == 1 else (np.arange(len(values)).repeat(values.shape[1]), (len(values),))


def find_sparse_rows(indices: Array, shape: Array) -> Rows:
    if len(shape) == 1:
        return None, ()
    check_indices(indices[:, 0], shape.item(0), "the rows")
    return indices[:, 0], (shape.item(0),)


def find_ragged_rows(splits: Array, values: Array) -> Rows:
    check_splits(splits, len(values))
    return np.arange(len(splits) - 1).repeat(np.diff(splits)), (len(splits) - 1,)


def count_to_dense(rows: Rows, values: Array, size: int, weights: Array, is_binary: bool) -> Any:
    _check_weights(weights, values)
    return count_into_bins(values, rows[0], (*rows[1], size), weights, is_binary)


def count_to_sparse(rows: Rows, values: Array, weights: Array, limits: tuple[int, int], is_binary: bool) -> Sparse:
    _check_weights(weights, values)
    (least_width, most_width), (least, greatest) = limits, find_bounds(values)
    if least < 0:
        raise IndexError(f"values must not be negative, got {least}")
    bins = np.stack([values] if rows[0] is None else [rows[0], values.ravel()], 1, dtype=np.int64)
    amounts = weights.ravel() if weights.size and not is_binary else np.ones(values.size, weights.dtype)
    if most_width >= 0:
        bins, amounts = bins[bins[:, -1] < most_width], amounts[bins[:, -1] < most_width]
    shape = np.array([*rows[1], most_width if most_width >= 0 else max(greatest + 1, least_width, 1)])
    return reduce_to_sparse(np.maximum if is_binary else np.add, (bins, amounts, shape), np.array([], int), False)
