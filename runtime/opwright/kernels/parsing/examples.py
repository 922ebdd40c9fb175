"""Reading the features of serialized `tf.train.Example` records into arrays."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from google.protobuf.message import DecodeError

from opwright.core.dtypes import STRING, Array, DType, name_of
from opwright.core.shapes import check_size
from opwright.formats.examples import Example
from opwright.kernels.sparse.ragged import index_ragged_rows

LIST_KINDS = {"string": "bytes_list", "float32": "float_list", "int64": "int64_list"}


def parse_messages(message_class: Any, serialized: Array) -> list[Any]:
    try:
        return list(map(message_class.FromString, serialized.ravel().tolist()))
    except DecodeError:
        raise ValueError(f"a record is not a serialized tf.train.{message_class.__name__}") from None


def encode_key(key: Array | str | bytes) -> bytes:
    """Return a feature's name as bytes, whether it was given as an input or as an attr."""
    return key.encode(errors="surrogateescape") if isinstance(key, str) else bytes(np.asarray(key, STRING).item())


def check_kinds(kinds: Iterable[str | None], key: bytes, dtype: DType) -> None:
    """Refuse a feature that some record holds in another kind of list than the one for `dtype`."""
    if others := set(kinds) - {None, LIST_KINDS[name_of(dtype)]}:
        name = key.decode(errors="replace")
        raise ValueError(f"the feature {name!r} is read as {name_of(dtype)}, but a record has a {others.pop()}")


class Records:
    """A batch of `Features` messages, from which one feature is read at a time."""

    def __init__(self, messages: Sequence[Any], shape: tuple[int, ...]) -> None:
        self._features, self._shape = [message.feature for message in messages], shape

    def _read_rows(self, key: bytes, dtype: DType) -> list[Any]:
        """Return each record's values of a feature, or `None` where the record lacks it."""
        name = key.decode(errors="replace")
        features = [record.get(name) for record in self._features]
        kinds = [None if feature is None else feature.WhichOneof("kind") for feature in features]
        check_kinds(kinds, key, dtype)
        # A slice copies a repeated field several times as fast as iterating over it does.
        return [kind and getattr(feature, kind).value[:] for feature, kind in zip(features, kinds, strict=True)]

    def _read_flat(self, key: bytes, dtype: DType) -> tuple[Array, Array]:
        """Return the values of all records in one vector, and how many each record has."""
        rows = [row or () for row in self._read_rows(key, dtype)]
        return np.fromiter(itertools.chain.from_iterable(rows), dtype), np.array(list(map(len, rows)), np.int64)

    def read_sparse(self, key: bytes, dtype: DType) -> tuple[Array, Array, Array]:
        values, lengths = self._read_flat(key, dtype)
        indices, shape = index_ragged_rows(lengths)
        return (indices, values, shape) if self._shape else (indices[:, 1:], values, shape[1:])

    def read_ragged(self, key: bytes, dtype: DType) -> tuple[Array, Array]:
        values, lengths = self._read_flat(key, dtype)
        return values, np.append(0, np.cumsum(lengths)) if self._shape else lengths[:0]

    def read_dense(self, key: bytes, default: Array, shape: Any) -> Array:
        if shape is None or None in shape[1:]:
            raise ValueError(f"only the first size of the feature {key!r} may be unknown, got {shape}")
        if None in shape:
            return self._read_padded(key, default, shape[1:])
        size, rows = math.prod(shape), self._read_rows(key, default.dtype)
        for place, row in enumerate(rows):
            if row is None and size and not default.size:
                raise ValueError(f"record {place} lacks the feature {key!r}, which has no default")
            rows[place] = default.ravel().tolist() if row is None else row
            if len(rows[place]) != size:
                raise ValueError(f"record {place} has {len(rows[place])} values of {key!r}, whose shape is {shape}")
        return np.array(rows, default.dtype).reshape(self._shape + shape)

    def _read_padded(self, key: bytes, padding: Array, item_shape: tuple[int, ...]) -> Array:
        values, lengths = self._read_flat(key, padding.dtype)
        size, longest = math.prod(item_shape), int(lengths.max(initial=0))
        if not size or (lengths % size).any() or padding.size != 1:
            raise ValueError(f"the feature {key!r} needs whole items of shape {item_shape}, and one value to pad with")
        check_size((len(lengths), longest), STRING)
        padded = np.full((len(lengths), longest), padding.reshape(()), padding.dtype)
        padded[np.arange(longest) < lengths[:, None]] = values
        return padded.reshape(*self._shape, longest // size, *item_shape)


def parse(
    serialized: Array, sparse: Sequence[Sequence[Any]], dense: Sequence[Sequence[Any]], ragged: Sequence[Sequence[Any]]
) -> tuple[list[Array], ...]:
    """Return the outputs of `ParseExampleV2`.

    `sparse` and `ragged` are each a pair of keys and dtypes; `dense` is keys, defaults and shapes.
    """
    messages = [record.features for record in parse_messages(Example, serialized)]
    return read_features(Records(messages, serialized.shape), sparse, dense, ragged)


def read_features(
    records: Records, sparse: Sequence[Sequence[Any]], dense: Sequence[Sequence[Any]], ragged: Sequence[Sequence[Any]]
) -> tuple[list[Array], ...]:
    readers: list[tuple[Any, Any]] = [
        (records.read_sparse, sparse),
        (records.read_dense, dense),
        (records.read_ragged, ragged),
    ]
    sparse_features, dense_features, ragged_features = (
        [read(encode_key(key), *rest) for key, *rest in zip(*wanted, strict=True)] for read, wanted in readers
    )
    return (
        *([feature[part] for feature in sparse_features] for part in range(3)),
        dense_features,
        *([feature[part] for feature in ragged_features] for part in range(2)),
    )
