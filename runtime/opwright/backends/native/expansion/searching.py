"""Binary search, written out: each step settles one bit of the answer."""

from __future__ import annotations

import numpy as np

from opwright.backends.primitives import Value, build
from opwright.backends.primitives.compositions import append_axes, fill


def search(rows: Value, values: Value, counts_equal: bool) -> Value:
    row = build.broadcast(append_axes(build.iota(rows.shape[0]), 2), values.shape)

    def is_before(places: Value) -> Value:
        found = build.gather(rows, [row, places])
        return build.ufunc(np.less_equal if counts_equal else np.less, found, values)

    first, remaining = fill(values.shape, 0, build.INDEX), rows.shape[1]
    while half := remaining // 2:
        middle = build.ufunc(np.add, first, half)
        first, remaining = build.select(is_before(middle), middle, first), remaining - half
    count = build.ufunc(np.add, first, is_before(first))
    is_nan = build.ufunc(np.not_equal, values, values)
    return build.select(is_nan, rows.shape[1], count) if counts_equal else count
