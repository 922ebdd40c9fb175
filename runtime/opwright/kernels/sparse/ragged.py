"""Ragged arrays, which are a vector of values and a way to divide it into rows."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from opwright.core import shapes
from opwright.core.dtypes import Array, DType
from opwright.core.shapes import known_true
from opwright.kernels.array.filling import fill
from opwright.kernels.shared.indices import check_indices, find_bounds, is_sorted
from opwright.kernels.shared.masks import is_finite
from opwright.kernels.sparse.arrays import Sparse


def locate_items(lengths: Array) -> tuple[Array, Array]:
    """Return the row and the column of each item in rows of these lengths."""
    rows = np.arange(len(lengths)).repeat(lengths)
    return rows, np.arange(len(rows)) - (np.add.accumulate(lengths) - lengths).take(rows)


def _find_longest(lengths: Array) -> int:
    return max(find_bounds(lengths)[1], 0)


def splits_from_lengths(lengths: Array) -> Array:
    splits = np.zeros(len(lengths) + 1, np.int64)
    np.add.accumulate(lengths, dtype=np.int64, out=splits[1:])
    return splits


def rows_to_sparse(lengths: Array, values: Array) -> Sparse:
    """Return the sparse matrix whose rows start with this many of the values each."""
    return np.array(locate_items(lengths)).T.copy(), values, np.array([len(lengths), _find_longest(lengths)])


def lists_to_sparse(rows: Sequence[Sequence[Any]], dtype: DType) -> Sparse:
    lengths = np.fromiter(map(len, rows), np.int64, len(rows))
    return rows_to_sparse(lengths, np.fromiter(itertools.chain.from_iterable(rows), dtype, lengths.sum()))


def locate_nested_items(nested_lengths: Sequence[Array]) -> tuple[list[Array], list[int]]:
    """Given the lengths of the rows along each axis, return each coordinate of the items, and the bounding shape."""
    coordinates = [np.arange(len(nested_lengths[0]))]
    for lengths in nested_lengths:
        parents, places = locate_items(lengths)
        coordinates = [*(outer.take(parents) for outer in coordinates), places]
    return coordinates, [len(nested_lengths[0]), *map(_find_longest, nested_lengths)]


def check_splits(splits: Array, count: int) -> None:
    if not len(splits) or splits.item(0) != 0 or splits.item(-1) != count or not is_sorted(splits):
        raise ValueError(f"the splits must rise from 0 to {count}, the number of values")


def make_ranges(starts: Array, limits: Array, deltas: Array) -> tuple[Array, Array]:
    shape = np.broadcast(starts, limits, deltas).shape or (1,)
    starts, limits, deltas = [fill(shape, x) for x in (starts, limits, deltas)]
    if starts.dtype.kind == "i":
        lengths = np.maximum(-((starts.astype(object) - limits) // deltas), 0)  # Python's integers cannot overflow
    else:
        lengths = np.maximum(np.ceil((limits - starts) / deltas), 0)
        if not is_finite(lengths):
            raise ValueError("a range has no end")
    shapes.check_size((int(np.add.reduce(lengths)),), starts.dtype)
    lengths = lengths.astype(np.int64)
    rows, columns = locate_items(lengths)
    return splits_from_lengths(lengths), starts.take(rows) + columns * deltas.take(rows)


def _count_per_row(kind: str, partition: Array, rows: int | None) -> Array:
    """Return the length of each row that a partition describes. `rows` is their number, if known."""
    if partition.ndim != 1:
        raise ValueError(f"a partition must be a vector, got shape {partition.shape}")
    if not is_sorted(partition):
        raise ValueError("a partition must not decrease")
    if kind == "ROW_SPLITS" and partition[:1].tolist() == [0] and rows in (None, len(partition) - 1):
        return np.diff(partition)
    if kind == "VALUE_ROWIDS" and rows is not None:
        check_indices(partition, rows, "the row numbers")
        return np.bincount(partition, minlength=rows)
    raise ValueError(f"a {kind} partition of {len(partition)} numbers does not fit the axis before it")


def infer_dense_shape(wanted: Any, values: Any, kinds: Sequence[str]) -> tuple[Any, ...]:
    """Return what is known of the dense shape before the partitions are read."""
    outer = len(kinds) + (kinds[0] != "FIRST_DIM_SIZE")
    sizes = wanted if isinstance(wanted, tuple) else (-1,) * (outer + len(values) - 1)
    own = (*[None] * outer, *values[1:])
    return tuple([mine if known_true(size < 0) else size for size, mine in zip(sizes, own, strict=True)])


def to_dense(wanted: Any, values: Array, default: Array, partitions: Sequence[Array], kinds: Sequence[str]) -> Array:
    rows = partitions[0].item() if kinds[0] == "FIRST_DIM_SIZE" else None
    shapes.check_size((rows or 0,), partitions[0].dtype)
    nested_lengths = []
    for kind, partition in list(zip(kinds, partitions, strict=True))[rows is not None :]:
        lengths = _count_per_row(kind, partition, rows)
        rows = int(np.add.reduce(lengths))
        shapes.check_size((rows,), lengths.dtype)
        nested_lengths.append(lengths)
    if not nested_lengths or rows != len(values):
        raise ValueError(f"the partitions must divide the {len(values)} values into rows")
    indices, sizes = locate_nested_items(nested_lengths)
    sizes += values.shape[1:]
    known = infer_dense_shape(wanted, values.shape, kinds)
    shape = tuple([own if size is None else size for size, own in zip(known, sizes, strict=True)])
    dense = fill(shape, default)
    for axis in range(len(indices)):
        if shape[axis] < sizes[axis]:
            fits = indices[axis] < shape[axis]
            indices, values = [index[fits] for index in indices], values[fits]
    inner: list[Any] = list(map(slice, map(min, shape[len(indices) :], values.shape[1:])))
    dense[*indices, *inner] = values[:, *inner]
    return dense


def check_nested_splits(nested_splits: Sequence[Array], values: Array) -> None:
    if not values.ndim or any(splits.ndim != 1 for splits in nested_splits):
        raise ValueError("the splits must be vectors, and the values must have an axis")
    counts = [*(len(splits) - 1 for splits in nested_splits[1:]), len(values)]
    for splits, count in zip(nested_splits, counts, strict=False):
        check_splits(splits, count)


def list_even_splits(shape: tuple[int, ...]) -> list[Array]:
    """Return the splits of a dense array of this shape, as if each axis after the first were ragged."""
    return [np.arange(math.prod(shape[:axis]) + 1) * shape[axis] for axis in range(1, len(shape))]


def gather(nested_splits: Sequence[Array], values: Array, indices: Array) -> tuple[list[Array], Array]:
    check_nested_splits(nested_splits, values)
    check_indices(indices, len(nested_splits[0]) - 1)
    found, chosen = list_even_splits(indices.shape), indices.ravel()
    for splits in nested_splits:
        starts = splits.take(chosen)
        lengths = splits[1:].take(chosen) - starts
        found.append(own := splits_from_lengths(lengths))
        shapes.check_size((own.item(-1), *values.shape[1:]), own.dtype)
        chosen = np.arange(own.item(-1)) + (starts - own[:-1]).repeat(lengths)
    return found if indices.ndim else found[1:], values.take(chosen, 0)


def to_sparse(nested_splits: Sequence[Array], values: Array) -> tuple[Array, Array, list[int]]:
    check_nested_splits(nested_splits, values)
    uniform = [np.full(math.prod(values.shape[:axis]), values.shape[axis]) for axis in range(1, values.ndim)]
    columns, sizes = locate_nested_items([*map(np.diff, nested_splits), *uniform])
    return np.stack(columns, 1), values.flatten(), [*sizes[: len(nested_splits) + 1], *values.shape[1:]]
