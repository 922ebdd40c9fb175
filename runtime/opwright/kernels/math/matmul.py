"""Products of stacks of matrices, and of vectors in space."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.core.dtypes import Array, DType, widened
from opwright.kernels.shared.matrices import adjoint

_QUICKER_BY_DOT = 4096


def multiplier(a: tuple[int, ...], b: tuple[int, ...]) -> Any:
    """Choose how compiled code multiplies matrices of these shapes.

    `dot` has less overhead than `matmul`, but first clears its result. Small models and compiled gradients take up
    to 11% longer without it.
    """
    return np.ndarray.dot if a[0] * b[1] <= _QUICKER_BY_DOT and a[1] > 1 else np.matmul


def multiply_stacks(x: Array, y: Array, adj_x: bool, adj_y: bool) -> Any:
    return (adjoint(x) if adj_x else x) @ (adjoint(y) if adj_y else y)


def multiply_in_dtype(x: Array, y: Array, dtype: DType, adj_x: bool, adj_y: bool) -> Any:
    """Multiply stacks of any two dtypes, adding up in `dtype` or a wider one."""
    if dtype.kind != "c":
        x, y = x.real, y.real
    wide = widened(dtype)
    return multiply_stacks(x.astype(wide, copy=False), y.astype(wide, copy=False), adj_x, adj_y)


_NEXT = np.array([1, 2, 0])
"""For each coordinate, the one that follows it cyclically."""


def cross(a: Array, b: Array) -> Any:
    return (a * b.take(_NEXT, -1) - a.take(_NEXT, -1) * b).take(_NEXT, -1)
