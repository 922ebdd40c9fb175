"""Decoders that turn a recogniser's scores at each time step into a sequence of labels."""

from __future__ import annotations

import numpy as np

from opwright.core.dtypes import Array
from opwright.kernels.shared.indices import check_indices
from opwright.kernels.sparse.ragged import rows_to_sparse


def decode_greedily(scores: Array, lengths: Array, merges: bool, blank: int) -> tuple[Array, ...]:
    """Return the labels as the three parts of a sparse matrix, and the negated score of each sequence."""
    steps, _, classes = scores.shape
    check_indices(lengths, steps + 1, "sequence_length")
    best, in_sequence = scores.argmax(2).T, np.arange(steps) < lengths[:, None]
    is_label = in_sequence & (best != blank % classes)
    if merges:
        is_label[:, 1:] &= best[:, 1:] != best[:, :-1]
    totals = np.add.reduce(np.maximum.reduce(scores, 2).T, 1, keepdims=True, where=in_sequence)
    return *rows_to_sparse(np.add.reduce(is_label, 1), best[is_label]), -totals
