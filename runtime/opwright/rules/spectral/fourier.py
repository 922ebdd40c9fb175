"""The factors by which the adjoint of a Fourier transform differs from its inverse."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from opwright.core import shapes
from opwright.core.dtypes import real_dtype
from opwright.rules import formulas
from opwright_ops import raw


def count_points(x: Any, rank: int) -> Any:
    """Count the elements that one transform over the last `rank` axes takes in."""
    sizes = formulas.shape(x)
    count = math.prod([sizes[axis] for axis in range(-rank, 0)])
    return count if type(count) is int else raw.Cast(count, x.dtype)


def weigh_bins(spectrum: Any, lengths: Any) -> Any:
    """Return the weight of each bin of a real signal's spectrum in the inverse, which doubles for a mirrored bin."""
    lengths = raw.Maximum(raw.Cast(lengths, np.int64), 1)
    doubled_bins = raw.Range(np.int64(0), 2 * formulas.shape(spectrum)[-1], 2)
    is_own_mirror = raw.Equal(raw.FloorMod(doubled_bins, raw.GatherV2(lengths, formulas.size(lengths) - 1, 0)), 0)
    real = real_dtype(spectrum.dtype)
    counts = raw.SelectV2(is_own_mirror, real.type(1), real.type(2))
    return raw.Cast(raw.Div(counts, raw.Cast(raw.Prod(lengths, 0), real)), spectrum.dtype)


def pad_like(x: Any, like: Any) -> Any:
    """Pad `x` with zeros in place of what the transform cut from `like`."""
    if like.shape is not None and 0 in like.shape:
        return raw.ZerosLike(like)
    if x.shape == like.shape and shapes.is_known(x.shape):
        return x
    sizes = raw.Shape(like, np.int64)
    missing, zeros = raw.Maximum(raw.Sub(sizes, raw.Shape(x, np.int64)), 0), raw.ZerosLike(sizes)
    padded = raw.Pad(x, raw.Pack([zeros, missing], 1))
    return padded if shapes.is_known(like.shape) else raw.Slice(padded, zeros, sizes)  # it may turn out empty
