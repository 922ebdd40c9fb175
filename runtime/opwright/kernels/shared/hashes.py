"""The 64-bit hashes that TensorFlow assigns buckets by. Each works on a whole vector of strings at once."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from opwright.core.dtypes import Array
from opwright.system.optional_imports import import_optional

_WORD_BYTES = 8
_MURMUR_MULTIPLIER = np.uint64(0xC6A4A7935BD1E995)
_MURMUR_SEED = np.uint64(0xDECAFCAFFE)
_SIPHASH_START = (0x736F6D6570736575, 0x646F72616E646F6D, 0x6C7967656E657261, 0x7465646279746573)
_TAIL_MASKS = np.array([256**count - 1 for count in range(_WORD_BYTES)], np.uint64)


def fingerprint(texts: Sequence[bytes]) -> Array:
    """Return FarmHash's fingerprint of each string."""
    return np.fromiter(map(import_optional("farmhash", "pyfarmhash").fingerprint64, texts), np.uint64, len(texts))


class _Words:
    """Strings as little-endian words of eight bytes, and then a tail of fewer bytes."""

    def __init__(self, texts: Sequence[bytes]) -> None:
        lengths = np.fromiter(map(len, texts), np.int64, len(texts))
        data = b"".join([*texts, bytes(_WORD_BYTES)])
        self._at_each_byte: Array = np.ndarray(len(data) - _WORD_BYTES + 1, "<u8", data, strides=(1,))
        ends, tail_lengths = lengths.cumsum(), lengths & (_WORD_BYTES - 1)
        self._starts, self._tail_starts = ends - lengths, ends - tail_lengths
        self.lengths = lengths.astype(np.uint64)
        self.tails = self._at_each_byte[self._tail_starts] & _TAIL_MASKS[tail_lengths]

    def __iter__(self) -> Iterator[tuple[Array, Array]]:
        """Yield, for each place in turn, the numbers of the strings that have a whole word there, and those words."""
        (rows,) = (self._starts < self._tail_starts).nonzero()
        positions, stops = self._starts[rows], self._tail_starts[rows]
        while len(rows):
            yield rows, self._at_each_byte[positions]
            positions = positions + _WORD_BYTES
            goes_on = positions < stops
            rows, positions, stops = rows[goes_on], positions[goes_on], stops[goes_on]


def _fold_high_bits(words: Array) -> Array:
    folded: Array = words ^ (words >> 47)
    return folded


def _absorb_word(state: Array, words: Array) -> Array:
    mixed: Array = state ^ _fold_high_bits(words * _MURMUR_MULTIPLIER) * _MURMUR_MULTIPLIER
    return mixed * _MURMUR_MULTIPLIER


def _finish_murmur(state: Array) -> Array:
    return _fold_high_bits(_fold_high_bits(state) * _MURMUR_MULTIPLIER)


def murmur(texts: Sequence[bytes]) -> Array:
    """Return MurmurHash64A of each string, with TensorFlow's seed."""
    words = _Words(texts)
    state = _MURMUR_SEED ^ (words.lengths * _MURMUR_MULTIPLIER)
    for rows, word in words:
        state[rows] = _absorb_word(state[rows], word)
    return _finish_murmur(np.where(words.lengths % _WORD_BYTES, (state ^ words.tails) * _MURMUR_MULTIPLIER, state))


def chain_fingerprints(first: Array, second: Array) -> Array:
    """Combine two vectors of hashes into one, in a way that depends on their order."""
    return _finish_murmur(_absorb_word(first ^ _MURMUR_MULTIPLIER, second))


def _rotate_left(words: Array, bits: int) -> None:
    carried = words >> (64 - bits)
    words <<= bits
    words |= carried


def _run_sip_rounds(state: Array, count: int) -> None:
    v0, v1, v2, v3 = state
    for _ in range(count):
        for total, term, bits in ((v0, v1, 13), (v2, v3, 16), (v2, v1, 17), (v0, v3, 21)):
            total += term
            _rotate_left(term, bits)
            term ^= total
            if term is v1:
                _rotate_left(total, 32)


def _compress(state: Array, words: Array) -> Array:
    state[3] ^= words
    _run_sip_rounds(state, 2)
    state[0] ^= words
    return state


def siphash(texts: Sequence[bytes], key: Sequence[int]) -> Array:
    """Return SipHash-2-4 of each string, under a key of two 64-bit numbers."""
    words = _Words(texts)
    start = [constant ^ (part % 2**64) for constant, part in zip(_SIPHASH_START, [*key, *key], strict=True)]
    state = np.array(start, np.uint64)[:, None].repeat(len(texts), 1)
    for rows, word in words:
        state[:, rows] = _compress(state.take(rows, 1), word)
    _compress(state, words.tails | (words.lengths << 56))
    state[2] ^= 0xFF
    _run_sip_rounds(state, 4)
    hashes: Array = np.bitwise_xor.reduce(state)
    return hashes
