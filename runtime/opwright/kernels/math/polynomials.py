"""Convolution of sequences, which is the product of polynomials."""

from __future__ import annotations

import numpy as np

from opwright.core.dtypes import Array


def convolve(a: Array, v: Array, full: bool) -> Array:
    overhang = v.shape[-1] - 1
    result = np.empty((*a.shape[:-1], a.shape[-1] + (overhang if full else -overhang)), a.dtype)
    for row in np.ndindex(a.shape[:-1]):
        result[row] = np.convolve(a[row], v[row], "full" if full else "valid")
    return result
