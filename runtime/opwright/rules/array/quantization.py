"""Gradients of fake quantization with a trainable range."""

from __future__ import annotations

import functools
from typing import Any

from opwright.rules.formulas import Cotangents, used
from opwright_ops import raw


def _routed(op: Any, grad: Any, inputs: Any, min: Any, max: Any, num_bits: int, narrow_range: bool) -> dict[str, Any]:
    return dict(zip(("inputs", "min", "max"), op(grad, inputs, min, max, num_bits, narrow_range), strict=True))


def _gathered(
    op: Any, grad: Cotangents, inputs: Any, min: Any, max: Any, num_bits: int, narrow_range: bool
) -> dict[str, Any]:
    """The transpose of `_routed`: each element takes the cotangent of the output that it went to."""
    inside = op(raw.OnesLike(inputs), inputs, min, max, num_bits, narrow_range)[0]
    result = inside * grad[0]
    if used(grad, "backprop_wrt_min") or used(grad, "backprop_wrt_max"):
        # The moved range holds zero, so the sign of an element outside it tells its side.
        result = result + (1 - inside) * raw.SelectV2(raw.Less(inputs, 0), grad[1], grad[2])
    return {"gradients": result, "inputs": None, "min": None, "max": None}


fake_quantize = functools.partial(_routed, raw.FakeQuantWithMinMaxVarsGradient)
fake_quantize_channels = functools.partial(_routed, raw.FakeQuantWithMinMaxVarsPerChannelGradient)
fake_gradients = functools.partial(_gathered, raw.FakeQuantWithMinMaxVarsGradient)
fake_channel_gradients = functools.partial(_gathered, raw.FakeQuantWithMinMaxVarsPerChannelGradient)
