"""Reductions over any set of axes."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.core.dtypes import Array
from opwright.core.shapes import flat

_SHORT_SUM = 4096


def reduced_shape(shape: Any, axes: Any, keep_dims: bool) -> tuple[Any, ...]:
    reduced = {int(axis) % len(shape) for axis in flat(axes)}
    return tuple(1 if axis in reduced else size for axis, size in enumerate(shape) if keep_dims or axis not in reduced)


def total(x: Array, axes: Array, keep_dims: bool) -> Any:
    return sum_over(x, tuple({axis % x.ndim for axis in axes.ravel().tolist()}), keep_dims)


def sum_over(x: Array, axes: tuple[int, ...], keep_dims: Any = False) -> Any:
    if x.size <= _SHORT_SUM or x.dtype.char not in "fF":
        return np.add.reduce(x, axes, x.dtype, keepdims=keep_dims)
    # NumPy sums pairwise only along the contiguous axis.
    return np.add.reduce(x, axes, np.promote_types(x.dtype, np.float64), keepdims=keep_dims).astype(x.dtype)
