"""The Levenshtein distance between the rows of two sparse arrays."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from opwright.core.dtypes import Array
from opwright.kernels.array.filling import allocate_zeros
from opwright.kernels.shared.indices import ravel_coordinates


def measure_distances(
    hypothesis_indices: Array,
    hypothesis_values: Array,
    hypothesis_shape: Array,
    truth_indices: Array,
    truth_values: Array,
    truth_shape: Array,
    normalize: bool,
) -> Array:
    shape = tuple(np.maximum(hypothesis_shape, truth_shape)[:-1].tolist())
    distances = allocate_zeros(shape, np.dtype(np.float32))
    hypotheses = _group_rows(hypothesis_indices, hypothesis_values, shape)
    truths = _group_rows(truth_indices, truth_values, shape)
    for row in hypotheses.keys() | truths.keys():
        truth = truths.get(row, [])
        edits = _count_edits(hypotheses.get(row, []), truth)
        distances.flat[row] = edits if not normalize else edits / len(truth) if truth else math.inf
    return distances


def _group_rows(indices: Array, values: Array, shape: tuple[int, ...]) -> dict[int, list[Any]]:
    """Return the values of each row that has any, by the row's flat index."""
    rows = ravel_coordinates(indices[:, :-1], shape)
    order = np.lexsort((indices[:, -1], rows))
    numbers, starts = np.unique(rows[order], return_index=True)
    items, bounds = values[order].tolist(), [*starts.tolist(), len(values)]
    return {row: items[start:end] for row, start, end in zip(numbers.tolist(), bounds, bounds[1:], strict=False)}


def _count_edits(first: list[Any], second: list[Any]) -> int:
    """Myers's bit-vector algorithm (1999), in which one integer holds a whole column of the table of distances.

    Bit `i` of `rises` or `falls` says that the distance goes up or down by one from row `i` to the next.
    """
    places: dict[Any, int] = {}
    for place, item in enumerate(first):
        places[item] = places.get(item, 0) | 1 << place
    rises = every_row = (1 << len(first)) - 1
    falls = 0
    for item in second:
        matches = places.get(item, 0) | falls
        equals_diagonal = ((matches & rises) + rises) ^ rises | matches
        rises_across = (falls | ~(equals_diagonal | rises)) << 1 | 1
        falls_across = (rises & equals_diagonal) << 1
        rises = (falls_across | ~(equals_diagonal | rises_across)) & every_row
        falls = rises_across & equals_diagonal & every_row
    return len(second) + rises.bit_count() - falls.bit_count()
