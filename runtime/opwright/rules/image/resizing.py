"""The gradient of `ResizeArea`, for which TensorFlow has no op."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.rules.formulas import shape
from opwright_ops import raw


def _spread_over_areas(grad: Any, old: Any, align_corners: bool) -> Any:
    """Share each new pixel's cotangent among the `old` pixels that it covers, along the first of four axes."""
    new, zero, one = raw.Cast(shape(grad)[0], np.float32), np.float32(0), np.float32(1)
    ends = raw.Minimum(new - 1, int(align_corners))
    scale = (raw.Cast(old, np.float32) - ends) / (new - ends)
    scale = raw.SelectV2(raw.Equal(scale, 0), one, scale)  # every new pixel lies on the only old one
    places = raw.Range(zero, new, one)
    starts, stops = places * scale, (places + 1) * scale
    most = raw.Max(raw.Ceil(stops) - raw.Floor(starts), 0)
    cells = raw.Floor(starts) + raw.ExpandDims(raw.Range(zero, most, one), 1)
    covered = raw.Relu(raw.Minimum(cells + 1, stops) - raw.Maximum(cells, starts))
    shares = raw.Einsum([covered / raw.Sum(covered, 0), grad], "tn,nabc->tnabc")
    return raw.UnsortedSegmentSum(shares, raw.Minimum(raw.Cast(cells, np.int64), old - 1), old)


def resize_area_gradient(grad: Any, images: Any, align_corners: bool) -> Any:
    columns = _spread_over_areas(raw.Transpose(grad, [2, 1, 0, 3]), shape(images)[2], align_corners)
    rows = _spread_over_areas(raw.Transpose(columns, [1, 2, 0, 3]), shape(images)[1], align_corners)
    return raw.Cast(raw.Transpose(rows, [1, 0, 2, 3]), images.dtype)
