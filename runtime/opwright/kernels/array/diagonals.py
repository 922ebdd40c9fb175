"""Bands of diagonals, in matrices and packed one to a row."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from opwright.core.dtypes import Array
from opwright.core.shapes import Unknown, check_size, flat, maximum, merge, minimum
from opwright.kernels.array.filling import checked_zeros, fill, zeros
from opwright.kernels.array.shapes import remembered
from opwright.kernels.shared import direct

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


class _Layout(NamedTuple):
    """Matrices, and some of their diagonals in packed form."""

    shape: tuple[int, ...]
    packed: tuple[int, ...]
    flattened: tuple[int, ...]
    """The shape with each matrix as one row."""
    line: tuple[Any, slice] | None
    """The index into that of a single diagonal."""
    locate: Callable[[], tuple[Array, ...]]
    """For a band, what `_locate` gives."""


def _lay_out(shape: tuple[int, ...], packed: tuple[int, ...], k: Any, align: str) -> _Layout:
    (*batch, rows, columns), (low, high), longest = shape, _band(k), packed[-1]
    start = max(low, -low * columns)
    line = (..., slice(start, start + longest * (columns + 1), columns + 1)) if low == high else None
    locate = _located if (high - low) * longest <= _LARGEST_REMEMBERED_BAND else _locate
    band = functools.partial(locate, rows, columns, low, high, longest, align)
    return _Layout(shape, packed, (*batch, rows * columns), line, band)


@remembered
def _around(packed: tuple[int, ...], k: Any, rows: int, columns: int, align: str) -> _Layout:
    return _lay_out(matrix_shape(packed, k, rows, columns), packed, k, align)


@remembered
def _within(shape: tuple[int, ...], k: Any, align: str, packed: tuple[int, ...] | None = None) -> _Layout:
    if packed is not None:
        with_diagonals(shape, packed, k)
    return _lay_out(shape, packed_shape(shape, k), k, align)


def _locate(rows: int, columns: int, low: int, high: int, longest: int, align: str) -> tuple[Array, ...]:
    """Per packed element, its place in a flattened matrix and whether it is padding; and the slots that are not."""
    k = np.arange(high, low - 1, -1)[:, None]
    lengths = np.minimum(rows + np.minimum(k, 0), columns - np.maximum(k, 0))
    to_the_right = np.where(k > 0, align.startswith("RIGHT"), align.endswith("RIGHT"))
    steps = np.arange(longest) - to_the_right * (longest - lengths)
    is_padding = (steps < 0) | (steps >= lengths)
    return np.maximum(k, -k * columns) + steps * (columns + 1), is_padding, np.flatnonzero(~is_padding)


_located = functools.lru_cache(maxsize=32)(_locate)


def _write(matrices: Array, diagonals: Array, layout: _Layout) -> Array:
    if matrices.size and layout.line:
        matrices.reshape(layout.flattened)[layout.line] = diagonals
    elif matrices.size:
        places, _, slots = layout.locate()
        rows = matrices.reshape(-1, layout.flattened[-1])
        rows[:, places.ravel()[slots]] = diagonals.reshape(len(rows), -1).take(slots, 1)
    return matrices


def build(diagonals: Array, k: Any, rows: int, columns: int, padding: Array | None, align: str) -> Array:
    layout = _around(diagonals.shape, k, rows, columns, align)
    matrices = checked_zeros(layout.shape, diagonals.dtype) if padding is None else fill(layout.shape, padding)
    return _write(matrices, diagonals, layout)


def replace(matrices: Array, diagonals: Array, k: Any, align: str) -> Array:
    layout = _within(matrices.shape, k, align, diagonals.shape)
    return _write(matrices.copy(), diagonals, layout)


def extract(matrices: Array, k: Any, padding: Array, align: str) -> Array:
    layout = _within(matrices.shape, k, align)
    if layout.line:
        return matrices.diagonal(k if type(k) is int else k[0], -2, -1).copy()
    if not matrices.size:
        return fill(layout.packed, padding)
    check_size(layout.packed, matrices.dtype)
    places, is_padding, _ = layout.locate()
    result = matrices.reshape(layout.flattened).take(places, -1, None, "clip")
    direct.copyto(result, padding, where=is_padding)
    return result


@remembered
def _band_mask(shape: tuple[int, ...], below: int, above: int) -> Array:
    rows, columns = shape[-2:]
    # Each row is the one above it moved along by one, so all are views of one line.
    line = np.zeros(rows + columns, bool)
    line[0 if below < 0 else max(rows - below, 0) : None if above < 0 else rows + above + 1] = True
    return np.ndarray((rows, columns), bool, line, rows, (-1, 1))


def band_part(matrices: Array, below: int, above: int) -> Array:
    if not matrices.size:
        return matrices
    result = zeros(matrices.shape, matrices.dtype)
    direct.copyto(result, matrices, where=_band_mask(matrices.shape, below, above))
    return result
