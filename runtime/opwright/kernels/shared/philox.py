"""The Philox 4x32-10 generator of Salmon et al. (2011), keyed and counted as TensorFlow does it."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np

from opwright.core.dtypes import Array

_WORD = 2**32 - 1
_ROUNDS = 10
_MULTIPLIERS = 0xD2511F53, 0xCD9E8D57
_KEY_STEPS = 0x9E3779B9, 0xBB67AE85
_SCRAMBLING_KEY = 0x02461E29_3EC8F720

_LITTLE_32, _LITTLE_64 = np.dtype("<u4"), np.dtype("<u8")
_MOST_LANES = 48
"""Up to this many blocks are computed in one Python int. With arrays, a small draw takes 4 to 8 times as long,
and the mean small call of all ops 4% longer."""
_BLOCKS_IN_CACHE = 8192


def _encrypt(key: int, counter: int, offsets: Any, ones: int = 1) -> tuple[Any, Any]:
    """Return the lower and upper 64 bits of the blocks at `counter + offsets`.

    `offsets` is a uint64 array, or one Python int that packs them in lanes of 128 bits; `ones` is 1 in every lane.
    Adding an offset must not carry out of the counter's lowest word.
    """
    (first, second), (step0, step1), mask = _MULTIPLIERS, _KEY_STEPS, _WORD * ones
    a, b = offsets + (counter & _WORD) * ones, (counter >> 32 & _WORD) * ones
    c, d = (counter >> 64 & _WORD) * ones, (counter >> 96 & _WORD) * ones
    key0, key1, step0, step1 = (key & _WORD) * ones, (key >> 32) * ones, step0 * ones, step1 * ones
    for _ in range(_ROUNDS):
        a *= first
        c *= second
        a, b, c, d = (c >> 32 ^ b ^ key0) & mask, c, (a >> 32 ^ d ^ key1) & mask, a
        key0 += step0
        key1 += step1
    return a | (b & mask) << 32, c | (d & mask) << 32


@functools.cache
def _pack_lanes(count: int) -> tuple[int, int]:
    """Return the `offsets` and the `ones` of `_encrypt` for this many blocks."""
    return sum(lane << 128 * lane for lane in range(count)), sum(1 << 128 * lane for lane in range(count))


def generate_words(key: int, counter: int, count: int) -> Array:
    """Return the first `count` uint32 words from a 64-bit key and a 128-bit counter."""
    size = -(-count // 4)
    if 0 < size <= _MOST_LANES and (counter & _WORD) + size <= 2**32:
        low, high = _encrypt(key, counter, *_pack_lanes(size))
        return np.frombuffer(bytearray((low | high << 64).to_bytes(16 * size, "little")), _LITTLE_32, count)
    blocks = np.empty((size, 2), _LITTLE_64)
    done = 0
    while done < len(blocks):
        size = min(len(blocks) - done, _BLOCKS_IN_CACHE, 2**32 - ((counter + done) & _WORD))
        part = blocks[done : done + size]
        part[:, 0], part[:, 1] = _encrypt(key, counter + done, np.arange(size, dtype=np.uint64))
        done += size
    return blocks.ravel().view(_LITTLE_32)[:count]


def join_halves(low: int, high: int) -> int:
    """Join two 64-bit integers, signed or not, into one of 128 bits."""
    return low % 2**64 | high % 2**64 << 64


def scramble_seed(seed: Array) -> tuple[int, int]:
    """Return the key and counter for a seed of two integers. Seeds that are alike give unrelated ones."""
    key, upper = _encrypt(_SCRAMBLING_KEY, join_halves(*seed.tolist()), 0)
    return key, upper << 64
