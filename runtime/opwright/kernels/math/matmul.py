"""Products of stacks of matrices, and of vectors in space."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from opwright.core.dtypes import Array, DType, widened
from opwright.core.shapes import broadcast, broadcasts
from opwright.kernels.shared.matrices import adjoint

_WORTH_REARRANGING = 512
_QUICKER_BY_DOT = 4096


def batches_broadcast(first: Any, second: Any) -> bool:
    return (first == second) is True or broadcasts(first, second)


def product_shape(x: Any, y: Any, adj_x: bool, adj_y: bool) -> tuple[Any, ...]:
    return (*broadcast(x[:-2], y[:-2]), x[-1 if adj_x else -2], y[-2 if adj_y else -1])


def multiplier(a: tuple[int, ...], b: tuple[int, ...]) -> Any:
    """For matrices of these shapes. `dot` starts sooner than `matmul`, but first clears its result."""
    return np.ndarray.dot if a[0] * b[1] <= _QUICKER_BY_DOT and a[1] > 1 else np.matmul


def product(a: Array, b: Array) -> Any:
    return multiplier(a.shape, b.shape)(a, b)


def batch_product(x: Array, y: Array, adj_x: bool, adj_y: bool) -> Any:
    x, y = adjoint(x) if adj_x else x, adjoint(y) if adj_y else y
    if x.size + y.size < _WORTH_REARRANGING or not (x.size and y.size):
        return x @ y
    if x.shape[-1] == 1:  # outer products, which NumPy does not give to BLAS
        return x * y
    if _is_one_matrix(y) and (x.flags.c_contiguous or x.shape[-2] == 1):
        return _against_one_matrix(x, y)
    if _is_one_matrix(x) and (y.mT.flags.c_contiguous or y.shape[-1] == 1):
        return _against_one_matrix(y.mT, x.mT).mT
    return x @ y


def _is_one_matrix(stack: Array) -> bool:
    return math.prod(stack.shape[:-2]) == 1


def _against_one_matrix(stack: Array, matrix: Array) -> Any:
    """One tall product, where NumPy would make a short one for each matrix of the stack."""
    rows = stack.reshape(-1, stack.shape[-1]) @ matrix.reshape(matrix.shape[-2:])
    return rows.reshape(*[1] * (matrix.ndim - stack.ndim), *stack.shape[:-1], -1)


def mixed_product(x: Array, y: Array, dtype: DType, adj_x: bool, adj_y: bool) -> Any:
    if dtype.kind != "c":
        x, y = x.real, y.real
    wide = widened(dtype)
    return batch_product(x.astype(wide, copy=False), y.astype(wide, copy=False), adj_x, adj_y)


_NEXT = np.array([1, 2, 0])


def cross(a: Array, b: Array) -> Any:
    if a.size > _WORTH_REARRANGING:
        return np.cross(a, b)
    return (a * b.take(_NEXT, -1) - a.take(_NEXT, -1) * b).take(_NEXT, -1)
