"""Reducing and counting the values of a sparse array."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.core.dtypes import Array
from opwright.core.shapes import check_size
from opwright.kernels.math.counting import count_into_bins
from opwright.kernels.shared.coordinates import check_coordinates, group_coordinates
from opwright.kernels.shared.indices import check_indices, find_bounds, ravel_coordinates
from opwright.kernels.sparse.ragged import check_splits

Sparse = tuple[Array, Array, Array]
"""The indices, the values and the shape."""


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
    check_size(sizes := tuple(shape.tolist()), values.dtype)
    dense = np.zeros(sizes, values.dtype)
    dense.put(ravel_coordinates(indices, sizes), values)
    return dense


def softmax(indices: Array, values: Array, shape: Array) -> Any:
    check_coordinates(indices, shape)
    order = group_coordinates(indices)[0]
    values, starts = values.take(order), group_coordinates(indices.take(order, 0)[:, :-1])[1]
    lengths = np.diff(starts, append=len(values))
    powers = np.exp(values - np.maximum.reduceat(values, starts).repeat(lengths))
    return powers / np.add.reduceat(powers, starts).repeat(lengths)


def _check_weights(weights: Array, values: Array) -> None:
    if weights.size and weights.shape != values.shape:
        raise ValueError(f"the weights must be empty or have the shape {values.shape} of the values")


def bincount(sparse: Sparse, size: int, weights: Array, is_binary: bool) -> Any:
    indices, values, shape = sparse
    _check_weights(weights, values)
    if len(shape) == 1:
        return count_into_bins(values, None, (size,), weights, is_binary)
    check_indices(indices[:, 0], shape.item(0), "the rows")
    return count_into_bins(values, indices[:, 0], (shape.item(0), size), weights, is_binary)


def _count(
    rows: Array, height: int | None, values: Array, weights: Array, limits: tuple[int, int], is_binary: bool
) -> Sparse:
    """Count each row's values into a sparse matrix, or with no `height` all the values into a sparse vector."""
    _check_weights(weights, values)
    (least_width, most_width), (least, greatest) = limits, find_bounds(values)
    if least < 0:
        raise IndexError(f"values must not be negative, got {least}")
    pairs = np.stack([rows.ravel(), values.ravel()], 1, dtype=np.int64)
    amounts = weights.ravel() if weights.size and not is_binary else np.ones(values.size, weights.dtype)
    if most_width >= 0:
        pairs, amounts = pairs[pairs[:, 1] < most_width], amounts[pairs[:, 1] < most_width]
    width = most_width if most_width >= 0 else max(greatest + 1, least_width, 1)
    ufunc = np.maximum if is_binary else np.add
    counts = reduce_to_sparse(
        ufunc, (pairs, amounts, np.array([1 if height is None else height, width])), np.array([], int), False
    )
    return (counts[0][:, 1:], counts[1], counts[2][1:]) if height is None else counts


def count_dense(values: Array, weights: Array, limits: tuple[int, int], is_binary: bool) -> Sparse:
    if values.ndim == 1:
        return _count(np.zeros_like(values), None, values, weights, limits, is_binary)
    return _count(np.arange(len(values)).repeat(values.shape[1]), len(values), values, weights, limits, is_binary)


def count_sparse(sparse: Sparse, weights: Array, limits: tuple[int, int], is_binary: bool) -> Sparse:
    indices, values, shape = sparse
    if len(shape) == 1:
        return count_dense(values, weights, limits, is_binary)
    return _count(indices[:, 0], shape.item(0), values, weights, limits, is_binary)


def count_ragged(splits: Array, values: Array, weights: Array, limits: tuple[int, int], is_binary: bool) -> Sparse:
    check_splits(splits, len(values))
    height = len(splits) - 1
    return _count(np.arange(height).repeat(np.diff(splits)), height, values, weights, limits, is_binary)
