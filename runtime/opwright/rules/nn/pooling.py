"""Second derivatives of max pooling. Each reads a tangent at the first maximum of every window."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from opwright.rules import formulas
from opwright.rules.shared.index_arrays import sizes_of
from opwright_ops import raw


def read_at_maxima(
    x: Any, pooled: Any, tangent: Any, ksize: Any, strides: Any, padding: Any, layout: Any, pads: Any
) -> Any:
    """Compute `MaxPoolGradGrad`, with the explicit padding that the op lacks."""
    if padding == "EXPLICIT":
        pairs = np.reshape(pads, (4, 2))
        x, tangent, padding = raw.PadV2(x, pairs, -math.inf), raw.Pad(tangent, pairs), "VALID"
    return raw.MaxPoolGradGrad(x, pooled, tangent, ksize, strides, padding, layout)


def read_at_maxima_3d(x: Any, tangent: Any, ksize: Any, strides: Any, padding: Any, layout: Any) -> Any:
    """Compute `MaxPoolGradGrad` for volumes.

    A window's first maximum is the first one in the first plane that holds any, so this pools within planes and then
    across them.
    """
    if layout == "NCDHW":
        order = (0, 2, 3, 4, 1)
        x, tangent = raw.Transpose(x, order), raw.Transpose(tangent, order)
        ksize, strides = ([values[axis] for axis in order] for values in (ksize, strides))
        return raw.Transpose(read_at_maxima_3d(x, tangent, ksize, strides, padding, "NDHWC"), (0, 4, 1, 2, 3))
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


def read_at_maxima_v2(grad: Any, x: Any, pooled: Any, ksize: Any, strides: Any, padding: Any, data_format: Any) -> Any:
    """Compute `MaxPoolGradGrad` where the window and the strides are inputs, and so may be traced."""
    if formulas.is_constant(ksize) and formulas.is_constant(strides):
        return raw.MaxPoolGradGrad(
            x, pooled, grad, formulas.value(ksize), formulas.value(strides), padding, data_format
        )
    # Only `MaxPoolV2` takes a traced window. Pooling each element's place in sorted order tells which one won.
    order = raw.TopKV2(raw.Reshape(x, [-1]), raw.Size(x)).indices
    scores = raw.Reshape(raw.Neg(raw.InvertPermutation(order)), raw.Shape(x))
    winners = raw.Gather(order, raw.Neg(raw.MaxPoolV2(scores, ksize, strides, padding, data_format)))
    return raw.Gather(raw.Reshape(grad, [-1]), winners)
