"""Rules of the image ops that are too long for a formula."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.rules.formulas import shape
from opwright.rules.matrices import ones_at
from opwright_ops import raw


def _areas_spread(grad: Any, old: Any, align_corners: bool) -> Any:
    """Along the first of four axes, each new pixel's cotangent shared among the `old` ones that it covers."""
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


def resize_area(grad: Any, images: Any, align_corners: bool) -> Any:
    columns = _areas_spread(raw.Transpose(grad, [2, 1, 0, 3]), shape(images)[2], align_corners)
    rows = _areas_spread(raw.Transpose(columns, [1, 2, 0, 3]), shape(images)[1], align_corners)
    return raw.Cast(raw.Transpose(rows, [1, 0, 2, 3]), images.dtype)


def _samples(starts: Any, stops: Any, count: Any, extent: Any) -> tuple[Any, Any, Any, Any]:
    """Along one axis: the pixels around each sample, its fraction between them, and its motion with each box edge."""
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
    """CropAndResizeGradBoxes in other ops, from which its own derivatives follow."""
    count, height, width, channels = (shape(image)[axis] for axis in range(4))
    top, left, bottom, right = raw.Split(1, boxes, 4)
    rows, down, rows_inside, row_motion = _samples(top, bottom, shape(grads)[1], height)
    columns, across, columns_inside, column_motion = _samples(left, right, shape(grads)[2], width)
    row_starts = (raw.ExpandDims(raw.Cast(box_ind, np.int64), 1) * height + rows) * width
    indices = raw.ExpandDims(raw.ExpandDims(row_starts, 1), -1) + raw.ExpandDims(columns, -2)
    pixels = raw.Reshape(raw.Cast(image, np.float32), [count * height * width, channels])
    pulls = raw.Einsum([raw.GatherV2(pixels, indices, 0), grads], "vhbyxc,byxc->vhbyx")
    pulls = pulls * raw.Einsum([rows_inside, columns_inside], "by,bx->byx")
    (above, below), (before, after) = raw.Unpack(pulls, 2, 0), raw.Unpack(pulls, 2, 1)
    of_rows = raw.Einsum([below - above, raw.Pack([1 - across, across])], "hbyx,hbx->by")
    of_columns = raw.Einsum([after - before, raw.Pack([1 - down, down])], "vbyx,vby->bx")
    return raw.Reshape(raw.Pack([raw.MatMul(of_rows, row_motion), raw.MatMul(of_columns, column_motion)], 2), [-1, 4])


def rgb_to_hsv(grad: Any, images: Any) -> Any:
    """Among equal channels the first counts as the largest, or the smallest."""
    of_hue, of_saturation, of_value = raw.Split(-1, grad, 3)
    largest, smallest = (ones_at(find(images, -1), 3, images.dtype) for find in (raw.ArgMax, raw.ArgMin))
    turning = raw.Sub(raw.Roll(largest, 1, -1), raw.Roll(largest, 2, -1))
    value, least, rise = (raw.Sum(images * weights, -1, True) for weights in (largest, smallest, turning))
    chroma, positive = value - least, raw.Relu(value)
    hue = raw.DivNoNan(turning - raw.DivNoNan(rise, chroma) * (largest - smallest), raw.Mul(chroma, 6))
    saturation = raw.DivNoNan(raw.DivNoNan(least, positive) * largest - smallest, positive)
    return of_hue * hue + of_saturation * saturation + of_value * largest
