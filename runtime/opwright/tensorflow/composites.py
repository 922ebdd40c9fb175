"""Sparse and ragged values, which a graph takes and returns as several arrays."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np


class SparseArray(NamedTuple):
    """An array of which only some elements are listed, as a signature takes and returns it.

    Attributes:
        indices: A row of coordinates for each value, `[values, rank]`.
        values: The listed elements, `[values]`.
        dense_shape: The shape of the whole array, `[rank]`.
    """

    indices: Any
    values: Any
    dense_shape: Any


class RaggedArray(NamedTuple):
    """An array whose rows differ in length, as a signature takes and returns it.

    Attributes:
        flat_values: The items of the innermost rows, one after another along the first axis.
        nested_row_splits: For each ragged axis, outermost first, where each of its rows starts, and then the end.
    """

    flat_values: Any
    nested_row_splits: Sequence[Any]

    def to_list(self) -> list[Any]:
        """Return the rows as nested lists."""
        rows: list[Any] = np.asarray(self.flat_values).tolist()
        for splits in reversed(self.nested_row_splits):
            rows = [rows[start:stop] for start, stop in itertools.pairwise(splits)]
        return rows


def split_sparse(value: Any) -> list[Any]:
    """Return the indices, values and shape of a `SparseArray`, of a tuple of the three, or of a SciPy array."""
    if hasattr(value, "tocoo"):
        listed = value.tocoo(copy=True)
        listed.sum_duplicates()  # This also puts the elements in row-major order, which sparse ops expect.
        return [np.stack(listed.coords, 1).astype(np.int64), listed.data, np.array(listed.shape, np.int64)]
    if hasattr(value, "dense_shape"):
        value = (value.indices, value.values, value.dense_shape)
    if not isinstance(value, tuple) or len(value) != len(SparseArray._fields):
        raise TypeError(f"expected `ow.SparseArray(indices, values, dense_shape)`, got {type(value).__name__}")
    indices, values, shape = value
    is_empty_list = isinstance(indices, list) and not indices
    return [np.empty((0, len(shape)), np.int64) if is_empty_list else indices, values, shape]


def split_ragged(value: Any, ragged_rank: int) -> list[Any]:
    """Return the flat values and then the row splits of a `RaggedArray`, or of nested lists."""
    if hasattr(value, "nested_row_splits"):
        if len(value.nested_row_splits) != ragged_rank:
            raise TypeError(f"expected {ragged_rank} ragged axes, got {len(value.nested_row_splits)}")
        return [value.flat_values, *value.nested_row_splits]
    nested_splits = []
    for _ in range(ragged_rank):
        if not isinstance(value, (list, np.ndarray)) or not all(isinstance(r, (list, np.ndarray)) for r in value):
            raise TypeError(f"expected an `ow.RaggedArray`, or lists that are nested {ragged_rank + 1} deep")
        nested_splits.append([0, *itertools.accumulate(map(len, value))])
        value = [item for row in value for item in row]
    return [value, *nested_splits]
