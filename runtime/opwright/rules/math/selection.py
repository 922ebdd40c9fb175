"""The gradient of clipping: each cotangent goes to the input that its element came from."""

from __future__ import annotations

from typing import Any

from opwright.rules.formulas import unbroadcast
from opwright_ops import raw


def clip_by_value(grad: Any, t: Any, clip_value_min: Any, clip_value_max: Any, needs: set[str]) -> dict[str, Any]:
    low, high = clip_value_min, clip_value_max
    if t.dtype.kind == "c":
        real, imag = (clip_by_value(part(grad), part(t), part(low), part(high), needs) for part in (raw.Real, raw.Imag))
        return {name: raw.Complex(real[name], imag[name]) for name in real}
    is_raised, is_above = raw.Less(raw.Minimum(t, high), low), raw.Greater(t, high)
    cotangents = {"t": raw.SelectV2(raw.LogicalOr(is_raised, is_above), 0, grad)}
    if "clip_value_min" in needs:
        cotangents["clip_value_min"] = unbroadcast(raw.SelectV2(is_raised, grad, 0), low)
    if "clip_value_max" in needs:
        is_lowered = raw.LogicalAnd(is_above, raw.LogicalNot(is_raised))
        cotangents["clip_value_max"] = unbroadcast(raw.SelectV2(is_lowered, grad, 0), high)
    return cotangents
