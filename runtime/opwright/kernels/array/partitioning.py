"""Dealing slices out to several arrays, and merging them again."""

from __future__ import annotations

import itertools
from typing import Any

import numpy as np

from opwright.core.dtypes import Array
from opwright.core.shapes import Unknown, known_false, merge
from opwright.kernels.array.filling import allocate_zeros
from opwright.kernels.shared.indices import check_indices, find_bounds


def partition(data: Array, partitions: Array, count: int) -> list[Array]:
    check_indices(partitions, count, "partitions")
    labels = partitions.ravel()
    slices = data.reshape(labels.shape + data.shape[partitions.ndim :])
    grouped = slices.take(labels.argsort(kind="stable"), 0)
    ends = itertools.accumulate(np.bincount(labels, minlength=count).tolist(), initial=0)
    return [grouped[start:stop] for start, stop in itertools.pairwise(ends)]


def slice_shape(indices: list[Any], data: list[Any]) -> Any:
    """Return the shape that all the stitched slices share."""
    trailing = []
    for positions, values in zip(indices, data, strict=True):
        if not isinstance(positions.ndim, Unknown):
            if known_false(positions.shape == values.shape[: positions.ndim]):
                raise ValueError(f"data of shape {values.shape} must start with its indices' shape, {positions.shape}")
            trailing.append(values.shape[positions.ndim :])
    return merge(*trailing)


def stitch(indices: list[Array], data: list[Array]) -> Array:
    least, greatest = find_bounds(np.concatenate(indices, None))
    length, each = max(greatest + 1, 0), data[0].shape[indices[0].ndim :]
    result = allocate_zeros((length, *each), data[0].dtype)
    for positions, values in zip(indices, data, strict=True):
        if values.shape != positions.shape + each:
            raise ValueError(f"expected data of shape {positions.shape + each} for its indices, got {values.shape}")
        if least < 0:
            check_indices(positions, length)
        # NumPy assigns in memory order. Flattening makes that row-major, so the last of a repeated index wins.
        result[positions.ravel()] = values.reshape((positions.size, *each))
    return result
