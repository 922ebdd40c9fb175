"""Batching convolutions. An input that all examples share comes as a batch of one."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from opwright.core.errors import TracerError
from opwright.rules.shared import batching
from opwright.rules.shared.index_arrays import sizes_of
from opwright_ops import raw


def _by_filter(convolve: Callable[[Any, Any], Any], batches: Any, filters: Any, rank: int) -> Any:
    """One call for each filter, on all the images that meet it."""
    count = filters.shape and filters.shape[0]
    if count is None:
        raise TracerError("a filter that differs between examples cannot be looped over a batch of unknown size")
    size, batch, *image = sizes_of(batches, rank + 1)
    if count != 1:
        size, batches = count, raw.BroadcastTo(batches, [count, batch, *image])
    if count > 1:
        return raw.Pack(list(map(convolve, raw.Unpack(batches, count), raw.Unpack(filters, count))))
    shared = raw.Squeeze(filters, [0]) if count else raw.Sum(filters, 0)  # any filter gives an empty batch its shape
    result = convolve(batching.joined(batches, rank), shared)
    return raw.Reshape(result, [size, batch, *sizes_of(result, rank)[1:]])


def _forward(op: Callable[..., Any], rank: int) -> Callable[..., Any]:
    return lambda batches, filters, **attrs: _by_filter(
        lambda x, filter: op(x, filter, **attrs), batches, filters, rank
    )


def _to_input(op: Callable[..., Any], rank: int) -> Callable[..., Any]:
    def rule(sizes: Any, filters: Any, grads: Any, **attrs: Any) -> Any:
        def carry_back(grad: Any, filter: Any) -> Any:
            return op(batching.resized(sizes, grad, rank), filter, grad, **attrs)

        return _by_filter(carry_back, grads, filters, rank)

    return rule


conv2d, conv2d_to_input = _forward(raw.Conv2D, 4), _to_input(raw.Conv2DBackpropInput, 4)
conv3d, conv3d_to_input = _forward(raw.Conv3D, 5), _to_input(raw.Conv3DBackpropInputV2, 5)
depthwise = _forward(raw.DepthwiseConv2dNative, 4)
depthwise_to_input = _to_input(raw.DepthwiseConv2dNativeBackpropInput, 4)
