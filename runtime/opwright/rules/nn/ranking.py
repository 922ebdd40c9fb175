"""Rules of the ops that pick the greatest elements of each row."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.rules import formulas
from opwright_ops import raw


def scatter_into_rows(values: Any, indices: Any, like: Any) -> Any:
    """Return zeros shaped as `like`, with each row of `values` placed at its `indices`."""
    count = raw.Size(indices, np.int64)
    k, length = (raw.GatherV2(raw.ReverseV2(raw.Shape(x, np.int64), [0]), 0, 0) for x in (indices, like))
    rows = raw.FloorDiv(raw.Range(0, count, 1), raw.Maximum(k, 1))
    places = rows * length + raw.Cast(raw.Reshape(indices, [-1]), np.int64)
    flat = raw.UnsortedSegmentSum(raw.Reshape(values, [-1]), places, formulas.size(like))
    return raw.Reshape(flat, formulas.shape(like))
