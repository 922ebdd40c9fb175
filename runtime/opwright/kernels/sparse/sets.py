"""Sets of values, each along the last axis of a dense or a sparse array."""

from __future__ import annotations

import collections
import operator
from typing import Any, NamedTuple

import numpy as np

from opwright.core.dtypes import Array, DType
from opwright.kernels.array.filling import allocate_zeros
from opwright.kernels.shared.coordinates import check_coordinates, make_sort_keys
from opwright.kernels.shared.indices import ravel_coordinates, unravel_positions
from opwright.kernels.sparse.ragged import lists_to_sparse

_OPERATIONS = {"a-b": operator.sub, "b-a": lambda a, b: b - a, "intersection": operator.and_, "union": operator.or_}


class Sets(NamedTuple):
    """An array of sets. Those that are not empty are listed by their row-major positions."""

    members: dict[int, set[Any]]
    shape: tuple[int, ...]
    dtype: DType


def read_dense(array: Array) -> Sets:
    if array.ndim < 2:
        raise ValueError(f"an array of sets needs at least two axes, got shape {array.shape}")
    rows = array.reshape(-1, array.shape[-1]).tolist() if array.size else []
    return Sets(dict(enumerate(map(set, rows))), array.shape[:-1], array.dtype)


def read_sparse(indices: Array, values: Array, shape: Array, must_be_sorted: bool) -> Sets:
    if values.ndim != 1 or shape.ndim != 1 or len(shape) < 2 or indices.shape != values.shape + shape.shape:
        raise ValueError("a sparse array of sets needs at least two axes, and a row of indices for each value")
    check_coordinates(indices, shape)
    if must_be_sorted and (np.diff(make_sort_keys(indices)) <= 0).any():
        raise ValueError("the indices are repeated or out of order")
    sizes, members = tuple(shape[:-1].tolist()), collections.defaultdict(set)
    for position, value in zip(ravel_coordinates(indices[:, :-1], sizes).tolist(), values.tolist(), strict=True):
        members[position].add(value)
    return Sets(members, sizes, values.dtype)


def combine(first: Sets, second: Sets, operation: str) -> tuple[Array, Array, list[int]]:
    if first.shape != second.shape:
        raise ValueError(f"the shapes must agree before the last axis, got {first.shape} and {second.shape}")
    positions, empty = sorted(first.members.keys() | second.members.keys()), set[Any]()
    results = [
        sorted(_OPERATIONS[operation](first.members.get(p, empty), second.members.get(p, empty))) for p in positions
    ]
    places, values, (_, longest) = lists_to_sparse(results, first.dtype)
    outer = unravel_positions(np.array(positions, np.int64)[places[:, 0]], first.shape)
    return np.column_stack([*outer, places[:, 1]]), values, [*first.shape, int(longest)]


def count_members(sets: Sets) -> Array:
    counts = allocate_zeros(sets.shape, np.dtype(np.int32))
    counts.put(list(sets.members), list(map(len, sets.members.values())))
    return counts
