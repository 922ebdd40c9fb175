"""Bands of diagonals, in matrices and packed one to a row."""

from __future__ import annotations

import functools
import math
from typing import Any

import numpy as np

from opwright.core.dtypes import Array
from opwright.core.shapes import Unknown, flat, maximum, merge, minimum
from opwright.kernels.filling import checked_zeros, fill, zeros
from opwright.kernels.shaping import remembered

_LARGEST_REMEMBERED_BAND = 2**13


def _band(k: Any) -> tuple[Any, Any]:
    """The lowest and the highest diagonal."""
    ends = flat(k)
    if (ends[0] > ends[-1]) is True:
        raise ValueError(f"`k` must give the lowest diagonal first, got {list(ends)}")
    return ends[0], ends[-1]


def packed_shape(shape: Any, k: Any) -> tuple[Any, ...]:
    """The shape of the diagonals `k` of matrices of shape `shape`."""
    (*batch, rows, columns), (low, high) = shape, _band(k)
    for diagonal in (low, high):
        if (diagonal != 0) is True and ((diagonal <= -rows) is True or (diagonal >= columns) is True):
            raise ValueError(f"a {rows} by {columns} matrix has no diagonal {diagonal}")
    longest = minimum(rows + minimum(high, 0), columns - maximum(low, 0))
    return (*batch, longest) if low == high else (*batch, high - low + 1, longest)


def matrix_shape(shape: Any, k: Any, rows: Any, columns: Any) -> tuple[Any, ...]:
    """The shape of the matrices whose diagonals `k` have shape `shape`; `rows` or `columns` of -1 are worked out."""
    (*batch, longest), (low, high) = shape, _band(k)
    if low != high and (not batch or (batch.pop() == high - low + 1) is False):
        raise ValueError(f"`k` names {high - low + 1} diagonals, which an array of shape {shape} does not hold")
    least = (longest - minimum(high, 0), longest + maximum(low, 0))
    if isinstance(rows, Unknown) or isinstance(columns, Unknown):
        return (*batch, *(size if (size >= 0) is True else Unknown() for size in (rows, columns)))
    if rows == columns == -1:
        return (*batch, maximum(least), maximum(least))
    rows, columns = least[0] if rows == -1 else rows, least[1] if columns == -1 else columns
    spare = (rows - least[0], columns - least[1])
    if any((n < 0) is True for n in spare) or all((n > 0) is True for n in spare):
        raise ValueError(
            f"the longest of diagonals {low} to {high} of a {rows} by {columns} matrix is not {longest} long"
        )
    return (*batch, rows, columns)


def with_diagonals(shape: Any, diagonals: Any, k: Any) -> Any:
    """The shape of matrices whose diagonals `k` are replaced by an array of shape `diagonals`."""
    if isinstance(shape, Unknown) or isinstance(k, Unknown) or any(isinstance(end, Unknown) for end in flat(k)):
        return shape
    wanted = packed_shape(shape, k)
    try:
        return (*merge(wanted, diagonals)[: len(shape) - 2], *shape[-2:])
    except ValueError:
        raise ValueError(f"`diagonal` must have shape {wanted}, got {diagonals}") from None


_packed_shape = remembered(packed_shape)
_matrix_shape = remembered(matrix_shape)
_with_diagonals = remembered(with_diagonals)


def _locate(rows: int, columns: int, low: int, high: int, longest: int, align: str) -> tuple[Any, Any]:
    """Where the band's elements lie in a flattened matrix, and where in its flattened packed form."""
    if low == high:
        start = max(low, -low * columns)
        return slice(start, start + longest * (columns + 1), columns + 1), None
    k = np.arange(high, low - 1, -1)[:, None]
    lengths = np.minimum(rows + np.minimum(k, 0), columns - np.maximum(k, 0))
    to_the_right = np.where(k > 0, align.startswith("RIGHT"), align.endswith("RIGHT"))
    steps = np.arange(longest) - to_the_right * (longest - lengths)
    inside = (steps >= 0) & (steps < lengths)
    return (np.maximum(k, -k * columns) + steps * (columns + 1))[inside], np.flatnonzero(inside)


_located = functools.lru_cache(maxsize=32)(_locate)


def _places(matrices: tuple[int, ...], k: Any, longest: int, align: str) -> tuple[Any, Any]:
    low, high = (k, k) if type(k) is int else (k[0], k[-1])
    locate = _located if (high - low) * longest <= _LARGEST_REMEMBERED_BAND else _locate
    return locate(matrices[-2], matrices[-1], low, high, longest, align)


def _write(matrices: Array, diagonals: Array, k: Any, align: str) -> Array:
    if matrices.size:
        places, slots = _places(matrices.shape, k, diagonals.shape[-1], align)
        count = math.prod(matrices.shape[:-2])
        packed = diagonals.reshape(count, -1)
        matrices.reshape(count, -1)[:, places] = packed if slots is None else packed.take(slots, 1)
    return matrices


def build(diagonals: Array, k: Any, rows: int, columns: int, padding: Array | None, align: str) -> Array:
    shape = _matrix_shape(diagonals.shape, k, rows, columns)
    matrices = checked_zeros(shape, diagonals.dtype) if padding is None else fill(shape, padding)
    return _write(matrices, diagonals, k, align)


def replace(matrices: Array, diagonals: Array, k: Any, align: str) -> Array:
    _with_diagonals(matrices.shape, diagonals.shape, k)
    return _write(matrices.copy(), diagonals, k, align)


def extract(matrices: Array, k: Any, padding: Array, align: str) -> Array:
    shape = _packed_shape(matrices.shape, k)
    if len(shape) < matrices.ndim:
        return matrices.diagonal(flat(k)[0], -2, -1).copy()
    result = fill(shape, padding)
    if result.size:
        places, slots = _places(matrices.shape, k, shape[-1], align)
        count = math.prod(shape[:-2])
        result.reshape(count, -1)[:, slots] = matrices.reshape(count, -1).take(places, 1)
    return result


@remembered
def _band_mask(rows: int, columns: int, below: int, above: int) -> Array:
    # Each row is the one above it moved along by one, so all are views of one line.
    line = np.zeros(rows + columns, bool)
    line[0 if below < 0 else max(rows - below, 0) : None if above < 0 else rows + above + 1] = True
    return np.ndarray((rows, columns), bool, line, rows, (-1, 1))


def band_part(matrices: Array, below: int, above: int) -> Array:
    if not matrices.size:
        return matrices
    rows, columns = matrices.shape[-2:]
    result = zeros(matrices.shape, matrices.dtype)
    np.copyto(result, matrices, where=_band_mask(rows, columns, below, above))
    return result
