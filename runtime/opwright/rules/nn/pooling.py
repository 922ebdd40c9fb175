"""Rules of the ops that slide a window: pools, dilation and patches."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from opwright.core.errors import TracerError
from opwright.rules import formulas
from opwright.rules.shared import index_arrays
from opwright.rules.shared.index_arrays import sizes_of
from opwright_ops import raw


def at_maxima(x: Any, pooled: Any, tangent: Any, ksize: Any, strides: Any, padding: Any, layout: Any, pads: Any) -> Any:
    """`MaxPoolGradGrad`, with the explicit padding that it lacks."""
    if padding == "EXPLICIT":
        pairs = np.reshape(pads, (4, 2))
        x, tangent, padding = raw.PadV2(x, pairs, -math.inf), raw.Pad(tangent, pairs), "VALID"
    return raw.MaxPoolGradGrad(x, pooled, tangent, ksize, strides, padding, layout)


def at_maxima_of_volumes(x: Any, tangent: Any, ksize: Any, strides: Any, padding: Any, layout: Any) -> Any:
    """`MaxPoolGradGrad` for volumes. The first maximum of a window is that of the first plane that holds one."""
    if layout == "NCDHW":
        order = (0, 2, 3, 4, 1)
        x, tangent = raw.Transpose(x, order), raw.Transpose(tangent, order)
        ksize, strides = ([values[axis] for axis in order] for values in (ksize, strides))
        return raw.Transpose(at_maxima_of_volumes(x, tangent, ksize, strides, padding, "NDHWC"), (0, 4, 1, 2, 3))
    dtype = tangent.dtype
    batch, depth, *plane = sizes_of(x, 5)
    x, tangent = (raw.Reshape(raw.Cast(volume, np.float32), [batch * depth, *plane]) for volume in (x, tangent))
    within = (1, *ksize[2:]), (1, *strides[2:]), padding
    pooled = raw.MaxPool(x, *within)
    tangent = raw.MaxPoolGradGrad(x, pooled, tangent, *within)
    _, height, width, channels = sizes_of(pooled, 4)
    x, tangent = (raw.Reshape(planes, [batch, depth, height * width, channels]) for planes in (pooled, tangent))
    across = (1, ksize[1], 1, 1), (1, strides[1], 1, 1), padding
    tangent = raw.MaxPoolGradGrad(x, raw.MaxPool(x, *across), tangent, *across)
    return raw.Cast(raw.Reshape(tangent, [batch, sizes_of(tangent, 4)[1], height, width, channels]), dtype)


def at_winning_taps(x: Any, filter: Any, of_x: Any, of_filter: Any, strides: Any, rates: Any, padding: Any) -> Any:
    """The tangent of `Dilation2D`, given those of its inputs."""
    if filter.shape is None or None in filter.shape[:2]:
        raise TracerError("this derivative of Dilation2D needs the filter's height and width to be known")
    height, width, channels = formulas.shape(filter)

    def by_tap(images: Any, weights: Any) -> Any:
        patches = raw.ExtractImagePatches(images, (1, height, width, 1), strides, rates, padding)
        taps = raw.Reshape(patches, [*sizes_of(patches, 4)[:3], height * width, channels])
        return taps + raw.Reshape(weights, [height * width, channels])

    inside = raw.Cast(by_tap(raw.OnesLike(x), raw.ZerosLike(filter)), np.bool_)
    winners = raw.ArgMax(raw.SelectV2(inside, by_tap(x, filter), -math.inf), 3)
    wins = raw.Equal(raw.ExpandDims(winners, 3), np.arange(height * width)[:, None])
    return raw.Sum(raw.SelectV2(raw.LogicalAnd(wins, inside), by_tap(of_x, of_filter), 0), 3)


def numbered(x: Any, spatial_rank: int) -> Any:
    """One image of one channel with the pixels of `x`, numbered from one so that padding stands out."""
    return raw.AddV2(index_arrays.numbered([1, *sizes_of(x, spatial_rank + 2)[1:-1], 1]), 1)


def folded(patches: Any, like: Any, numbers: Any) -> Any:
    """Add each pixel of each patch to the pixel that it was copied from, which `numbers` tells."""
    batch, *sizes, channels = shape = sizes_of(like, len(numbers.shape))
    by_pixel = raw.Transpose(raw.Reshape(patches, [batch, formulas.size(numbers), channels]), (1, 0, 2))
    sums = raw.UnsortedSegmentSum(by_pixel, raw.Reshape(numbers, [-1]) - 1, math.prod(sizes))
    return raw.Reshape(raw.Transpose(sums, (1, 0, 2)), shape)


def at_maxima_v2(grad: Any, x: Any, pooled: Any, ksize: Any, strides: Any, padding: Any, data_format: Any) -> Any:
    """For each window, `grad` at the first maximum of `x`, where the window and the strides are inputs."""
    if formulas.is_constant(ksize) and formulas.is_constant(strides):
        return raw.MaxPoolGradGrad(
            x, pooled, grad, formulas.value(ksize), formulas.value(strides), padding, data_format
        )
    # Only `MaxPoolV2` takes a traced window. Pooling each element's place in sorted order tells which one won.
    order = raw.TopKV2(raw.Reshape(x, [-1]), raw.Size(x)).indices
    scores = raw.Reshape(raw.Neg(raw.InvertPermutation(order)), raw.Shape(x))
    winners = raw.Gather(order, raw.Neg(raw.MaxPoolV2(scores, ksize, strides, padding, data_format)))
    return raw.Gather(raw.Reshape(grad, [-1]), winners)
