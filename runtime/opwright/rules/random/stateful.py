"""The gradient of a shuffle, whose order is known only from its result."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.rules import formulas
from opwright_ops import raw

_EQUAL_SLICES = (
    "RandomShuffle has no gradient where two slices are equal, since its result does not tell which went where; "
    "shuffle the indices instead, as in gather(x, random_shuffle(np.arange(len(x))))"
)


def shuffle_gradient(grad: Any, x: Any, shuffled: Any) -> Any:
    """Send each slice's cotangent back to where the slice came from, which is found by comparing bits."""
    sizes = raw.ConcatV2([raw.Shape(x, np.int64), [1]], 0)  # The extra size makes a scalar one slice.
    count, rest = raw.SplitV(sizes, [1, -1], 0, 2)
    matrix = raw.ConcatV2([count, raw.Prod(rest, 0, True)], 0)
    both = raw.StopGradient(raw.ConcatV2([raw.Reshape(x, matrix), raw.Reshape(shuffled, matrix)], 0))
    before, after = raw.Split(0, raw.UniqueV2(raw.Bitcast(both, np.uint8), [0], np.int64).idx, 2)
    slices = raw.Size(after, np.int64)
    are_distinct = raw.All(raw.Equal(before, raw.Range(np.int64(0), slices, np.int64(1))), 0)
    raw.Assert(raw.LogicalOr(are_distinct, raw.Equal(raw.Size(x), 0)), [_EQUAL_SLICES])
    return raw.Reshape(raw.UnsortedSegmentSum(raw.Reshape(grad, matrix), after, slices), formulas.shape(x))
