"""Sparse arrays, which are a matrix of indices, a vector of values and a shape."""

from __future__ import annotations

import math

import numpy as np

from opwright.core import shapes
from opwright.core.dtypes import Array
from opwright.kernels.array.filling import fill
from opwright.kernels.shared.coordinates import check_coordinates, sort_coordinates
from opwright.kernels.shared.indices import check_indices, ravel_coordinates, unravel_positions
from opwright.kernels.shared.masks import any_true

Sparse = tuple[Array, Array, Array]
"""The indices, the values and the shape."""


def to_dense(indices: Array, shape: tuple[int, ...], values: Array, default: Array, must_be_sorted: bool) -> Array:
    dense = fill(shape, default)
    indices = indices if indices.ndim == 2 else indices.reshape(-1, 1)
    if indices.shape[1] != len(shape) or values.shape not in ((), (len(indices),)):
        raise ValueError(f"indices of shape {indices.shape} do not fit values {values.shape} and a result {shape}")
    places = ravel_coordinates(indices, shape)
    if must_be_sorted and any_true(places[1:] <= places[:-1]):
        raise ValueError("the indices are repeated or out of order")
    dense.reshape(-1)[places] = values
    return dense


def reshape(indices: Array, old: Array, new: Array) -> tuple[Array, list[int]]:
    count, sizes = math.prod(old.tolist()), new.tolist()
    if sizes.count(-1) == 1 and (others := -math.prod(sizes)) > 0:
        sizes[sizes.index(-1)] = count // others
    if min(sizes, default=0) < 0 or math.prod(sizes) != count or count >= 2**63:
        raise ValueError(f"a sparse array of shape {old.tolist()} cannot take the shape {new.tolist()}")
    positions = ravel_coordinates(indices, tuple(old.tolist()))
    return unravel_positions(positions, sizes).T if count else np.empty((0, len(sizes))), sizes


def fill_empty_rows(indices: Array, values: Array, shape: Array, default: Array) -> tuple[Array, ...]:
    height = shape.item(0)
    shapes.check_size((height, len(shape)), indices.dtype)
    check_indices(indices[:, 0], height)
    is_empty = np.logical_not(np.bincount(indices[:, 0], None, height))
    (empty_rows,) = is_empty.nonzero()
    added = np.zeros((len(empty_rows), len(shape)), indices.dtype)
    added[:, 0] = empty_rows
    every_index, every_value = np.concatenate([indices, added]), np.concatenate([values, default.repeat(len(added))])
    order = every_index[:, 0].argsort(kind="stable")
    return every_index.take(order, 0), every_value.take(order), is_empty, order.argsort()[: len(values)]


def reorder(indices: Array, values: Array) -> tuple[Array, Array]:
    order = sort_coordinates(indices)
    return indices.take(order, 0), values.take(order)


def concatenate(indices: list[Array], values: list[Array], sizes: list[Array], axis: int) -> tuple[Array, ...]:
    joined, shape = np.concatenate(indices), sizes[0].copy()
    start = shape[axis] = 0
    for part, own in zip(indices, sizes, strict=True):
        expected = shape.tolist()
        expected[axis] = own.item(axis)
        if own.tolist() != expected:
            raise ValueError(f"the shapes {sizes[0].tolist()} and {own.tolist()} differ outside axis {axis}")
        joined[start : start + len(part), axis] += shape[axis]
        start += len(part)
        shape[axis] += own[axis]
    return *reorder(joined, np.concatenate(values)), shape


def take_slice(indices: Array, values: Array, shape: Array, start: Array, size: Array) -> Sparse:
    if min(size.tolist(), default=0) < 0:
        raise ValueError(f"the size must not be negative, got {size.tolist()}")
    sizes = np.minimum(size, shape - start).clip(0)
    is_inside = np.ones(len(indices), bool)
    for column, first, length in zip(indices.T, start.tolist(), sizes.tolist(), strict=True):
        is_inside &= (column >= first) & (column < first + length)
    (kept,) = is_inside.nonzero()
    return indices.take(kept, 0) - start, values.take(kept), sizes


def split(axis: int, indices: Array, values: Array, shape: Array, count: int) -> tuple[list[Array], ...]:
    if not -len(shape) <= axis < len(shape) or count > shape[axis]:
        raise ValueError(f"a sparse array of shape {shape.tolist()} cannot be split into {count} along axis {axis}")
    check_coordinates(indices, shape)
    least, longer = divmod(shape.item(axis), count)
    start, size, parts = np.zeros_like(shape), shape.copy(), []
    for number in range(count):
        size[axis] = least + (number < longer)
        parts.append(take_slice(indices, values, shape, start, size))
        start[axis] += size[axis]
    return tuple(map(list, zip(*parts, strict=True)))
