"""Reading the features of serialized `tf.train.Example` records into arrays."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from google.protobuf.message import DecodeError

from opwright.core.dtypes import STRING, Array, DType, name_of
from opwright.formats.examples import Example
from opwright.kernels.array.filling import fill
from opwright.kernels.sparse.ragged import rows_to_sparse, splits_from_lengths
from opwright.kernels.string.text import as_bytes

LIST_KINDS = {"string": "bytes_list", "float32": "float_list", "int64": "int64_list"}
Wanted = Sequence[Sequence[Any]]
"""The keys of some features, and then a sequence for each of their settings."""


def parse_messages(message_class: Any, serialized: Array) -> Iterator[Any]:
    """Yield one record at a time. Protobuf takes several times as long over each if thousands are alive at once."""
    try:
        yield from map(message_class.FromString, serialized.ravel().tolist())
    except DecodeError:
        raise ValueError(f"a record is not a serialized tf.train.{message_class.__name__}") from None


def _read_name(key: Array | str) -> str:
    """Return a feature's name as protobuf's maps have it, whether it was given as an input or as an attr."""
    return as_bytes(np.asarray(key, STRING).item()).decode(errors="replace")


def list_names(*kinds: Wanted) -> list[str]:
    return [_read_name(key) for wanted in kinds if wanted for key in wanted[0]]


def read_each(read: Callable[..., Any], wanted: Wanted) -> list[Any]:
    return [read(_read_name(key), *settings) for key, *settings in zip(*wanted, strict=True)]


def list_parts(features: Sequence[Sequence[Array]], count: int) -> list[list[Array]]:
    """Regroup the `count` arrays of each feature as an op's outputs, which are each one array for every feature."""
    return [[feature[part] for feature in features] for part in range(count)]


def check_kinds(kinds: Iterable[str | None], name: str, dtype: DType) -> None:
    """Refuse a feature that some record holds in another kind of list than the one for `dtype`."""
    if others := set(kinds) - {None, LIST_KINDS[name_of(dtype)]}:
        raise ValueError(f"the feature {name!r} is read as {name_of(dtype)}, but a record has a {others.pop()}")


class _Column(NamedTuple):
    values: list[Any]
    lengths: list[int]
    kinds: list[str | None]
    """The kind of list in each record, or `None` where the record lacks the feature."""


class Records:
    """The wanted features of a batch of records."""

    def __init__(self, shape: tuple[int, ...], sparse: Wanted, dense: Wanted, ragged: Wanted) -> None:
        self._shape, self._sparse, self._dense, self._ragged = shape, sparse, dense, ragged
        self._columns = {name: _Column([], [], []) for name in list_names(sparse, dense, ragged)}

    def add(self, features: Any) -> None:
        """Take in the next record, as its map from names to `Feature` messages."""
        for name, (values, lengths, kinds) in self._columns.items():
            feature = features.get(name)
            kind = None if feature is None else feature.WhichOneof("kind")
            # A slice copies a repeated field several times as fast as iterating over it does.
            row = getattr(feature, kind).value[:] if kind else ()
            values += row
            lengths.append(len(row))
            kinds.append(kind)

    def list_outputs(self) -> list[list[Array]]:
        """Return the outputs of `ParseExampleV2`."""
        return [
            *list_parts(read_each(self._read_sparse, self._sparse), 3),
            read_each(self._read_dense, self._dense),
            *list_parts(read_each(self._read_ragged, self._ragged), 2),
        ]

    def _get_column(self, name: str, dtype: DType) -> _Column:
        column = self._columns[name]
        check_kinds(column.kinds, name, dtype)
        return column

    def _read_flat(self, name: str, dtype: DType) -> tuple[Array, Array]:
        """Return the values of all records in one vector, and how many each record has."""
        values, lengths, _ = self._get_column(name, dtype)
        return np.fromiter(values, dtype, len(values)), np.array(lengths, np.int64)

    def _read_sparse(self, name: str, dtype: DType) -> tuple[Array, Array, Array]:
        values, lengths = self._read_flat(name, dtype)
        indices, values, shape = rows_to_sparse(lengths, values)
        return (indices, values, shape) if self._shape else (indices[:, 1:], values, shape[1:])

    def _read_ragged(self, name: str, dtype: DType) -> tuple[Array, Array]:
        values, lengths = self._read_flat(name, dtype)
        return values, splits_from_lengths(lengths) if self._shape else lengths[:0]

    def _read_dense(self, name: str, default: Array, shape: Any) -> Array:
        if shape is None or None in shape[1:]:
            raise ValueError(f"only the first size of the feature {name!r} may be unknown, got {shape}")
        if None in shape:
            return self._read_padded(name, default, shape[1:])
        size, (values, lengths, kinds) = math.prod(shape), self._get_column(name, default.dtype)
        given = np.fromiter(values, default.dtype, len(values))
        if lengths.count(size) == len(lengths):
            return given.reshape(self._shape + shape)
        for place, (length, kind) in enumerate(zip(lengths, kinds, strict=True)):
            if kind is None and not default.size:
                if size:
                    raise ValueError(f"record {place} lacks the feature {name!r}, which has no default")
            elif (count := length if kind else default.size) != size:
                raise ValueError(f"record {place} has {count} values of {name!r}, whose shape is {shape}")
        rows = np.tile(default.ravel(), (len(lengths), 1))
        rows[np.flatnonzero(lengths)] = given.reshape(-1, size)
        return rows.reshape(self._shape + shape)

    def _read_padded(self, name: str, padding: Array, item_shape: tuple[int, ...]) -> Array:
        values, lengths = self._read_flat(name, padding.dtype)
        size, longest = math.prod(item_shape), int(lengths.max(initial=0))
        if not size or (lengths % size).any() or padding.size != 1:
            raise ValueError(f"the feature {name!r} needs whole items of shape {item_shape}, and one value to pad with")
        padded = fill((len(lengths), longest), padding.reshape(()))
        padded[np.arange(longest) < lengths[:, None]] = values
        return padded.reshape(*self._shape, longest // size, *item_shape)


def parse(serialized: Array, sparse: Wanted, dense: Wanted, ragged: Wanted) -> tuple[list[Array], ...]:
    """Return the outputs of `ParseExampleV2`.

    `sparse` and `ragged` are each a pair of keys and dtypes; `dense` is keys, defaults and shapes.
    """
    records = Records(serialized.shape, sparse, dense, ragged)
    for record in parse_messages(Example, serialized):
        records.add(record.features.feature)
    return tuple(records.list_outputs())
