"""`np.pad`."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from opwright.arrays.numpy.functions.arrangement import concatenate, moveaxis, take
from opwright.arrays.numpy.promotion import as_type, known_size, rank_of
from opwright.arrays.numpy.table import implements
from opwright.core.errors import OpTypeError, OpValueError, TracerError
from opwright.dispatch.conversion import as_operand
from opwright_ops import raw

_STATISTICS: dict[str, Any] = {"maximum": np.max, "minimum": np.min, "mean": np.mean, "median": np.median}


def _list_widths(pad_width: Any, rank: int) -> Any:
    """A row for each axis, of the widths before and after it."""
    if isinstance(pad_width, dict):
        by_axis = {normalize_axis_index(axis, rank): np.broadcast_to(each, 2) for axis, each in pad_width.items()}
        pad_width = [by_axis.get(axis, (0, 0)) for axis in range(rank)]
    widths = np.asarray(pad_width)
    if widths.dtype.kind != "i":
        raise OpTypeError(f"`pad_width` must hold integers, got {pad_width}")
    if (widths < 0).any():
        raise OpValueError(f"`pad_width` must not be negative, got {pad_width}")
    return np.broadcast_to(widths, (rank, 2))


def _pad_with_constants(array: Any, widths: Any, values: Any) -> Any:
    if not values.ndim:
        return raw.PadV2(array, widths, values)
    values = np.broadcast_to(values, widths.shape)
    for axis, side in np.argwhere(widths).tolist():
        one_side = np.zeros_like(widths)
        one_side[axis, side] = widths[axis, side]
        array = raw.PadV2(array, one_side, values[axis, side])
    return array


def _pad_by_axis(array: Any, widths: Any, mode: str, end_values: Any) -> Any:
    """Pad with ramps or statistics. Each axis sees the padding of those before it."""
    ends = np.broadcast_to(as_operand(end_values), widths.shape)
    for axis, (before, after) in enumerate(widths.tolist()):
        rows = moveaxis(array, axis, 0)
        if mode == "linear_ramp":
            first = np.linspace(ends[axis, 0], rows[0], before, endpoint=False, dtype=array.dtype)
            last = np.linspace(ends[axis, 1], rows[-1], after, endpoint=False, dtype=array.dtype)[::-1]
        else:
            statistic = _STATISTICS[mode](rows, 0, keepdims=True)
            statistic = as_type(np.rint(statistic) if array.dtype.kind in "iu" else statistic, array.dtype)
            first, last = np.repeat(statistic, before, 0), np.repeat(statistic, after, 0)
        array = moveaxis(concatenate([first, rows, last]), 0, axis)
    return array


@implements("pad")
def pad(array: Any, pad_width: Any, mode: Any = "constant", *, constant_values: Any = 0, end_values: Any = 0) -> Any:
    array = as_operand(array)
    widths = _list_widths(pad_width, rank_of(array))
    if array.size != 0 and mode in (*_STATISTICS, "linear_ramp"):
        return _pad_by_axis(array, widths, mode, end_values)
    if mode == "constant":
        return _pad_with_constants(array, widths, as_type(constant_values, array.dtype))
    if mode not in (*_STATISTICS, "linear_ramp", "edge", "reflect", "symmetric", "wrap"):
        raise TracerError(f"np.pad cannot be traced in mode {mode!r}; use np.concatenate")
    if not widths.any():
        return raw.Identity(array)
    sizes = [known_size(array, axis, "pad") for axis in range(array.ndim)]
    # Padding an array of the elements' numbers shows which element NumPy would copy to each place.
    return take(array, np.pad(np.arange(array.size).reshape(sizes), widths, mode))
