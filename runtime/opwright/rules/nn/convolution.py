"""The batching rules of convolutions. An input that all examples share comes as a batch of one."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from opwright.core.errors import TracerError
from opwright.rules.shared import batching
from opwright.rules.shared.index_arrays import sizes_of
from opwright_ops import raw


def _convolve_per_filter(convolve: Callable[[Any, Any], Any], batches: Any, filters: Any, rank: int) -> Any:
    """Make one call for each filter of the batch, on all the images that meet that filter."""
    count = filters.shape and filters.shape[0]
    if count is None:
        raise TracerError("a filter that differs between examples cannot be looped over a batch of unknown size")
    size, batch, *image = sizes_of(batches, rank + 1)
    if count != 1:
        size, batches = count, raw.BroadcastTo(batches, [count, batch, *image])
    if count > 1:
        return raw.Pack(list(map(convolve, raw.Unpack(batches, count), raw.Unpack(filters, count))))
    shared = raw.Squeeze(filters, [0]) if count else raw.Sum(filters, 0)  # any filter gives an empty batch its shape
    result = convolve(batching.merge_batch_axes(batches, rank), shared)
    return raw.Reshape(result, [size, batch, *sizes_of(result, rank)[1:]])


def _make_forward_rule(op: Callable[..., Any], rank: int) -> Callable[..., Any]:
    return lambda batches, filters, **attrs: _convolve_per_filter(
        lambda x, filter: op(x, filter, **attrs), batches, filters, rank
    )


def _make_transposed_rule(op: Callable[..., Any], rank: int) -> Callable[..., Any]:
    def rule(sizes: Any, filters: Any, grads: Any, **attrs: Any) -> Any:
        def carry_back(grad: Any, filter: Any) -> Any:
            return op(batching.replace_batch_size(sizes, grad, rank), filter, grad, **attrs)

        return _convolve_per_filter(carry_back, grads, filters, rank)

    return rule


conv2d, conv2d_to_input = _make_forward_rule(raw.Conv2D, 4), _make_transposed_rule(raw.Conv2DBackpropInput, 4)
conv3d, conv3d_to_input = _make_forward_rule(raw.Conv3D, 5), _make_transposed_rule(raw.Conv3DBackpropInputV2, 5)
depthwise = _make_forward_rule(raw.DepthwiseConv2dNative, 4)
depthwise_to_input = _make_transposed_rule(raw.DepthwiseConv2dNativeBackpropInput, 4)
