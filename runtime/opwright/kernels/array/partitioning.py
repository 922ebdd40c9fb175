"""Dealing slices out to several arrays, and merging them again."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from opwright.core.dtypes import Array
from opwright.core.shapes import Unknown, merge
from opwright.kernels.array.filling import checked_zeros
from opwright.kernels.array.scattering import scatter_rows
from opwright.kernels.shared import direct
from opwright.kernels.shared.indices import bounds, check_indices

_QUICKER_BY_MASKS = 4
_QUICKER_TO_SORT = 128
_QUICKER_TO_JOIN = 1024


def partition(data: Array, partitions: Array, count: int) -> list[Array]:
    check_indices(partitions, count, "partitions")
    labels = partitions.ravel()
    slices = data.reshape(labels.shape + data.shape[partitions.ndim :])
    if count <= _QUICKER_BY_MASKS and len(labels) > _QUICKER_TO_SORT:
        return [slices.compress(labels == label, 0) for label in range(count)]
    keys = labels.astype(np.min_scalar_type(count)) if len(labels) > _QUICKER_TO_SORT else labels  # for a radix sort
    grouped, start = slices.take(keys.argsort(0, "stable"), 0), 0
    return [grouped[start : (start := start + size)] for size in direct.bincount(labels, None, count).tolist()]


def slice_shape(indices: list[Any], data: list[Any]) -> Any:
    """The shape of each slice that is stitched."""
    trailing = []
    for positions, values in zip(indices, data, strict=True):
        if not isinstance(positions.ndim, Unknown):
            if (positions.shape == values.shape[: positions.ndim]) is False:
                raise ValueError(f"data of shape {values.shape} must start with its indices' shape, {positions.shape}")
            trailing.append(values.shape[positions.ndim :])
    return merge(*trailing)


def stitch(indices: list[Array], data: list[Array]) -> Array:
    every_index = direct.concatenate(indices, None)
    least, greatest = bounds(every_index)
    length, each = max(greatest + 1, 0), data[0].shape[indices[0].ndim :]
    result = checked_zeros((length, *each), data[0].dtype)
    for positions, values in zip(indices, data, strict=True):
        if values.shape != positions.shape + each:
            raise ValueError(f"expected data of shape {positions.shape + each} for its indices, got {values.shape}")
        if least < 0:
            check_indices(positions, length)
    if every_index.size * math.prod(each) <= _QUICKER_TO_JOIN:
        indices, data = [every_index], [direct.concatenate(data, None)]
    for at, positions in enumerate(indices):
        # NumPy assigns in the order of memory, which is that of the elements only once they are raveled.
        scatter_rows(result, positions.ravel(), data[at].reshape((positions.size, *each)))
    return result
