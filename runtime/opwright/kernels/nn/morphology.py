"""Greyscale dilation: a depthwise convolution with maximum in place of sum, and sum in place of product."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from opwright.core.dtypes import Array
from opwright.kernels.math.reductions import accumulator_dtype, value_range
from opwright.kernels.nn import pooling
from opwright.kernels.shared.windows import Patch, Windows, check_output, fill_slabs, lay_out, scatter_add

_SLAB_ELEMENTS = 2**18
"""How many elements are unfolded at a time, so that they stay in cache."""


def _lay_out_windows(shape: Any, filter_shape: Any, strides: Any, rates: Any, padding: str) -> Windows:
    return lay_out(shape, (filter_shape[0], filter_shape[1]), strides, padding, "NHWC", rates)


def infer_dilated_shape(shape: Any, filter_shape: Any, *settings: Any) -> tuple[Any, ...]:
    return _lay_out_windows(shape, filter_shape, *settings).output_shape(filter_shape[2])


def _reduce_taps(reduce: Callable[[Array, Any], Array], x: Array, filter: Array, windows: Windows, dtype: Any) -> Array:
    """Add the filter to each window, and call `reduce(sums, eligible)` with the taps along the first axis."""

    def fill(x: Array, patch: Patch, out: Array) -> None:
        sums = pooling.unfold_by_tap(x, patch, 0) + filter.reshape(windows.area, 1, 1, -1)
        eligible = pooling.mark_eligible_taps(patch)
        if eligible is not None:
            taps, _, positions, _ = np.nonzero(~eligible)
            sums[taps, :, positions] = value_range(x.dtype)[0]
        out[...] = reduce(sums, eligible).reshape(out.shape)

    out = windows.new_output(windows.channels, dtype)
    return fill_slabs(out, x, windows, _SLAB_ELEMENTS // max(1, filter.size), fill)


def dilate(x: Array, filter: Array, *settings: Any) -> Any:
    windows = _lay_out_windows(x.shape, filter.shape, *settings)
    if few := pooling.tabulate_candidates(windows):
        return few.find_greatest(x.ravel()[few.elements] + filter.ravel()[few.weights])
    return _reduce_taps(lambda sums, _: np.maximum.reduce(sums, 0), x, filter, windows, x.dtype)


def _route_cotangent(
    x: Array, filter: Array, grad: Array, settings: tuple[Any, ...], to_filter: bool
) -> tuple[Array, Array]:
    """Return the terms of `grad`, and for each the flat index of the element, or the weight, that won its window."""
    windows = _lay_out_windows(x.shape, filter.shape, *settings)
    check_output(windows, grad.shape, windows.channels, "out_backprop")
    if few := pooling.tabulate_candidates(windows):
        best = few.locate_greatest(x.ravel()[few.elements] + filter.ravel()[few.weights])
        return grad, (few.weights if to_filter else few.elements).ravel()[best]
    taps = _reduce_taps(pooling.find_first_greatest, x, filter, windows, np.intp)
    places = taps * windows.channels + np.arange(windows.channels) if to_filter else pooling.locate_taps(taps, windows)
    found = taps < windows.area  # a window may hold only padding
    return grad[found], places[found]


def backprop_input(x: Array, filter: Array, grad: Array, *settings: Any) -> Array:
    return scatter_add(*_route_cotangent(x, filter, grad, settings, to_filter=False), x.shape)


def backprop_filter(x: Array, filter: Array, grad: Array, *settings: Any) -> Array:
    terms, weights = _route_cotangent(x, filter, grad, settings, to_filter=True)
    # One weight may collect a term from every window.
    return scatter_add(terms.astype(accumulator_dtype(grad.dtype)), weights, filter.shape).astype(grad.dtype)
