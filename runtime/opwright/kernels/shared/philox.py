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
_BLOCKS_IN_CACHE = 8192


def _encrypted(key: int, counter: int, offsets: Any, ones: int) -> tuple[Any, Any]:
    """The lower and upper 64 bits of the blocks at `counter + offsets`, which must not carry out of the lowest word.

    The offsets are a uint64 array, or the 128-bit lanes of one Python int, which is quicker for a few.
    `ones` is 1 in every lane.
    """
    (first, second), (step0, step1), mask = _MULTIPLIERS, _KEY_STEPS, _WORD * ones
    a, b = offsets + (counter & _WORD) * ones, (counter >> 32 & _WORD) * ones
    c, d = (offsets & 0) + (counter >> 64 & _WORD) * ones, (counter >> 96 & _WORD) * ones
    key0, key1, step0, step1 = (key & _WORD) * ones, (key >> 32) * ones, step0 * ones, step1 * ones
    for _ in range(_ROUNDS):
        a *= first
        c *= second
        a, b, c, d = (c >> 32 ^ b ^ key0) & mask, c, (a >> 32 ^ d ^ key1) & mask, a
        key0 += step0
        key1 += step1
    return a | (b & mask) << 32, c | (d & mask) << 32


@functools.cache
def _lanes(count: int) -> tuple[int, int]:
    return sum(lane << 128 * lane for lane in range(count)), sum(1 << 128 * lane for lane in range(count))


def words(key: int, counter: int, count: int) -> Array:
    """The first `count` uint32 words from a 64-bit key and a 128-bit counter."""
    size = -(-count // 4)
    if 0 < size <= _MOST_LANES and (counter & _WORD) + size <= 2**32:
        low, high = _encrypted(key, counter, *_lanes(size))
        return np.frombuffer(bytearray((low | high << 64).to_bytes(16 * size, "little")), _LITTLE_32, count)
    blocks = np.empty((size, 2), _LITTLE_64)
    done = 0
    while done < len(blocks):
        size = min(len(blocks) - done, _BLOCKS_IN_CACHE, 2**32 - ((counter + done) & _WORD))
        part = blocks[done : done + size]
        part[:, 0], part[:, 1] = _encrypted(key, counter + done, np.arange(size, dtype=np.uint64), 1)
        done += size
    return blocks.ravel().view(_LITTLE_32)[:count]


def joined(low: int, high: int) -> int:
    """Two 64-bit integers, signed or not, as one of 128 bits."""
    return low % 2**64 | high % 2**64 << 64


def scrambled(seed: Array) -> tuple[int, int]:
    """The key and counter for a seed of two integers. Seeds that are alike give unrelated ones."""
    key, upper = _encrypted(_SCRAMBLING_KEY, joined(*seed.tolist()), 0, 1)
    return key, upper << 64
