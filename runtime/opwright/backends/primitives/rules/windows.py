"""Convolutions and pools, and the ops that carry cotangents back through them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from opwright.backends.primitives import build
from opwright.backends.primitives.compositions import defer_unless_finite, fill, flip, get_integers, move_axis, pad
from opwright.backends.primitives.program import IrreducibleError, Value
from opwright.backends.primitives.reduction import reduces
from opwright.kernels.nn.convolution import as_grouped
from opwright.kernels.shared.windows import lay_out, select_spatial
from opwright_ops import raw


class _Geometry:
    """Where the windows of a call lie, with channels last."""

    def __init__(self, x: Value, result: Any, taps: Sequence[int] | None, attrs: dict[str, Any]) -> None:
        if not (x.size and all(result.shape)):
            raise IrreducibleError("the arrays are empty")
        layout = attrs["data_format"]
        try:
            taps = taps or select_spatial(attrs["ksize"], layout, "ksize")
            paddings = attrs.get("dilations"), attrs.get("explicit_paddings", ())
            windows = lay_out(x.shape, tuple(taps), attrs["strides"], attrs["padding"], layout, *paddings)
        except ValueError as error:
            raise IrreducibleError(f"its windows are not along the spatial axes alone: {error}") from error
        self._is_channels_first, self.spans = windows.channels_first, windows.spans
        self.x = self.put_channels_last(x)
        self.taps, self.counts = windows.taps, windows.counts
        self.strides, self.dilations = [span.stride for span in self.spans], [span.dilation for span in self.spans]
        self.widths = [(0, 0), *((s.before, max(s.reach - s.size - s.before, 0)) for s in self.spans), (0, 0)]

    def put_channels_last(self, x: Value) -> Value:
        return move_axis(x, 1, -1) if self._is_channels_first else x

    def pad(self, x: Value, filler: Any) -> Value:
        return pad(x, self.widths, build.constant(filler, x.dtype))

    def pool(self, function: np.ufunc, x: Value) -> Value:
        return _reduce_taps(function, self.unfold(x, build.identity(function, x.dtype)))

    def unfold(self, x: Value, filler: Any) -> Value:
        return build.windows(self.pad(x, filler), self.taps, self.strides, self.counts)

    def spread(self, y: Value) -> Value:
        """Space out one value per window among zeros, so that unit strides visit the windows that hold each element."""
        extents = [span.extent - 1 for span in self.spans]
        sizes = [max(s.reach, s.before + s.size) + extent for s, extent in zip(self.spans, extents, strict=True)]
        zeros = fill((y.shape[0], *sizes, y.shape[-1]), 0, y.dtype)
        spaced = build.embed(zeros, y, (0, *extents, 0), (1, *self.strides, 1))
        needed = [span.size + extent for span, extent in zip(self.spans, extents, strict=True)]
        starts = [before for before, _ in self.widths]
        return build.strided_slice(spaced, starts, [1] * y.ndim, (y.shape[0], *needed, y.shape[-1]))

    def count_elements(self) -> Value:
        """How many elements of each window are not padding."""
        counts = np.ones((), self.x.dtype)
        for span, count in zip(self.spans, self.counts, strict=True):
            starts = np.arange(count) * span.stride - span.before
            inside = np.minimum(starts + span.taps, span.size) - np.maximum(starts, 0)
            counts = np.multiply.outer(counts, inside.astype(counts.dtype))
        return build.constant(counts[..., None])

    def require_no_empty_window(self) -> None:
        if any(max(widths) >= taps for widths, taps in zip(self.widths[1:], self.taps, strict=False)):
            raise IrreducibleError("a window holds nothing but padding")

    def locate_maxima(self) -> Value:
        """The flat index of each window's first maximum, or of its first NaN."""
        self.require_no_empty_window()
        x = self.x
        windows = self.unfold(x, build.identity(np.maximum, x.dtype))
        kept = (x.shape[0], *self.counts, *[1] * len(self.taps), x.shape[-1])
        is_greatest = build.ufunc(np.equal, windows, build.reshape(_reduce_taps(np.maximum, windows), kept))
        is_found = build.ufunc(np.logical_or, is_greatest, build.ufunc(np.not_equal, windows, windows))
        places = self.unfold(build.reshape(build.iota(x.size), x.shape), x.size)
        return _reduce_taps(np.minimum, build.select(is_found, places, x.size - 1))

    def restore_layout(self, result: Value) -> Value:
        return move_axis(result, -1, 1) if self._is_channels_first else result


def _reduce_taps(function: np.ufunc, windows: Value) -> Value:
    return build.reduce(function, windows, range(windows.ndim // 2, windows.ndim - 1))


@reduces(raw.Conv2D, raw.Conv3D)
def _convolve(result: Any, input: Value, filter: Value, **attrs: Any) -> Value:
    geometry = _Geometry(input, result, filter.shape[:-2], attrs)
    output = build.convolve(geometry.pad(geometry.x, 0), filter, geometry.strides, geometry.dilations, geometry.counts)
    return geometry.restore_layout(output)


@reduces(raw.DepthwiseConv2dNative)
def _convolve_depthwise(result: Any, input: Value, filter: Value, **attrs: Any) -> Value:
    return _convolve(result, input, build.reshape(filter, as_grouped(filter.shape)), **attrs)


@reduces(raw.Conv2DBackpropInput, raw.Conv3DBackpropInputV2)
def _backprop_input(result: Any, sizes: Value, filter: Value, grad: Value, **attrs: Any) -> Value:
    """It is a convolution of the spaced cotangent with the flipped filter, whose channels are swapped in each group."""
    get_integers(sizes)
    defer_unless_finite(filter)  # It is multiplied by the zeros that space out the cotangent.
    *taps, read, written = filter.shape
    geometry = _Geometry(fill(result.shape, 0, grad.dtype), grad, taps, attrs)
    groups = geometry.x.shape[-1] // read
    for axis in range(len(taps)):
        filter = flip(filter, axis)
    swapped = build.transpose(build.reshape(filter, (math.prod(taps), read, groups, written // groups)), (0, 3, 2, 1))
    swapped = build.reshape(swapped, (*taps, written // groups, groups * read))
    spaced = geometry.spread(geometry.put_channels_last(grad))
    total = build.convolve(spaced, swapped, [1] * len(taps), geometry.dilations, geometry.x.shape[1:-1])
    return geometry.restore_layout(total)


@reduces(raw.DepthwiseConv2dNativeBackpropInput)
def _backprop_depthwise_input(result: Any, sizes: Value, filter: Value, grad: Value, **attrs: Any) -> Value:
    return _backprop_input(result, sizes, build.reshape(filter, as_grouped(filter.shape)), grad, **attrs)


@reduces(raw.Conv2DBackpropFilter, raw.Conv3DBackpropFilterV2)
def _backprop_filter(result: Any, input: Value, sizes: Value, grad: Value, **attrs: Any) -> Value:
    """It is a convolution of the input with the cotangent, in which the batch and the channels trade places."""
    *taps, read, _ = get_integers(sizes)
    geometry = _Geometry(input, grad, taps, attrs)
    padded = geometry.pad(geometry.x, 0)
    batch, *space, channels = padded.shape
    grouped = build.reshape(padded, (batch, math.prod(space), channels // read, read))
    images = build.reshape(build.transpose(grouped, (3, 1, 2, 0)), (read, *space, channels // read * batch))
    filters = move_axis(geometry.put_channels_last(grad), 0, -2)
    return move_axis(build.convolve(images, filters, geometry.dilations, geometry.strides, taps), 0, -2)


@reduces(raw.DepthwiseConv2dNativeBackpropFilter)
def _backprop_depthwise_filter(result: Any, input: Value, sizes: Value, grad: Value, **attrs: Any) -> Value:
    grouped = build.constant(as_grouped(tuple(get_integers(sizes))))
    return build.reshape(_backprop_filter(result, input, grouped, grad, **attrs), result.shape)


@reduces(raw.MaxPool, raw.MaxPool3D)
def _max_pool(result: Any, input: Value, **attrs: Any) -> Value:
    geometry = _Geometry(input, result, None, attrs)
    geometry.require_no_empty_window()
    return geometry.restore_layout(geometry.pool(np.maximum, geometry.x))


@reduces(raw.MaxPoolV2)
def _max_pool_of_sizes(result: Any, input: Value, ksize: Value, strides: Value, **attrs: Any) -> Value:
    return _max_pool(result, input, ksize=tuple(get_integers(ksize)), strides=tuple(get_integers(strides)), **attrs)


@reduces(raw.AvgPool, raw.AvgPool3D)
def _average_pool(result: Any, value: Value, **attrs: Any) -> Value:
    geometry = _Geometry(value, result, None, attrs)
    totals = geometry.pool(np.add, geometry.x)
    return geometry.restore_layout(build.ufunc(np.divide, totals, geometry.count_elements()))


@reduces(raw.AvgPoolGrad, raw.AvgPool3DGrad)
def _backprop_average(result: Any, shape: Value, grad: Value, **attrs: Any) -> Value:
    geometry = _Geometry(fill(get_integers(shape), 0, grad.dtype), grad, None, attrs)
    shares = build.ufunc(np.divide, geometry.put_channels_last(grad), geometry.count_elements())
    windows = build.windows(geometry.spread(shares), geometry.taps, [1] * len(geometry.taps), geometry.x.shape[1:-1])
    return geometry.restore_layout(_reduce_taps(np.add, windows))


@reduces(raw.MaxPoolGrad, raw.MaxPool3DGrad)
def _backprop_maximum(result: Any, input: Value, output: Value, grad: Value, **attrs: Any) -> Value:
    geometry = _Geometry(input, grad, None, attrs)
    zeros = fill((input.size,), 0, grad.dtype)
    total = build.scatter(np.add, zeros, geometry.put_channels_last(grad), [geometry.locate_maxima()])
    return geometry.restore_layout(build.reshape(total, geometry.x.shape))


@reduces(raw.MaxPoolGradV2)
def _backprop_maximum_of_sizes(result: Any, *inputs: Value, **attrs: Any) -> Value:
    input, output, grad, ksize, strides = inputs
    sizes = {"ksize": tuple(get_integers(ksize)), "strides": tuple(get_integers(strides))}
    return _backprop_maximum(result, input, output, grad, **sizes, **attrs)


@reduces(raw.MaxPoolGradGrad)
def _read_at_maxima(result: Any, input: Value, output: Value, grad: Value, **attrs: Any) -> Value:
    geometry = _Geometry(input, output, None, attrs)
    flat = build.reshape(geometry.put_channels_last(grad), (grad.size,))
    return geometry.restore_layout(build.gather(flat, [geometry.locate_maxima()]))
