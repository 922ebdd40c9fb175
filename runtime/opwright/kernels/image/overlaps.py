"""Non-maximum suppression from a matrix of overlaps."""

from __future__ import annotations

import numpy as np

from opwright.core.dtypes import Array


def select_boxes(overlaps: Array, scores: Array, most: Array, max_overlap: Array, min_score: Array) -> Array:
    is_candidate, limit = scores > min_score, int(most)
    chosen: list[int] = []
    for box in (-scores).argsort(kind="stable").tolist():
        if len(chosen) == limit:
            break
        if is_candidate[box]:
            chosen.append(box)
            is_candidate[overlaps[:, box] > max_overlap] = False
    return np.array(chosen, np.int32)
