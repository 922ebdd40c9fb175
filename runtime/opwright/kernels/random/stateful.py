"""Random words from streams that move on with each call."""

from __future__ import annotations

import functools
import os
from typing import Any

import numpy as np

from opwright.core.dtypes import Array
from opwright.kernels.shared import philox
from opwright.kernels.shared.distributions import Source
from opwright.system.fork_safety import fork_safe_lock

_positions: dict[tuple[Any, ...], int] = {}
_lock = fork_safe_lock()


def open_stream(seed: int, seed2: int, *distribution: Any) -> Source:
    """Return the stream of this distribution and these seeds, from where the last call left off.

    Two zeros mean no seed.
    """
    return (
        functools.partial(_draw_seeded_words, (seed, seed2, *distribution)) if seed or seed2 else _draw_unseeded_words
    )


def _draw_seeded_words(stream: tuple[Any, ...], count: int) -> Array:
    with _lock:
        position = _positions.get(stream, 0)
        _positions[stream] = position + count
    return philox.generate_words(stream[0] % 2**64, philox.join_halves(position, stream[1]), count)


def restart_random_streams() -> None:
    """Make every seeded random op start its sequence again, as in a new process."""
    with _lock:
        _positions.clear()


@functools.cache
def _get_generator(process: int) -> np.random.BitGenerator:
    """Return a generator for each process, so that forked workers do not repeat each other."""
    return np.random.SFC64()


def _draw_unseeded_words(count: int) -> Array:
    return _get_generator(os.getpid()).random_raw((count + 1) // 2).view(np.uint32)[:count]
