"""Where random ops get their bits: from a seed, from a key and counter, or from a stream that moves on."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from opwright.core.dtypes import Array
from opwright.kernels.shared import philox
from opwright.system.fork_safety import fork_safe_lock

Source: TypeAlias = Callable[[int], Array]
"""Gives that many random uint32 words."""

_PHILOX, _ANY_ALGORITHM = 1, 3


def from_seed(seed: Array) -> Source:
    return functools.partial(philox.words, *philox.scrambled(seed))


def from_key(key: Array, counter: Array, algorithm: Array) -> Source:
    if algorithm.item() not in (_PHILOX, _ANY_ALGORITHM):
        raise ValueError(f"`alg` must be {_PHILOX} (Philox) or {_ANY_ALGORITHM} (automatic), got {algorithm}")
    return functools.partial(philox.words, key.item(), philox.joined(counter.item(0), counter.item(1)))


def key_and_counter(seed: Array) -> tuple[Array, Array]:
    key, counter = philox.scrambled(seed)
    return np.array([key], np.uint64), np.array([0, counter >> 64], np.uint64)


_positions: dict[tuple[Any, ...], int] = {}
_lock = fork_safe_lock()


def stateful(seed: int, seed2: int, *distribution: Any) -> Source:
    """The stream of this distribution and these seeds, from where the last call left off. Two zeros mean no seed."""
    return functools.partial(_next_words, (seed, seed2, *distribution)) if seed or seed2 else _unseeded_words


def _next_words(stream: tuple[Any, ...], count: int) -> Array:
    with _lock:
        position = _positions.get(stream, 0)
        _positions[stream] = position + count
    return philox.words(stream[0] % 2**64, philox.joined(position, stream[1]), count)


def restart_random_streams() -> None:
    """Make every seeded random op start its sequence again, as in a new process."""
    with _lock:
        _positions.clear()


@functools.cache
def _entropy(process: int) -> np.random.BitGenerator:
    """One for each process, so that forked workers do not repeat each other."""
    return np.random.SFC64()


def _unseeded_words(count: int) -> Array:
    return _entropy(os.getpid()).random_raw((count + 1) // 2).view(np.uint32)[:count]
