"""Picking slices of an array by index."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from opwright.core.dtypes import Array
from opwright.core.shapes import Unknown, check_size, merge
from opwright.kernels.array.filling import zeros
from opwright.kernels.array.shapes import remembered
from opwright.kernels.shared.axes import from_front
from opwright.kernels.shared.indices import check_indices, in_bounds, row_numbers


def gather_axes(params_rank: int, indices_rank: int, axis: int, batch_dims: int) -> tuple[int, int]:
    """`axis` and `batch_dims`, checked and counted from the front."""
    at = from_front(axis, params_rank)
    if not -indices_rank <= batch_dims <= indices_rank:
        raise ValueError(f"batch_dims {batch_dims} is out of range for indices of rank {indices_rank}")
    batch = batch_dims + indices_rank * (batch_dims < 0)
    if batch > at:
        raise ValueError(f"axis {axis} is among the {batch} batch axes")
    return at, batch


def gathered(params: Any, indices: Any, axis: Any, batch_dims: int) -> tuple[Any, ...]:
    if isinstance(axis, Unknown):
        _, batch = gather_axes(len(params), len(indices), -1, batch_dims)
        return tuple(Unknown() for _ in range(len(params) - 1 + len(indices) - batch))
    at, batch = gather_axes(len(params), len(indices), axis, batch_dims)
    return (*merge(params[:batch], indices[:batch]), *params[batch:at], *indices[batch:], *params[at + 1 :])


@remembered
def _plan(params: tuple[int, ...], indices: tuple[int, ...], axis: int, batch_dims: int, dtype: Any) -> tuple[int, int]:
    check_size(gathered(params, indices, axis, batch_dims), dtype)
    return gather_axes(len(params), len(indices), axis, batch_dims)


def gather(params: Array, indices: Array, axis: int = 0, batch_dims: int = 0) -> Array:
    axis, batch = _plan(params.shape, indices.shape, axis, batch_dims, params.dtype)
    check_indices(indices, params.shape[axis])
    if not batch:
        # `take` is the quicker, but would first copy the whole of an array that is not contiguous.
        return params.take(indices, axis) if params.flags.c_contiguous else params[(slice(None),) * axis + (indices,)]
    if axis == batch and params.flags.c_contiguous and indices.size:  # one index is far quicker than a grid of them
        starts = np.arange(0, total := math.prod(params.shape[: axis + 1]), params.shape[axis])
        rows: Array = indices + starts.reshape(indices.shape[:batch] + (1,) * (indices.ndim - batch))
        return params.reshape((total, *params.shape[axis + 1 :])).take(rows, 0)
    picks = indices.ndim - batch
    grid = [
        np.arange(size).reshape((-1,) + (1,) * (axis + picks - 1 - at)) for at, size in enumerate(params.shape[:axis])
    ]
    spread = indices.reshape(indices.shape[:batch] + (1,) * (axis - batch) + indices.shape[batch:])
    return np.asarray(params[(*grid, spread)])


@remembered
def _slices(params: tuple[int, ...], indices: tuple[int, ...], dtype: Any) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The shapes of the result, and of `params` with the axes that are indexed as one."""
    if not (params and indices and indices[-1] <= len(params)):
        raise ValueError(f"indices of shape {indices} do not fit an array of shape {params}")
    leading, each = params[: indices[-1]], params[indices[-1] :]
    check_size(indices[:-1] + each, dtype)
    return indices[:-1] + each, (math.prod(leading), *each)


def gather_nd(params: Array, indices: Array, bad_indices_policy: str = "") -> Array:
    shape, merged = _slices(params.shape, indices.shape, params.dtype)
    if bad_indices_policy == "IGNORE":
        result, good = zeros(shape, params.dtype), in_bounds(indices, params.shape)
        result[good] = gather_nd(params, indices[good])
        return result
    rows = row_numbers(indices, params.shape)
    if not params.flags.c_contiguous and (depth := indices.shape[-1]):
        return params[tuple(indices[..., axis] for axis in range(depth))]
    return params.reshape(merged).take(rows, 0)
