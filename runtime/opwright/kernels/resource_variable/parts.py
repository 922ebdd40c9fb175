"""Reading and writing part of a variable. Each writer checks first, as `VariableHandle.update` requires."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.core.dtypes import Array, DType
from opwright.kernels.array import gathering, scattering
from opwright.kernels.bitwise.bits import view_as_unsigned
from opwright.kernels.math.division import check_divisor
from opwright.kernels.shared.indices import check_indices


def infer_gathered_shape(shape: Any, indices_shape: Any, batch_dims: int) -> Any:
    return gathering.gather_shape(shape, indices_shape, batch_dims, batch_dims)


def gather(variable: Any, dtype: DType, indices: Array, batch_dims: int) -> Any:
    return gathering.gather(variable.read(dtype), indices, batch_dims, batch_dims)


def gather_nd(variable: Any, dtype: DType, indices: Array) -> Any:
    return gathering.gather_nd(variable.read(dtype), indices)


def scatter(target: Array, indices: Array, updates: Array, combine: np.ufunc | None = None) -> None:
    if not target.ndim:
        raise ValueError("the variable is a scalar, so it has no rows")
    if updates.ndim:
        _check_updates(updates, indices.shape + target.shape[1:])
    check_indices(indices, len(target))
    if combine is np.divide and target.dtype.kind in "iu":
        _divide_integer_rows(target, indices, check_divisor(indices, updates))
    else:
        scattering.scatter_rows(target, indices, updates, combine)


def _divide_integer_rows(target: Array, indices: Array, divisors: Array) -> None:
    """NumPy has no ufunc that rounds toward zero, so magnitudes and signs are divided apart."""
    rows, places = np.unique(indices, return_inverse=True)
    places = places.reshape(indices.shape)
    magnitudes, signs = view_as_unsigned(np.abs(target[rows])), np.sign(target[rows])
    scattering.scatter_rows(magnitudes, places, view_as_unsigned(np.abs(divisors)), np.floor_divide)
    scattering.scatter_rows(signs, places, np.sign(divisors), np.multiply)
    target[rows] = magnitudes.view(target.dtype) * signs


def scatter_nd(target: Array, indices: Array, updates: Array, combine: np.ufunc | None, policy: str) -> None:
    if indices.ndim == 1 and updates.shape != target.shape[len(indices) :]:  # positions along the first axis
        indices = indices[:, None]
    if not target.ndim or indices.shape[-1] > target.ndim:
        raise ValueError(f"indices of shape {indices.shape} do not fit a variable of shape {target.shape}")
    _check_updates(updates, indices.shape[:-1] + target.shape[indices.shape[-1] :])
    scattering.scatter_nd(target, indices, updates, combine, policy)


def _check_updates(updates: Array, wanted: tuple[int, ...]) -> None:
    if updates.shape != wanted:
        raise ValueError(f"`updates` must hold one slice per index, so have shape {wanted}; got {updates.shape}")
