"""The state of a `tf.random.Generator`, which a variable holds."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.core.dtypes import Array

_ALGORITHMS = {1: "Philox", 3: "automatic"}
_BLOCKS_FOR_EACH_NUMBER = 256
"""TensorFlow reserves this many, because a distribution that rejects some draws needs more than one."""


def read_and_skip(handle: Any, algorithm: Array, delta: Array) -> Array:
    if algorithm.item() not in _ALGORITHMS:
        raise ValueError(f"the algorithm must be one of {_ALGORITHMS}, got {algorithm}")
    before = np.empty(3, np.int64)

    def advance_counter(state: Array) -> None:
        if state.ndim != 1 or len(state) < 3:
            raise ValueError(f"the state must be a vector of at least 3 numbers, but has shape {state.shape}")
        before[:] = state[:3]
        words = state.view(np.uint64)
        counter = (words.item(1) << 64 | words.item(0)) + delta.item() * _BLOCKS_FOR_EACH_NUMBER % 2**64
        words[1], words[0] = divmod(counter % 2**128, 2**64)

    handle.update(before.dtype, advance_counter)
    return before
