"""Arrays of byte strings."""

from __future__ import annotations

import itertools
import math
import operator
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from opwright.core.dtypes import STRING, Array
from opwright.core.shapes import check_size
from opwright.kernels.shared.axes import reduce_shape
from opwright.kernels.shared.indices import check_indices
from opwright.kernels.sparse.ragged import check_splits, index_ragged_rows

_CONTINUATION_BYTES = bytes(range(0x80, 0xC0))
_CHARACTER = re.compile(rb".[\x80-\xbf]*", re.DOTALL)


def encode_attr(text: str) -> bytes:
    """Return the bytes that a string attr was read from, even if they are not valid UTF-8."""
    return text.encode(errors="surrogateescape")


def map_elements(function: Callable[[Any], Any], items: Array, dtype: Any = STRING) -> Array:
    """Apply a Python function to each element, and keep the array's shape."""
    return np.fromiter(map(function, items.ravel().tolist()), dtype, items.size).reshape(items.shape)


def change_case(texts: Array, method: str, encoding: str) -> Array:
    if not encoding:
        return map_elements(getattr(bytes, method), texts)
    return map_elements(lambda text: getattr(text.decode(errors="replace"), method)().encode(), texts)


def strip(texts: Array) -> Array:
    return map_elements(bytes.strip, texts)


def measure_lengths(texts: Array, unit: str) -> Array:
    return map_elements(len if unit == "BYTE" else _count_characters, texts, np.int32)


def _count_characters(text: bytes) -> int:
    return len(text.translate(None, _CONTINUATION_BYTES))


def join(arrays: Sequence[Array], separator: str) -> Array:
    """Join the matching strings of the arrays. Each array is a scalar, or has the shape of the result."""
    largest = max(arrays, key=operator.attrgetter("ndim"))
    columns = [array.ravel().tolist() if array.ndim else [array.item()] * largest.size for array in arrays]
    return _join_rows(zip(*columns, strict=True), separator, largest.shape)


def _join_rows(rows: Iterable[Sequence[bytes]], separator: str, shape: tuple[int, ...]) -> Array:
    return np.fromiter(map(encode_attr(separator).join, rows), STRING, math.prod(shape)).reshape(shape)


def join_along(texts: Array, axes: tuple[int, ...], keep_dims: bool, separator: str) -> Array:
    # The joined axes go last, with the one that is listed first innermost.
    inner = [axis % texts.ndim for axis in reversed(axes)]
    order = [axis for axis in range(texts.ndim) if axis not in inner] + inner
    count, shape = math.prod(texts.shape[axis] for axis in inner), reduce_shape(texts.shape, axes, keep_dims)
    return _join_rows(texts.transpose(order).reshape(math.prod(shape), count).tolist(), separator, shape)


def _as_sparse(rows: list[list[bytes]]) -> tuple[Array, Array, Array]:
    """Return the indices, values and shape of a sparse matrix that holds these rows."""
    indices, shape = index_ragged_rows(np.fromiter(map(len, rows), np.int64, len(rows)))
    return indices, np.fromiter(itertools.chain.from_iterable(rows), STRING, len(indices)), shape


def split(texts: Array, separator: bytes, most: int) -> tuple[Array, Array, Array]:
    def cut(text: bytes) -> list[bytes]:
        found = text.split(separator or None, most) if most else [text]
        # At white space, TensorFlow counts the end of the text as a cut.
        return [*found, b""] if not separator and len(found) == most else found

    return _as_sparse(list(map(cut, texts.tolist())))


def split_at_any(texts: Array, delimiters: bytes, skips_empty: bool) -> tuple[Array, Array, Array]:
    unified = bytes.maketrans(delimiters, delimiters[:1] * len(delimiters))

    def cut(text: bytes) -> list[bytes]:
        if not delimiters or not text:
            return [bytes([byte]) for byte in text]
        return [piece for piece in text.translate(unified).split(delimiters[:1]) if piece or not skips_empty]

    return _as_sparse(list(map(cut, texts.tolist())))


def make_ngrams(
    words: Array, splits: Array, widths: Sequence[int], texts: tuple[str, str, str], padding: int, keeps_short: bool
) -> tuple[Array, Array]:
    """Return the n-grams and their row splits. `texts` are the separator, the left pad and the right pad."""
    separator, left, right = map(encode_attr, texts)
    check_splits(splits, len(words))

    def join_runs(row: list[bytes], width: int) -> list[bytes]:
        pads = width - 1 if padding < 0 else min(padding, width - 1)
        if pads:
            check_size((len(row) + 2 * pads, min(width, len(row) + 2 * pads)), STRING)
        padded = [left] * pads + row + [right] * pads
        count = len(padded) - width + 1
        return (
            list(map(separator.join, zip(*[padded[n : n + count] for n in range(width)], strict=True)))
            if count > 0
            else []
        )

    rows, listed = [], words.tolist()
    for start, stop in itertools.pairwise(splits.tolist()):
        row = listed[start:stop]
        found = [run for width in widths for run in join_runs(row, width)] if listed else []
        rows.append(join_runs(row, len(row) + 2 * max(padding, 0)) if row and keeps_short and not found else found)
    return np.fromiter(itertools.chain.from_iterable(rows), STRING), np.array(
        [0, *itertools.accumulate(map(len, rows))]
    )


def name_shard(stem: Array, shard: Array, count: Array) -> bytes:
    return b"%s-%05d-of-%05d" % (stem.item(), shard.item(), count.item())


def hash_to_buckets(texts: Array, count: int, hash_all: Callable[..., Array], *key: Sequence[int]) -> Array:
    return (hash_all(texts.ravel().tolist(), *key) % np.uint64(count)).reshape(texts.shape)


def take_parts(texts: Array, starts: Array, lengths: Array, unit: str) -> Array:
    if starts.ndim:
        texts, starts, lengths = np.broadcast_arrays(texts, starts, lengths)
    items, is_bytes = texts.ravel().tolist(), unit == "BYTE"
    pieces = items if is_bytes else list(map(_CHARACTER.findall, items))
    sizes = np.fromiter(map(len, pieces), np.int64, len(pieces))
    if (is_outside := (starts.ravel() > sizes) | (starts.ravel() < -sizes)).any():
        place = is_outside.argmax()
        raise IndexError(f"the start {starts.item(place if starts.ndim else 0)} is outside {items[place][:50]!r}")

    def make_slice(start: int, length: int) -> slice:
        if length < 0:
            return slice(start, None if is_bytes else start)
        return slice(start, None if start < 0 <= start + length else start + length)

    slices = map(make_slice, starts.ravel().tolist(), lengths.ravel().tolist())
    parts = map(operator.getitem, pieces, slices) if starts.ndim else map(operator.itemgetter(*slices), pieces)
    return np.fromiter(parts if is_bytes else map(b"".join, parts), STRING, len(items)).reshape(texts.shape)


def join_segments(texts: Array, ids: Array, count: int, separator: str) -> Array:
    check_indices(ids, count, "segment_ids")
    shape = (count, *texts.shape[ids.ndim :])
    check_size(shape, STRING)
    width = math.prod(shape[1:])
    segments: list[list[bytes]] = [[] for _ in range(count * width)]
    targets = ids.reshape(-1, 1).astype(np.int64) * width + np.arange(width)
    for target, text in zip(targets.ravel().tolist(), texts.ravel().tolist(), strict=True):
        if text or segments[target]:  # TensorFlow puts no separator after the empty strings that start a segment.
            segments[target].append(text)
    return _join_rows(segments, separator, shape)
