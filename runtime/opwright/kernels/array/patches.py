"""Copying each sliding window of an image or a volume into the channel axis."""

from __future__ import annotations

from typing import Any

from opwright.core.dtypes import Array
from opwright.kernels.shared.caching import cache_by_shape
from opwright.kernels.shared.windows import Patch, Windows, fill_slabs, lay_out, select_spatial

_SLAB_ELEMENTS = 2**18
"""Patches are copied about this many elements at a time, which bounds the memory for padding."""


@cache_by_shape
def _lay_out_windows(
    shape: Any, ksizes: Any, strides: Any, padding: str, data_format: str, rates: Any = None
) -> Windows:
    return lay_out(shape, select_spatial(ksizes, data_format, "ksizes"), strides, padding, data_format, rates)


def patches_shape(shape: Any, *settings: Any) -> tuple[Any, ...]:
    windows = _lay_out_windows(shape, *settings)
    return windows.output_shape(windows.area * windows.channels)


def extract(x: Array, *settings: Any) -> Array:
    windows = _lay_out_windows(x.shape, *settings)
    depth = windows.area * windows.channels
    if windows.table is not None:
        return windows.gather_taps(x).reshape(windows.output_shape(depth))
    return fill_slabs(windows.new_output(depth, x.dtype), x, windows, _SLAB_ELEMENTS // max(1, depth), _copy_patches)


def _copy_patches(x: Array, patch: Patch, out: Array) -> None:
    unfolded = patch.unfold(x)
    out.reshape(unfolded.shape)[...] = unfolded
