"""Indices that come as data, and coordinates. None wraps around: a negative index is out of range."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import numpy as np

from opwright.core.dtypes import Array
from opwright.kernels.shared import direct
from opwright.kernels.shared.masks import anywhere

_FEW = 64
_VERY_FEW = 12
_QUICKER_BY_INDEX = 256


def bounds(indices: Array) -> tuple[int, int]:
    """The least and the greatest; if there are none, 0 and -1."""
    if indices.size <= _VERY_FEW:
        listed = indices.ravel().tolist()
        listed.sort()
        return (listed[0], listed[-1]) if listed else (0, -1)
    # On a few elements, argmin is several times as quick as min.
    return indices.item(indices.argmin()), indices.item(indices.argmax())


def is_sorted(indices: Array) -> bool:
    if indices.size > _FEW:
        return not anywhere(indices[1:] < indices[:-1])
    listed: list[int] = indices.tolist()
    return listed == sorted(listed)


def check_indices(indices: Array, limit: int, name: str = "indices") -> None:
    """Refuse any index outside `[0, limit)`."""
    least, greatest = bounds(indices)
    if least < 0 or greatest >= limit:
        _refuse(name, indices, (indices < 0) | (indices >= limit), f"is not in [0, {limit})")


@functools.lru_cache(maxsize=128)
def numbered(shape: tuple[int, ...]) -> Array:
    """The flat index of each element of a small array. It is shared: never write to it, nor return it."""
    return np.arange(math.prod(shape)).reshape(shape)


@functools.lru_cache(maxsize=512)
def spreading(shape: tuple[int, ...], axis: int) -> Any:
    """The index that makes a vector lie along one axis of an array of this shape, for arithmetic with it.

    For a small array it gives a copy of the whole shape, which takes a fraction of the time that broadcasting would.
    """
    index = (slice(None), *[None] * len(shape[axis:][1:]))
    if 0 < math.prod(shape) <= _QUICKER_BY_INDEX:
        return np.arange(shape[axis])[index] + np.zeros(shape, np.intp)
    return index


def moved(move: Callable[..., Array], x: Array, size: int, *settings: Any) -> Array:
    """`move(x, *settings)`, where `move` only copies elements about, and neither array has more than `size`.

    A few are fetched in one call, from where `move` has been seen to take them.
    """
    if x.ndim and 0 < size <= _QUICKER_BY_INDEX:
        return x.ravel()[_sources(move, x.shape, settings)]
    return move(x, *settings)


@functools.lru_cache(maxsize=512)
def _sources(move: Callable[..., Array], shape: tuple[int, ...], settings: tuple[Any, ...]) -> Array:
    return move(numbered(shape), *settings).copy()


def in_bounds(indices: Array, shape: tuple[int, ...]) -> Array:
    """Which of the coordinate vectors along the last axis of `indices` lie within the leading axes of `shape`."""
    limits = np.array(shape[: indices.shape[-1]], np.int64)
    return np.asarray(((indices >= 0) & (indices < limits)).all(-1))


def row_numbers(indices: Array, shape: tuple[int, ...]) -> Array:
    """Each coordinate vector as one number, counting through the leading axes of `shape` in row-major order."""
    depth = indices.shape[-1]
    if depth == 0 or indices.size == 0:
        return np.zeros(indices.shape[:-1], np.intp)
    if depth == 1:
        least, greatest = bounds(indices)
        if least >= 0 and greatest < shape[0]:
            return indices[..., 0]
    try:
        return np.asarray(direct.ravel_multi_index([indices[..., axis] for axis in range(depth)], shape[:depth]))
    except ValueError:
        _refuse("indices", indices, ~in_bounds(indices, shape), f"is outside an array of shape {shape}")


def coordinates(positions: Array, shape: Sequence[int]) -> Array:
    """The inverse of `row_numbers`, with the coordinates along a new first axis. NumPy's own is slow on many."""
    if 0 < positions.size <= _FEW and shape and math.prod(shape) < 2**63:
        return np.array(direct.unravel_index(positions, shape), positions.dtype)
    result = np.empty((len(shape), *positions.shape), positions.dtype)
    for axis in range(len(shape) - 1, 0, -1):
        outer = positions // (shape[axis] or 1)
        result[axis], positions = positions - outer * shape[axis], outer
    result[:1] = positions
    return result


def unravel(indices: Array, dims: list[int]) -> Array:
    check_indices(indices, math.prod(dims))
    return coordinates(indices, dims)


def nonzero_coordinates(condition: Array) -> Array:
    if condition.size <= _FEW:
        return np.array(condition.nonzero()).T
    return coordinates(condition.astype(bool, copy=False).ravel().nonzero()[0], condition.shape).T


def _refuse(name: str, indices: Array, bad: Array, complaint: str) -> NoReturn:
    place = np.argwhere(bad)[0].tolist()
    raise IndexError(f"{name}{place or ''} = {indices[tuple(place)].tolist()} {complaint}") from None
