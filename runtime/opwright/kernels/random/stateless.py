"""Random words as a pure function of a seed, or of a key and a counter."""

from __future__ import annotations

import functools

import numpy as np

from opwright.core.dtypes import Array
from opwright.kernels.shared import philox
from opwright.kernels.shared.distributions import Source

_PHILOX, _ANY_ALGORITHM = 1, 3


def open_seeded_stream(seed: Array) -> Source:
    return functools.partial(philox.generate_words, *philox.scramble_seed(seed))


def open_keyed_stream(key: Array, counter: Array, algorithm: Array) -> Source:
    if algorithm.item() not in (_PHILOX, _ANY_ALGORITHM):
        raise ValueError(f"`alg` must be {_PHILOX} (Philox) or {_ANY_ALGORITHM} (automatic), got {algorithm}")
    return functools.partial(philox.generate_words, key.item(), philox.join_halves(counter.item(0), counter.item(1)))


def derive_key_and_counter(seed: Array) -> tuple[Array, Array]:
    key, counter = philox.scramble_seed(seed)
    return np.array([key], np.uint64), np.array([0, counter >> 64], np.uint64)
