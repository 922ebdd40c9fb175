"""From a recogniser's scores at each step to its labels."""

from __future__ import annotations

import numpy as np

from opwright.core.dtypes import Array
from opwright.kernels.shared.indices import check_indices
from opwright.kernels.sparse.ragged import left_aligned


def greedy(scores: Array, lengths: Array, merges: bool, blank: int) -> tuple[Array, ...]:
    steps, _, classes = scores.shape
    check_indices(lengths, steps + 1, "sequence_length")
    best, counts = scores.argmax(2).T, np.arange(steps) < lengths[:, None]
    is_label = counts & (best != blank % classes)
    if merges:
        is_label[:, 1:] &= best[:, 1:] != best[:, :-1]
    indices, shape = left_aligned(np.add.reduce(is_label, 1))
    totals = np.add.reduce(np.maximum.reduce(scores, 2).T, 1, keepdims=True, where=counts)
    return indices, best[is_label], shape, -totals
