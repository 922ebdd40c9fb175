"""Feature crosses: for each row, every way to take one value from each of several columns."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from opwright.core.dtypes import STRING, Array
from opwright.core.shapes import check_size
from opwright.kernels.shared import hashes
from opwright.kernels.shared.indices import check_indices, is_sorted
from opwright.kernels.sparse.ragged import check_splits, locate_items, rows_to_sparse, splits_from_lengths

_SEPARATOR = b"_X_"


class Column(NamedTuple):
    """One feature: its values, one row after another, and how many each row has."""

    values: Array
    lengths: Array
    is_dense: bool = False


def _read_sparse(indices: Array, values: Array, shape: Array) -> Column:
    if values.ndim != 1 or indices.shape != (len(values), 2) or shape.shape != (2,):
        raise ValueError("each sparse input must be a matrix, with a row of indices for each value")
    rows, height = indices[:, 0], shape.item(0)
    check_size((height,), indices.dtype)
    check_indices(rows, height, "the rows")
    if not is_sorted(rows):
        raise ValueError("the rows of a sparse input are out of order; sort them with SparseReorder")
    return Column(values, np.bincount(rows, minlength=height))


def _read_dense(values: Array) -> Column:
    if values.ndim != 2:
        raise ValueError(f"each dense input must be a matrix, got shape {values.shape}")
    return Column(values.ravel(), np.full(len(values), values.shape[1]), is_dense=True)


def _read_ragged(values: Array, splits: Array) -> Column:
    if values.ndim != 1 or splits.ndim != 1:
        raise ValueError("the values and the splits of each ragged input must be vectors")
    check_splits(splits, len(values))
    return Column(values, np.diff(splits).astype(np.int64))


def read_columns(indices: list[Array], values: list[Array], shapes: list[Array], dense: list[Array]) -> list[Column]:
    return [*map(_read_sparse, indices, values, shapes), *map(_read_dense, dense)]


def _choose_values(columns: Sequence[Column]) -> tuple[Array, list[Array]]:
    """Return the number of crosses in each row, and for each column the place of its value in every cross."""
    if len(heights := {len(column.lengths) for column in columns}) != 1:
        raise ValueError(f"there must be inputs, and all with one number of rows; got {sorted(heights)}")
    lengths = np.array([column.lengths for column in columns])
    check_size((int(min(lengths.prod(0, float).sum(), 2.0**63)), len(columns)), lengths.dtype)
    counts = lengths.prod(0)
    rows, remaining = locate_items(counts)
    places = []
    for own in lengths[::-1]:  # The last column changes fastest.
        remaining, within = np.divmod(remaining, own.take(rows))
        places.append((own.cumsum() - own).take(rows) + within)
    return counts, places[::-1]


def _join_texts(columns: Sequence[Column], separator: bytes) -> tuple[Array, Array]:
    counts, places = _choose_values(columns)
    texts = (
        c.values if c.values.dtype == STRING else np.array([b"%d" % n for n in c.values.tolist()], STRING)
        for c in columns
    )
    crosses = zip(*(each.take(chosen).tolist() for each, chosen in zip(texts, places, strict=True)), strict=True)
    return counts, np.fromiter(map(separator.join, crosses), STRING, len(places[0]))


def _chain_hashes(columns: Sequence[Column], key: int | None, bucket_count: int) -> tuple[Array, Array]:
    """Combine the columns, whose values are hashes already, starting from `key` if there is one."""
    counts, places = _choose_values(columns)
    chosen = [column.values.take(each) for column, each in zip(columns, places, strict=True)]
    start = [] if key is None else [np.array([key % 2**64], np.uint64)]
    chained = functools.reduce(hashes.chain_fingerprints, start + chosen)
    return counts, chained % np.uint64(bucket_count if bucket_count > 0 else np.iinfo(np.int64).max)


def _fingerprint_strings(column: Column) -> Column:
    """Strings are hashed, and an integer stands for itself."""
    values = column.values
    return column._replace(
        values=hashes.fingerprint(values.tolist()) if values.dtype == STRING else values.astype(np.uint64)
    )


def _cross(columns: Sequence[Column], is_hashed: bool, key: int, bucket_count: int) -> tuple[Array, Array]:
    if is_hashed:
        return _chain_hashes(list(map(_fingerprint_strings, columns)), key, bucket_count)
    return _join_texts(columns, _SEPARATOR)


def cross(columns: Sequence[Column], is_hashed: bool, key: int, bucket_count: int) -> tuple[Array, Array, Array]:
    return rows_to_sparse(*_cross(columns, is_hashed, key, bucket_count))


def cross_texts(columns: Sequence[Column], separator: bytes) -> tuple[Array, Array, Array]:
    return rows_to_sparse(*_join_texts(columns, separator))


def cross_salted(columns: Sequence[Column], bucket_count: int, salt: Array, is_strong: bool) -> tuple[Array, ...]:
    def hash_values(column: Column) -> Column:
        values = column.values
        if values.dtype != STRING:
            if column.is_dense and not is_strong:
                return _fingerprint_strings(column)
            values = values.astype("<u4").view("V4")  # TensorFlow hashes only the low four bytes of an integer.
        texts = values.tolist()
        return column._replace(values=hashes.siphash(texts, salt.tolist()) if is_strong else hashes.fingerprint(texts))

    return rows_to_sparse(*_chain_hashes(list(map(hash_values, columns)), None, bucket_count))


def cross_ragged(
    ragged: tuple[list[Array], list[Array]],
    others: list[Column],
    order: str,
    is_hashed: bool,
    key: int,
    bucket_count: int,
) -> tuple[Array, Array]:
    by_kind = {
        "R": list(map(_read_ragged, *ragged)),
        "S": [column for column in others if not column.is_dense],
        "D": [column for column in others if column.is_dense],
    }
    if sorted(order) != sorted(kind for kind, columns in by_kind.items() for _ in columns):
        raise ValueError(f"`input_order` needs an R, an S or a D for each ragged, sparse or dense input, got {order!r}")
    counts, values = _cross([by_kind[kind].pop(0) for kind in order], is_hashed, key, bucket_count)
    return values, splits_from_lengths(counts)
