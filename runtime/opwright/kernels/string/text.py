"""Arrays of byte strings."""

from __future__ import annotations

import functools
import itertools
import math
import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from opwright.core.dtypes import STRING, Array
from opwright.core.shapes import check_size
from opwright.kernels.array.shapes import remembered
from opwright.kernels.shared.axes import reduced
from opwright.kernels.sparse.ragged import check_splits, left_aligned
from opwright.system.optional_imports import from_extra

_CONTINUATION_BYTES = bytes(range(0x80, 0xC0))


def encoded(text: str) -> bytes:
    """An attr as the bytes that it was read from."""
    return text.encode(errors="surrogateescape")


def mapped(function: Callable[[Any], Any], items: Array, dtype: Any = STRING) -> Array:
    return np.fromiter(map(function, items.ravel().tolist()), dtype, items.size).reshape(items.shape)


def recased(texts: Array, method: str, encoding: str) -> Array:
    if not encoding:
        return mapped(getattr(bytes, method), texts)
    return mapped(lambda text: getattr(text.decode(errors="replace"), method)().encode(), texts)


def strip(texts: Array) -> Array:
    return mapped(bytes.strip, texts)


def lengths(texts: Array, unit: str) -> Array:
    return mapped(len if unit == "BYTE" else _count_characters, texts, np.int32)


def _count_characters(text: bytes) -> int:
    return len(text.translate(None, _CONTINUATION_BYTES))


def join(arrays: Sequence[Array], separator: str) -> Array:
    """Each array is a scalar, or has the shape of the result."""
    largest = max(arrays, key=operator.attrgetter("ndim"))
    columns = [array.ravel().tolist() if array.ndim else [array.item()] * largest.size for array in arrays]
    return _joined(zip(*columns, strict=True), separator, largest.shape)


def _joined(rows: Iterable[Sequence[bytes]], separator: str, shape: tuple[int, ...]) -> Array:
    return np.fromiter(map(encoded(separator).join, rows), STRING, math.prod(shape)).reshape(shape)


@remembered
def _joining(shape: tuple[int, ...], axes: tuple[int, ...], keep_dims: bool) -> tuple[list[int], int, tuple[int, ...]]:
    """The order of axes that puts the joined ones last, how many strings make one, and the result's shape."""
    inner = [axis % len(shape) for axis in reversed(axes)]
    order = [axis for axis in range(len(shape)) if axis not in inner] + inner
    return order, math.prod(shape[axis] for axis in inner), reduced(shape, axes, keep_dims)


def join_along(texts: Array, axes: tuple[int, ...], keep_dims: bool, separator: str) -> Array:
    order, count, shape = _joining(texts.shape, axes, keep_dims)
    return _joined(texts.transpose(order).reshape(math.prod(shape), count).tolist(), separator, shape)


def _as_sparse(rows: list[list[bytes]]) -> tuple[Array, Array, Array]:
    indices, shape = left_aligned(np.fromiter(map(len, rows), np.int64, len(rows)))
    return indices, np.fromiter(itertools.chain.from_iterable(rows), STRING, len(indices)), shape


def split(texts: Array, separator: bytes, most: int) -> tuple[Array, Array, Array]:
    def pieces(text: bytes) -> list[bytes]:
        found = text.split(separator or None, most) if most else [text]
        # At white space, TensorFlow counts the end of the text as a cut.
        return [*found, b""] if not separator and len(found) == most else found

    return _as_sparse(list(map(pieces, texts.tolist())))


def split_at_any(texts: Array, delimiters: bytes, skips_empty: bool) -> tuple[Array, Array, Array]:
    unified = bytes.maketrans(delimiters, delimiters[:1] * len(delimiters))

    def pieces(text: bytes) -> list[bytes]:
        if not delimiters or not text:
            return [bytes([byte]) for byte in text]
        return [piece for piece in text.translate(unified).split(delimiters[:1]) if piece or not skips_empty]

    return _as_sparse(list(map(pieces, texts.tolist())))


def ngrams(
    words: Array, splits: Array, widths: Sequence[int], texts: tuple[str, str, str], padding: int, keeps_short: bool
) -> tuple[Array, Array]:
    separator, left, right = map(encoded, texts)
    check_splits(splits, len(words))

    def runs(row: list[bytes], width: int) -> list[bytes]:
        pads = width - 1 if padding < 0 else min(padding, width - 1)
        check_size((len(row) + 2 * pads, min(width, len(row) + 2 * pads)), STRING)
        padded = [left] * pads + row + [right] * pads
        return [separator.join(padded[start : start + width]) for start in range(len(padded) - width + 1)]

    rows = []
    for start, stop in itertools.pairwise(splits.tolist()):
        row = words[start:stop].tolist()
        found = [run for width in widths for run in runs(row, width)] if len(words) else []
        rows.append(runs(row, len(row) + 2 * max(padding, 0)) if row and keeps_short and not found else found)
    return np.array([run for row in rows for run in row], STRING), np.array([0, *itertools.accumulate(map(len, rows))])


def shard_name(stem: Array, shard: Array, count: Array) -> bytes:
    return b"%s-%05d-of-%05d" % (stem.item(), shard.item(), count.item())


@functools.cache
def _fingerprint() -> Any:
    return from_extra("farmhash", "pyfarmhash").fingerprint64


def buckets(texts: Array, count: int) -> Array:
    return mapped(_fingerprint(), texts, np.uint64) % np.array(count, np.uint64)
