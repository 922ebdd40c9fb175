"""Convolutions and pools."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from opwright.backends.primitives import build
from opwright.backends.primitives.compositions import get_integers, move_axis, pad
from opwright.backends.primitives.program import IrreducibleError, Value
from opwright.backends.primitives.reduction import reduces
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
        self.x = move_axis(x, 1, -1) if self._is_channels_first else x
        self.taps, self.counts = windows.taps, windows.counts
        self.strides, self.dilations = [span.stride for span in self.spans], [span.dilation for span in self.spans]
        self.widths = [(0, 0), *((s.before, max(s.reach - s.size - s.before, 0)) for s in self.spans), (0, 0)]

    def pad(self, x: Value, filler: Any) -> Value:
        return pad(x, self.widths, build.constant(filler, x.dtype))

    def pool(self, function: np.ufunc, x: Value) -> Value:
        windows = build.windows(self.pad(x, build.identity(function, x.dtype)), self.taps, self.strides, self.counts)
        return build.reduce(function, windows, range(x.ndim - 1, windows.ndim - 1))

    def restore_layout(self, result: Value) -> Value:
        return move_axis(result, -1, 1) if self._is_channels_first else result


@reduces(raw.Conv2D, raw.Conv3D)
def _convolve(result: Any, input: Value, filter: Value, **attrs: Any) -> Value:
    geometry = _Geometry(input, result, filter.shape[:-2], attrs)
    padded = geometry.pad(geometry.x, 0)
    return geometry.restore_layout(
        build.convolve(padded, filter, geometry.strides, geometry.dilations, geometry.counts)
    )


@reduces(raw.DepthwiseConv2dNative)
def _convolve_depthwise(result: Any, input: Value, filter: Value, **attrs: Any) -> Value:
    *taps, channels, multiplier = filter.shape
    return _convolve(result, input, build.reshape(filter, (*taps, 1, channels * multiplier)), **attrs)


@reduces(raw.MaxPool, raw.MaxPool3D)
def _max_pool(result: Any, input: Value, **attrs: Any) -> Value:
    geometry = _Geometry(input, result, None, attrs)
    if attrs["padding"] == "EXPLICIT" and any(
        max(w) >= t for w, t in zip(geometry.widths[1:], geometry.taps, strict=False)
    ):
        raise IrreducibleError("a window holds nothing but padding")
    return geometry.restore_layout(geometry.pool(np.maximum, geometry.x))


@reduces(raw.MaxPoolV2)
def _max_pool_of_sizes(result: Any, input: Value, ksize: Value, strides: Value, **attrs: Any) -> Value:
    return _max_pool(result, input, ksize=tuple(get_integers(ksize)), strides=tuple(get_integers(strides)), **attrs)


@reduces(raw.AvgPool, raw.AvgPool3D)
def _average_pool(result: Any, value: Value, **attrs: Any) -> Value:
    geometry = _Geometry(value, result, None, attrs)
    counts = np.ones((), value.dtype)
    for axis, size in enumerate(geometry.x.shape[1:-1]):
        starts = np.arange(geometry.counts[axis]) * geometry.strides[axis] - geometry.widths[axis + 1][0]
        inside = np.minimum(starts + geometry.taps[axis], size) - np.maximum(starts, 0)
        counts = np.multiply.outer(counts, inside.astype(value.dtype))
    totals = geometry.pool(np.add, geometry.x)
    return geometry.restore_layout(build.ufunc(np.divide, totals, build.constant(counts[..., None])))
