"""Matching the coordinates of sparse arrays, in ops."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright_ops import raw


def number_distinct_rows(indices: Any) -> Any:
    """Give equal rows of coordinates one number. The numbers count up in the order in which the rows first appear."""
    return raw.UniqueV2(indices, [0], np.int64).idx


def look_up_values(indices: Any, values: Any, wanted: Any) -> Any:
    """Return a sparse array's value at each row of `wanted`, or zero where it has none. Its indices must differ."""
    count = raw.Size(values, np.int64)
    numbers = number_distinct_rows(raw.ConcatV2([indices, wanted], 0))
    places = raw.Minimum(raw.Slice(numbers, raw.ExpandDims(count, 0), np.array([-1], np.int64)), count)
    return raw.GatherV2(raw.Pad(values, [[0, 1]]), places, 0)
