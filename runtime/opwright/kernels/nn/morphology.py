"""Greyscale dilation: a depthwise convolution with maximum in place of sum, and sum in place of product."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from opwright.core.dtypes import Array
from opwright.kernels.math.reductions import accumulator, extremes
from opwright.kernels.nn import pooling
from opwright.kernels.shared.windows import Patch, Windows, check_output, fill_by_parts, lay_out, scattered

_UNFOLDED = 2**18


@functools.lru_cache(maxsize=512)
def _windows(shape: Any, filter_shape: Any, strides: Any, rates: Any, padding: str) -> Windows:
    return lay_out(shape, (filter_shape[0], filter_shape[1]), strides, padding, "NHWC", rates)


def dilated_shape(shape: Any, filter_shape: Any, *settings: Any) -> tuple[Any, ...]:
    return _windows(shape, filter_shape, *settings).output_shape(filter_shape[2])


def _over_taps(reduce: Callable[[Array, Any], Array], x: Array, filter: Array, windows: Windows, dtype: Any) -> Array:
    def fill(x: Array, patch: Patch, out: Array) -> None:
        sums = pooling.by_tap(x, patch, 0) + filter.reshape(windows.area, 1, 1, -1)
        eligible = pooling.eligible_taps(patch)
        if eligible is not None:
            taps, _, positions, _ = np.nonzero(~eligible)
            sums[taps, :, positions] = extremes(x.dtype)[0]
        out[...] = reduce(sums, eligible).reshape(out.shape)

    return fill_by_parts(
        windows.new_output(windows.channels, dtype), x, windows, _UNFOLDED // max(1, filter.size), fill
    )


def dilate(x: Array, filter: Array, *settings: Any) -> Any:
    windows = _windows(x.shape, filter.shape, *settings)
    if few := pooling.candidates(windows):
        sums = x.ravel()[few.elements] + filter.ravel()[few.weights]
        return np.maximum.reduceat(sums.ravel(), few.starts.ravel(), 0, x.dtype).reshape(few.starts.shape)
    return _over_taps(lambda sums, _: np.maximum.reduce(sums, 0), x, filter, windows, x.dtype)


def _routes(x: Array, filter: Array, grad: Array, settings: tuple[Any, ...], to_filter: bool) -> tuple[Array, Array]:
    """The terms of `grad`, and for each the flat index of the element, or else the weight, that gave that output."""
    windows = _windows(x.shape, filter.shape, *settings)
    check_output(windows, grad.shape, windows.channels, "out_backprop")
    if few := pooling.candidates(windows):
        best = few.best(x.ravel()[few.elements] + filter.ravel()[few.weights])
        return grad, (few.weights if to_filter else few.elements).ravel()[best]
    taps = _over_taps(pooling.first_greatest, x, filter, windows, np.intp)
    places = taps * windows.channels + np.arange(windows.channels) if to_filter else pooling.elements_at(taps, windows)
    found = taps < windows.area  # a window may hold only padding
    return grad[found], places[found]


def backprop_input(x: Array, filter: Array, grad: Array, *settings: Any) -> Array:
    return scattered(*_routes(x, filter, grad, settings, to_filter=False), x.shape)


def backprop_filter(x: Array, filter: Array, grad: Array, *settings: Any) -> Array:
    terms, weights = _routes(x, filter, grad, settings, to_filter=True)
    # One weight may collect a term from every window.
    return scattered(terms.astype(accumulator(grad.dtype)), weights, filter.shape).astype(grad.dtype)
