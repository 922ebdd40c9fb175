"""The decomposition of Convolve."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.rules.formulas import shape
from opwright_ops import raw


def convolve(a: Any, v: Any, full: bool) -> Any:
    rank, taps, kernel = len(a.shape), shape(v)[-1], raw.ReverseV2(v, [-1])
    padded = raw.Pad(a, [[0, 0]] * (rank - 1) + [[taps - 1, taps - 1]]) if full else a
    if rank == 1 and a.dtype.kind == "f":  # Conv2D does not hold all the windows in memory at once.
        image, filters = raw.Reshape(padded, [1, 1, -1, 1]), raw.Reshape(kernel, [1, -1, 1, 1])
        return raw.Reshape(raw.Conv2D(image, filters, [1] * 4, "VALID"), [-1])
    starts, offsets = (raw.Range(np.int64(0), count, 1) for count in (shape(padded)[-1] - taps + 1, taps))
    windows = raw.GatherV2(padded, raw.AddV2(raw.ExpandDims(starts, 1), offsets), rank - 1)
    return raw.Sum(raw.Mul(windows, raw.ExpandDims(kernel, -2)), -1)
