"""The gradient of counting with weights."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.rules import formulas
from opwright.rules.formulas import in_dtype
from opwright.rules.math.segments import spread_to_rows
from opwright_ops import raw


def weights_gradient(grad: Any, values: Any, size: Any, weights: Any) -> Any:
    """Give each weight, if there are any, the cotangent of the bin that its value fell in."""
    values, size = raw.Reshape(in_dtype(values, np.int64), [-1]), in_dtype(size, np.int64)
    places = raw.Range(np.int64(0), formulas.size(weights), 1)
    rows = raw.Maximum(raw.FloorDiv(raw.Size(grad, np.int64), raw.Maximum(size, 1)), 1)
    row_starts = raw.Mul(raw.FloorDiv(raw.Mul(places, rows), raw.Maximum(raw.Size(values, np.int64), 1)), size)
    weighted = raw.GatherV2(values, places, 0)
    bins = raw.SelectV2(raw.Less(weighted, size), raw.AddV2(weighted, row_starts), -1)
    return raw.Reshape(spread_to_rows(raw.Reshape(grad, [-1]), bins), formulas.shape(weights))
