"""Moving diagonals into and out of matrices. A packed band has one row for each diagonal, the highest first."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np

from opwright.core.dtypes import Array, DType
from opwright.core.shapes import Unknown, check_size, flat, known_false, known_true, maximum, merge, minimum
from opwright.kernels.array.filling import allocate_zeros, fill, zeros
from opwright.kernels.shared.caching import cache_by_shape


@cache_by_shape
def _parse_band(k: Any) -> tuple[Any, Any]:
    """Return the lowest and the highest diagonal that `k` names."""
    ends = flat(k)
    if known_true(ends[0] > ends[-1]):
        raise ValueError(f"`k` must give the lowest diagonal first, got {list(ends)}")
    return ends[0], ends[-1]


@cache_by_shape
def packed_shape(shape: Any, k: Any) -> tuple[Any, ...]:
    """Return the shape of the diagonals `k` of matrices that have this shape."""
    (*batch, rows, columns), (low, high) = shape, _parse_band(k)
    for diagonal in (low, high):
        if known_true(diagonal != 0) and (known_true(diagonal <= -rows) or known_true(diagonal >= columns)):
            raise ValueError(f"a {rows} by {columns} matrix has no diagonal {diagonal}")
    longest = minimum(rows + minimum(high, 0), columns - maximum(low, 0))
    return (*batch, longest) if low == high else (*batch, high - low + 1, longest)


@cache_by_shape
def matrix_shape(shape: Any, k: Any, rows: Any, columns: Any) -> tuple[Any, ...]:
    """Return the shape of matrices whose diagonals `k` have this shape. A size of -1 is worked out."""
    (*batch, longest), (low, high) = shape, _parse_band(k)
    if low != high and (not batch or known_false(batch.pop() == high - low + 1)):
        raise ValueError(f"`k` names {high - low + 1} diagonals, which an array of shape {shape} does not hold")
    least = (longest - minimum(high, 0), longest + maximum(low, 0))
    if isinstance(rows, Unknown) or isinstance(columns, Unknown):
        return (*batch, *(size if known_true(size >= 0) else Unknown() for size in (rows, columns)))
    if rows == columns == -1:
        return (*batch, maximum(least), maximum(least))
    rows, columns = least[0] if rows == -1 else rows, least[1] if columns == -1 else columns
    spare = (rows - least[0], columns - least[1])
    if any(known_true(n < 0) for n in spare) or all(known_true(n > 0) for n in spare):
        raise ValueError(
            f"the longest of diagonals {low} to {high} of a {rows} by {columns} matrix is not {longest} long"
        )
    return (*batch, rows, columns)


@cache_by_shape
def set_diagonals_shape(shape: Any, diagonals: Any, k: Any) -> Any:
    """Check that an array of shape `diagonals` can replace the diagonals `k`, and return the shape of the result."""
    if isinstance(shape, Unknown) or isinstance(k, Unknown) or any(isinstance(end, Unknown) for end in flat(k)):
        return shape
    wanted = packed_shape(shape, k)
    try:
        return (*merge(wanted, diagonals)[: len(shape) - 2], *shape[-2:])
    except ValueError:
        raise ValueError(f"`diagonal` must have shape {wanted}, got {diagonals}") from None


@functools.lru_cache(maxsize=4)
def locate_band(shape: tuple[int, ...], k: Any, align: str) -> tuple[Array, Array]:
    """For each element of a packed band, return its position in a flattened matrix and whether it is padding.

    Without the cache a small call takes seven times as long. It holds few entries, since each is as large as a band.
    """
    (rows, columns), (low, high) = shape[-2:], _parse_band(k)
    diagonals = np.arange(high, low - 1, -1)[:, None]
    lengths = np.minimum(rows + np.minimum(diagonals, 0), columns - np.maximum(diagonals, 0))
    longest = lengths.max()
    is_right_aligned = np.where(diagonals > 0, align.startswith("RIGHT"), align.endswith("RIGHT"))
    steps = np.arange(longest) - is_right_aligned * (longest - lengths)
    starts = np.maximum(diagonals, -diagonals * columns)
    return starts + steps * (columns + 1), (steps < 0) | (steps >= lengths)


def _write_diagonals(matrices: Array, diagonals: Array, k: Any, align: str) -> Array:
    """Write packed diagonals into `matrices`, which must be contiguous, and return it."""
    if not matrices.size:
        return matrices
    (rows, columns), (low, high) = matrices.shape[-2:], _parse_band(k)
    flattened = matrices.reshape((*matrices.shape[:-2], rows * columns))
    if low == high:
        start, step = max(low, -low * columns), columns + 1
        flattened[..., start : start + diagonals.shape[-1] * step : step] = diagonals
    else:
        positions, is_padding = locate_band(matrices.shape, k, align)
        flattened[..., positions[~is_padding]] = diagonals[..., ~is_padding]
    return matrices


def build_matrices(diagonals: Array, k: Any, rows: int, columns: int, padding: Array | None, align: str) -> Array:
    shape = matrix_shape(diagonals.shape, k, rows, columns)
    matrices = allocate_zeros(shape, diagonals.dtype) if padding is None else fill(shape, padding)
    return _write_diagonals(matrices, diagonals, k, align)


def set_diagonals(matrices: Array, diagonals: Array, k: Any, align: str) -> Array:
    set_diagonals_shape(matrices.shape, diagonals.shape, k)  # This raises if the diagonals do not fit.
    return _write_diagonals(matrices.copy(), diagonals, k, align)


def extract_diagonals(matrices: Array, k: Any, padding: Array, align: str) -> Array:
    shape, (low, high) = packed_shape(matrices.shape, k), _parse_band(k)
    if low == high:
        return matrices.diagonal(low, -2, -1).copy()
    if not matrices.size:
        return fill(shape, padding)
    check_size(shape, matrices.dtype)
    positions, is_padding = locate_band(matrices.shape, k, align)
    result = matrices.reshape((*matrices.shape[:-2], -1)).take(positions, -1, mode="clip")
    np.copyto(result, padding, where=is_padding)
    return result


@cache_by_shape
def _make_band_mask(shape: tuple[int, ...], below: int, above: int) -> Array:
    rows, columns = shape[-2:]
    # Each row of the mask is the row above it shifted by one, so all rows can be views of one vector.
    line = np.zeros(rows + columns, bool)
    line[0 if below < 0 else max(rows - below, 0) : None if above < 0 else rows + above + 1] = True
    return np.ndarray((rows, columns), bool, line, rows, (-1, 1))


def keep_band(matrices: Array, below: int, above: int) -> Array:
    if not matrices.size:
        return matrices
    result = zeros(matrices.shape, matrices.dtype)
    np.copyto(result, matrices, where=_make_band_mask(matrices.shape, below, above))
    return result


def make_zero(dtype: DType) -> Array:
    """What lies off the diagonal, for strings too."""
    return zeros((), dtype)
