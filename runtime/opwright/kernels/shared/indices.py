"""Checking and converting indices that come as data. A negative index is out of range; it does not wrap around."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NoReturn

import numpy as np

from opwright.core.dtypes import Array
from opwright.kernels.shared.masks import any_true


def find_bounds(indices: Array) -> tuple[int, int]:
    """Return the least and the greatest index, or 0 and -1 if there are none."""
    if not indices.size:
        return 0, -1
    # `argmin` has several times less overhead per call than `min`.
    return indices.item(indices.argmin()), indices.item(indices.argmax())


def is_sorted(indices: Array) -> bool:
    return not any_true(indices[1:] < indices[:-1])


def check_indices(indices: Array, limit: int, name: str = "indices") -> None:
    """Refuse any index outside `[0, limit)`."""
    least, greatest = find_bounds(indices)
    if least < 0 or greatest >= limit:
        _refuse_index(name, indices, (indices < 0) | (indices >= limit), f"is not in [0, {limit})")


def are_in_bounds(indices: Array, shape: tuple[int, ...]) -> Array:
    """Tell which coordinate vectors, along the last axis of `indices`, lie within the leading axes of `shape`."""
    limits = np.array(shape[: indices.shape[-1]], np.int64)
    return np.asarray(((indices >= 0) & (indices < limits)).all(-1))


def ravel_coordinates(indices: Array, shape: tuple[int, ...]) -> Array:
    """Check each coordinate vector, and turn it into a row-major position in the leading axes of `shape`."""
    depth = indices.shape[-1]
    if depth == 0 or indices.size == 0:
        return np.zeros(indices.shape[:-1], np.intp)
    try:
        return np.asarray(np.ravel_multi_index([indices[..., axis] for axis in range(depth)], shape[:depth]))
    except ValueError:
        _refuse_index("indices", indices, ~are_in_bounds(indices, shape), f"is outside an array of shape {shape}")


def unravel_positions(positions: Array, shape: Sequence[int]) -> Array:
    """Turn row-major positions into coordinates, along a new first axis.

    Unlike `np.unravel_index`, this accepts empty shapes and those with more than 2**63 elements.
    """
    result = np.empty((len(shape), *positions.shape), positions.dtype)
    for axis in range(len(shape) - 1, 0, -1):
        outer = positions // (shape[axis] or 1)
        result[axis], positions = positions - outer * shape[axis], outer
    result[:1] = positions
    return result


def _refuse_index(name: str, indices: Array, bad: Array, complaint: str) -> NoReturn:
    """Raise an error that shows the first of `indices` at which `bad` is true."""
    place = np.argwhere(bad)[0].tolist()
    raise IndexError(f"{name}{place or ''} = {indices[tuple(place)].tolist()} {complaint}") from None
