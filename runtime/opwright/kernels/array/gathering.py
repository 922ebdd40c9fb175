"""Picking slices of an array by index."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from opwright.core.dtypes import Array
from opwright.core.shapes import Unknown, check_size, merge
from opwright.kernels.array.filling import zeros
from opwright.kernels.shared.axes import normalize_axis
from opwright.kernels.shared.caching import cache_by_shape
from opwright.kernels.shared.indices import are_in_bounds, check_indices, ravel_coordinates


def normalize_gather_axes(params_rank: int, indices_rank: int, axis: int, batch_dims: int) -> tuple[int, int]:
    """Check `axis` and `batch_dims`, and return them as counted from the front."""
    at = normalize_axis(axis, params_rank)
    if not -indices_rank <= batch_dims <= indices_rank:
        raise ValueError(f"batch_dims {batch_dims} is out of range for indices of rank {indices_rank}")
    batch = batch_dims + indices_rank * (batch_dims < 0)
    if batch > at:
        raise ValueError(f"axis {axis} is among the {batch} batch axes")
    return at, batch


def gather_shape(params: Any, indices: Any, axis: Any, batch_dims: int) -> tuple[Any, ...]:
    if isinstance(axis, Unknown):
        _, batch = normalize_gather_axes(len(params), len(indices), -1, batch_dims)
        return tuple(Unknown() for _ in range(len(params) - 1 + len(indices) - batch))
    at, batch = normalize_gather_axes(len(params), len(indices), axis, batch_dims)
    return (*merge(params[:batch], indices[:batch]), *params[batch:at], *indices[batch:], *params[at + 1 :])


@cache_by_shape
def _check_gather(
    params: tuple[int, ...], indices: tuple[int, ...], axis: int, batch_dims: int, dtype: Any
) -> tuple[int, int]:
    check_size(gather_shape(params, indices, axis, batch_dims), dtype)
    return normalize_gather_axes(len(params), len(indices), axis, batch_dims)


def gather(params: Array, indices: Array, axis: int = 0, batch_dims: int = 0) -> Array:
    axis, batch = _check_gather(params.shape, indices.shape, axis, batch_dims, params.dtype)
    check_indices(indices, params.shape[axis])
    if not batch:
        # `take` would first copy all of an array that is not contiguous, however little is picked.
        return params.take(indices, axis) if params.flags.c_contiguous else params[(slice(None),) * axis + (indices,)]
    # Every axis before `axis` gets an index of its own, shaped to broadcast against `indices`.
    picks = indices.ndim - batch
    grid = [
        np.arange(size).reshape((-1,) + (1,) * (axis + picks - 1 - at)) for at, size in enumerate(params.shape[:axis])
    ]
    spread = indices.reshape(indices.shape[:batch] + (1,) * (axis - batch) + indices.shape[batch:])
    return np.asarray(params[(*grid, spread)])


@cache_by_shape
def _plan_gather_nd(
    params: tuple[int, ...], indices: tuple[int, ...], dtype: Any
) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """Return the shape of the result, and that of `params` with the indexed axes merged into one."""
    if not (params and indices and indices[-1] <= len(params)):
        raise ValueError(f"indices of shape {indices} do not fit an array of shape {params}")
    leading, each = params[: indices[-1]], params[indices[-1] :]
    check_size(indices[:-1] + each, dtype)
    return indices[:-1] + each, (math.prod(leading), *each)


def gather_nd(params: Array, indices: Array, bad_indices_policy: str = "") -> Array:
    shape, merged = _plan_gather_nd(params.shape, indices.shape, params.dtype)
    if bad_indices_policy == "IGNORE":
        result, good = zeros(shape, params.dtype), are_in_bounds(indices, params.shape)
        result[good] = gather_nd(params, indices[good])
        return result
    rows = ravel_coordinates(indices, params.shape)
    # Reshaping would copy all of an array that is not contiguous.
    if not params.flags.c_contiguous and (depth := indices.shape[-1]):
        return params[tuple(indices[..., axis] for axis in range(depth))]
    return params.reshape(merged).take(rows, 0)
