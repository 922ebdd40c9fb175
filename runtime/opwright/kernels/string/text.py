"""Arrays of byte strings."""

from __future__ import annotations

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
from opwright.kernels.sparse.ragged import check_splits, lists_to_sparse, locate_items, splits_from_lengths

_CONTINUATION_BYTES = bytes(range(0x80, 0xC0))
_CHARACTER = re.compile(rb".[\x80-\xbf]*", re.DOTALL)


def as_bytes(text: str | bytes) -> bytes:
    """Return the bytes of an input, or those that a string attr was read from, even if they are not valid UTF-8."""
    return text.encode(errors="surrogateescape") if isinstance(text, str) else text


def map_elements(function: Callable[[Any], Any], items: Array, dtype: Any = STRING) -> Array:
    """Apply a Python function to each element, and keep the array's shape."""
    return np.fromiter(map(function, items.ravel().tolist()), dtype, items.size).reshape(items.shape)


def change_case(texts: Array, method: str, encoding: str) -> Array:
    if not encoding:
        return map_elements(getattr(bytes, method), texts)
    return map_elements(lambda text: getattr(text.decode(errors="replace"), method)().encode(), texts)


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
    return np.fromiter(map(as_bytes(separator).join, rows), STRING, math.prod(shape)).reshape(shape)


def join_along(texts: Array, axes: tuple[int, ...], keep_dims: bool, separator: str) -> Array:
    # The joined axes go last, with the one that is listed first innermost.
    inner = [axis % texts.ndim for axis in reversed(axes)]
    order = [axis for axis in range(texts.ndim) if axis not in inner] + inner
    count, shape = math.prod(texts.shape[axis] for axis in inner), reduce_shape(texts.shape, axes, keep_dims)
    return _join_rows(texts.transpose(order).reshape(math.prod(shape), count).tolist(), separator, shape)


def split(texts: Array, separator: bytes, most: int) -> tuple[Array, Array, Array]:
    def cut(text: bytes) -> list[bytes]:
        found = text.split(separator or None, most) if most else [text]
        # At white space, TensorFlow counts the end of the text as a cut.
        return [*found, b""] if not separator and len(found) == most else found

    return lists_to_sparse(list(map(cut, texts.tolist())), STRING)


def split_at_any(texts: Array, delimiters: bytes, skips_empty: bool) -> tuple[Array, Array, Array]:
    unified = bytes.maketrans(delimiters, delimiters[:1] * len(delimiters))

    def cut(text: bytes) -> list[bytes]:
        if not delimiters or not text:
            return [bytes([byte]) for byte in text]
        return [piece for piece in text.translate(unified).split(delimiters[:1]) if piece or not skips_empty]

    return lists_to_sparse(list(map(cut, texts.tolist())), STRING)


def make_ngrams(
    words: Array, splits: Array, widths: Sequence[int], texts: tuple[str, str, str], padding: int, keeps_short: bool
) -> tuple[Array, Array]:
    """Return the n-grams and their row splits. `texts` are the separator, the left pad and the right pad."""
    separator, left, right = map(as_bytes, texts)
    check_splits(splits, len(words))

    if not len(words):
        return words.copy(), np.zeros_like(splits)
    lengths, pool = np.diff(splits).astype(np.int64), np.concatenate([words, np.array([left, right], STRING)])

    def join_runs(rows: Array, width: int, pads: int) -> tuple[Array, Array]:
        """Return the row of each run of this width in the given rows, and the run's text."""
        fitting = rows[lengths[rows] >= width - 2 * pads]
        if not len(fitting):
            return fitting, words[:0]
        check_size((int(lengths[fitting].sum()) + len(fitting) * (2 * pads - width + 1), width), STRING)
        places, firsts = locate_items(lengths[fitting] + (2 * pads - width + 1))
        owners, columns = fitting[places], firsts + np.arange(-pads, width - pads)[:, None]
        chosen = np.where(columns < 0, -2, np.where(columns < lengths[owners], splits[owners] + columns, -1))
        runs = zip(*pool.take(chosen).tolist(), strict=True)
        return owners, np.fromiter(map(separator.join, runs), STRING, len(owners))

    every_row = np.arange(len(lengths))
    found = [(every_row[:0], words[:0])]
    found += [join_runs(every_row, width, width - 1 if padding < 0 else min(padding, width - 1)) for width in widths]
    if keeps_short:
        is_short = lengths > 0
        is_short[np.concatenate([owners for owners, _ in found])] = False
        pads = max(padding, 0)
        for length in np.unique(lengths[is_short]).tolist():
            found.append(join_runs(every_row[is_short & (lengths == length)], length + 2 * pads, pads))
    owners, runs = map(np.concatenate, zip(*found, strict=True))
    return runs.take(owners.argsort(kind="stable")), splits_from_lengths(np.bincount(owners, minlength=len(lengths)))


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
