"""Ragged arrays, which are a vector of values and a way to divide it into rows."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from opwright.core import shapes
from opwright.core.dtypes import Array
from opwright.core.shapes import known_true
from opwright.kernels.array.filling import fill
from opwright.kernels.math.counting import count_into_bins
from opwright.kernels.shared.indices import check_indices, find_bounds, is_sorted
from opwright.kernels.shared.masks import is_finite


def locate_items(lengths: Array) -> tuple[Array, Array]:
    """Return the row and the column of each item in rows of these lengths."""
    rows = np.arange(len(lengths)).repeat(lengths)
    return rows, np.arange(len(rows)) - (np.add.accumulate(lengths) - lengths).take(rows)


def _find_longest(lengths: Array) -> int:
    return max(find_bounds(lengths)[1], 0)


def _lengths_from_splits(splits: Array) -> Array:
    gaps: Array = splits[1:] - splits[:-1]
    return gaps


def splits_from_lengths(lengths: Array) -> Array:
    splits = np.zeros(len(lengths) + 1, np.int64)
    np.add.accumulate(lengths, dtype=np.int64, out=splits[1:])
    return splits


def index_ragged_rows(lengths: Array) -> tuple[Array, Array]:
    """Return the indices and the shape of a sparse matrix whose rows start with this many values each."""
    return np.array(locate_items(lengths)).T.copy(), np.array([len(lengths), _find_longest(lengths)])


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


def bincount(splits: Array, values: Array, size: int, weights: Array, is_binary: bool) -> Any:
    check_splits(splits, len(values))
    if weights.size not in (0, len(values)):
        raise ValueError("the weights must be empty or match the values")
    height = len(splits) - 1
    return count_into_bins(
        values, np.arange(height).repeat(_lengths_from_splits(splits)), (height, size), weights, is_binary
    )


def _count_per_row(kind: str, partition: Array, rows: int | None) -> Array:
    """Return the length of each row that a partition describes. `rows` is their number, if known."""
    if partition.ndim != 1:
        raise ValueError(f"a partition must be a vector, got shape {partition.shape}")
    if not is_sorted(partition):
        raise ValueError("a partition must not decrease")
    if kind == "ROW_SPLITS" and partition[:1].tolist() == [0] and rows in (None, len(partition) - 1):
        return _lengths_from_splits(partition)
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
    sizes: list[int] = []
    indices: list[Array] = []
    for kind, partition in list(zip(kinds, partitions, strict=True))[rows is not None :]:
        lengths = _count_per_row(kind, partition, rows)
        rows = int(np.add.reduce(lengths))
        shapes.check_size((rows,), lengths.dtype)
        parents, columns = locate_items(lengths)
        indices = [*([index[parents] for index in indices] or [parents]), columns]
        sizes = [*(sizes or [len(lengths)]), _find_longest(lengths)]
    if not indices or rows != len(values):
        raise ValueError(f"the partitions must divide the {len(values)} values into rows")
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
    sizes = [len(nested_splits[0]) - 1]
    columns = [np.arange(sizes[0])]
    uniform = [np.full(math.prod(values.shape[:axis]), values.shape[axis]) for axis in range(1, values.ndim)]
    for lengths in (*map(_lengths_from_splits, nested_splits), *uniform):
        parents, places = locate_items(lengths)
        columns = [*(column.take(parents) for column in columns), places]
        sizes.append(_find_longest(lengths))
    return np.stack(columns, 1), values.flatten(), [*sizes[: len(nested_splits) + 1], *values.shape[1:]]
