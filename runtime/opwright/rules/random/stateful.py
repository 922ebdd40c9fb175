"""The gradient of a shuffle, whose order is known only from its result."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.rules import formulas
from opwright.rules.math.segments import divide_by_segment_size
from opwright_ops import raw


def unshuffled(grad: Any, x: Any, shuffled: Any) -> Any:
    """Slices are traced back by their bits. Equal ones get the mean over all the draws that give this result."""
    sizes = raw.ConcatV2([raw.Shape(x, np.int64), [1]], 0)  # so that a scalar is one slice
    count, rest = raw.SplitV(sizes, [1, -1], 0, 2)
    matrix = raw.ConcatV2([count, raw.Prod(rest, 0, True)], 0)
    both = raw.StopGradient(raw.ConcatV2([raw.Reshape(x, matrix), raw.Reshape(shuffled, matrix)], 0))
    before, after = raw.Split(0, raw.UniqueV2(raw.Bitcast(both, np.uint8), [0], np.int64).idx, 2)
    totals = raw.UnsortedSegmentSum(raw.Reshape(grad, matrix), after, raw.Size(after, np.int64))
    return raw.Reshape(raw.GatherV2(divide_by_segment_size(totals, after, 1), before, 0), formulas.shape(x))
