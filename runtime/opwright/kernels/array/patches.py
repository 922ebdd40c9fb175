"""Sliding windows, copied out side by side."""

from __future__ import annotations

from typing import Any

from opwright.core.dtypes import Array
from opwright.kernels.shared.caching import cache_by_shape
from opwright.kernels.shared.windows import Patch, Windows, fill_slabs, lay_out, select_spatial

_COPIED = 2**18


@cache_by_shape
def _windows(shape: Any, ksizes: Any, strides: Any, padding: str, data_format: str, rates: Any = None) -> Windows:
    return lay_out(shape, select_spatial(ksizes, data_format, "ksizes"), strides, padding, data_format, rates)


def patches_shape(shape: Any, *settings: Any) -> tuple[Any, ...]:
    windows = _windows(shape, *settings)
    return windows.output_shape(windows.area * windows.channels)


def extract(x: Array, *settings: Any) -> Array:
    windows = _windows(x.shape, *settings)
    depth = windows.area * windows.channels
    return fill_slabs(windows.new_output(depth, x.dtype), x, windows, _COPIED // max(1, depth), _fill)


def _fill(x: Array, patch: Patch, out: Array) -> None:
    unfolded = patch.unfold(x)
    out.reshape(unfolded.shape)[...] = unfolded
