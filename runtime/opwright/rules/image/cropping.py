"""The gradient of `CropAndResize` for its boxes, written in ops so that it has derivatives of its own."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.rules.formulas import shape
from opwright_ops import raw


def _locate_samples(starts: Any, stops: Any, count: Any, extent: Any) -> tuple[Any, Any, Any, Any]:
    """Locate the samples along one axis.

    Return the pixels on both sides of each, its fraction of the way between them, whether it is inside the image, and
    how far it moves with each edge of its box.
    """
    count, last = raw.Cast(count, np.float32), raw.Cast(extent, np.float32) - 1
    gaps, steps = raw.Maximum(count - 1, 1), raw.Range(np.float32(0), count, np.float32(1))
    steps = steps + raw.Cast(raw.Equal(count, 1), np.float32) / 2  # a lone sample lies in the middle
    positions = starts * last + steps * ((stops - starts) * last / gaps)
    inside = raw.LogicalAnd(raw.GreaterEqual(positions, 0), raw.LessEqual(positions, last))
    positions = raw.SelectV2(inside, positions, 0)
    pixels = raw.Cast(raw.Pack([raw.Floor(positions), raw.Ceil(positions)]), np.int64)
    motion = raw.Pack([gaps - steps, steps], 1) * (last / gaps)
    return pixels, positions - raw.Floor(positions), raw.Cast(inside, np.float32), motion


def box_gradient(grads: Any, image: Any, boxes: Any, box_ind: Any) -> Any:
    count, height, width, channels = (shape(image)[axis] for axis in range(4))
    top, left, bottom, right = raw.Split(1, boxes, 4)
    rows, down, rows_inside, row_motion = _locate_samples(top, bottom, shape(grads)[1], height)
    columns, across, columns_inside, column_motion = _locate_samples(left, right, shape(grads)[2], width)
    row_starts = (raw.ExpandDims(raw.Cast(box_ind, np.int64), 1) * height + rows) * width
    indices = raw.ExpandDims(raw.ExpandDims(row_starts, 1), -1) + raw.ExpandDims(columns, -2)
    pixels = raw.Reshape(raw.Cast(image, np.float32), [count * height * width, channels])
    pulls = raw.Einsum([raw.GatherV2(pixels, indices, 0), grads], "vhbyxc,byxc->vhbyx")
    pulls = pulls * raw.Einsum([rows_inside, columns_inside], "by,bx->byx")
    (above, below), (before, after) = raw.Unpack(pulls, 2, 0), raw.Unpack(pulls, 2, 1)
    of_rows = raw.Einsum([below - above, raw.Pack([1 - across, across])], "hbyx,hbx->by")
    of_columns = raw.Einsum([after - before, raw.Pack([1 - down, down])], "vbyx,vby->bx")
    return raw.Reshape(raw.Pack([raw.MatMul(of_rows, row_motion), raw.MatMul(of_columns, column_motion)], 2), [-1, 4])
