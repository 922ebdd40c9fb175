"""Reading serialized `tf.train.SequenceExample` records, whose feature lists have a row of values for each step."""

from __future__ import annotations

import math
import secrets
from collections.abc import Sequence
from typing import Any

import numpy as np
from google.protobuf.message import DecodeError

from opwright.core.dtypes import STRING, Array, DType, name_of
from opwright.formats.examples import MergedFeatures, SequenceExample
from opwright.kernels.array.filling import allocate_zeros
from opwright.kernels.parsing.examples import (
    LIST_KINDS,
    Records,
    Wanted,
    check_kinds,
    list_names,
    list_parts,
    parse_messages,
    read_each,
)
from opwright.kernels.sparse.ragged import locate_nested_items, splits_from_lengths


def _draw_marker(dtype: DType) -> Any:
    """A value that the data is unlikely to hold, and that its author cannot foresee."""
    if dtype == STRING:
        return secrets.token_hex(8).encode()
    return secrets.randbits(63) if dtype.kind == "i" else secrets.randbits(24) * 2.0**100


def _parse_steps(steps: list[bytes], name: str, dtype: DType) -> tuple[Array, Array]:
    """Return the values of serialized `Feature` messages in one vector, and how many each has.

    Protobuf appends the lists of messages that are joined, which is far quicker than making an object of each step.
    A marker after each step shows where its values end. If the data holds the marker too, another is drawn.
    """
    kind, damage = LIST_KINDS[name_of(dtype)], f"a step of the feature list {name!r} is not a serialized Feature"
    while True:
        marker = _draw_marker(dtype)
        separator = MergedFeatures(**{kind: {"value": [marker]}}).SerializeToString()
        try:
            merged = MergedFeatures.FromString(separator.join([*steps, b""]))
        except DecodeError:
            raise ValueError(damage) from None
        check_kinds(filter(merged.HasField, LIST_KINDS.values()), name, dtype)
        values = np.array(getattr(merged, kind).value, dtype)
        is_marker = values == np.array(marker, dtype)
        (ends,) = is_marker.nonzero()
        if len(ends) < len(steps):
            raise ValueError(damage)
        if len(ends) == len(steps):
            return values[~is_marker], np.diff(ends, prepend=-1) - 1


class _FeatureLists:
    """The wanted feature lists of a batch of records."""

    def __init__(self, shape: tuple[int, ...], names: Sequence[str]) -> None:
        self._shape = shape
        # Each has the serialized steps of all records, and their number in each, or `None` where it is missing.
        self._columns: dict[str, tuple[list[bytes], list[int | None]]] = {name: ([], []) for name in names}

    def add(self, feature_lists: Any) -> None:
        """Take in the next record, as its map from names to `FeatureList` messages."""
        for name, (steps, counts) in self._columns.items():
            if (feature_list := feature_lists.get(name)) is None:
                counts.append(None)
            else:
                steps += (own_steps := feature_list.feature[:])
                counts.append(len(own_steps))

    def _read_flat(self, name: str, dtype: DType, may_lack: bool = True) -> tuple[Array, Array, Array]:
        """Return all values in one vector, how many each step has, and how many steps each record has."""
        steps, counts = self._columns[name]
        if not may_lack and None in counts:
            raise ValueError(
                f"record {counts.index(None)} lacks the feature list {name!r}; "
                "to read it as empty, add it to feature_list_dense_missing_assumed_empty"
            )
        return *_parse_steps(steps, name, dtype), np.array([count or 0 for count in counts], np.int64)

    def read_sparse(self, name: str, dtype: DType) -> tuple[Array, Array, Array]:
        values, value_counts, step_counts = self._read_flat(name, dtype)
        coordinates, sizes = locate_nested_items([step_counts, value_counts])
        first_axis = 0 if self._shape else 1
        return np.stack(coordinates[first_axis:], 1), values, np.array(sizes[first_axis:])

    def read_dense(self, name: str, dtype: DType, shape: Any, may_lack: bool) -> tuple[Array, Array]:
        if shape is None or None in shape:
            raise ValueError(f"a step of the feature list {name!r} must have a known shape, got {shape}")
        values, value_counts, step_counts = self._read_flat(name, dtype, may_lack)
        size, longest = math.prod(shape), int(step_counts.max(initial=0))
        if (wrong := value_counts[value_counts != size]).size:
            raise ValueError(f"a step of the feature list {name!r} has {wrong[0]} values, but its shape is {shape}")
        padded = allocate_zeros((len(step_counts), longest, size), dtype)
        padded[np.arange(longest) < step_counts[:, None]] = values.reshape(len(value_counts), size)
        return padded.reshape(*self._shape, longest, *shape), step_counts.reshape(self._shape)

    def read_ragged(self, name: str, dtype: DType) -> tuple[Array, Array, Array]:
        values, value_counts, step_counts = self._read_flat(name, dtype)
        return values, splits_from_lengths(step_counts), splits_from_lengths(value_counts)


def parse_sequences(
    serialized: Array, context: tuple[Wanted, Wanted, Wanted], sparse: Wanted, dense: Wanted, ragged: Wanted
) -> tuple[list[Array], ...]:
    """Return the outputs of `ParseSequenceExampleV2`. `context` has the sparse, dense and ragged context features."""
    records = Records(serialized.shape, *context)
    lists = _FeatureLists(serialized.shape, list_names(sparse, dense, ragged))
    for record in parse_messages(SequenceExample, serialized):
        records.add(record.context.feature)
        lists.add(record.feature_lists.feature_list)
    return (
        *records.list_outputs(),
        *list_parts(read_each(lists.read_sparse, sparse), 3),
        *list_parts(read_each(lists.read_dense, dense), 2),
        *list_parts(read_each(lists.read_ragged, ragged), 3),
    )
