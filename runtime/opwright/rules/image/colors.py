"""The gradient of converting colors."""

from __future__ import annotations

from typing import Any

from opwright.rules.shared.matrices import ones_at
from opwright_ops import raw


def rgb_to_hsv(grad: Any, images: Any) -> Any:
    """Among equal channels the first counts as the largest, or the smallest."""
    of_hue, of_saturation, of_value = raw.Split(-1, grad, 3)
    largest, smallest = (ones_at(find(images, -1), 3, images.dtype) for find in (raw.ArgMax, raw.ArgMin))
    turning = raw.Sub(raw.Roll(largest, 1, -1), raw.Roll(largest, 2, -1))
    value, least, rise = (raw.Sum(images * weights, -1, True) for weights in (largest, smallest, turning))
    chroma, positive = value - least, raw.Relu(value)
    hue = raw.DivNoNan(turning - raw.DivNoNan(rise, chroma) * (largest - smallest), raw.Mul(chroma, 6))
    saturation = raw.DivNoNan(raw.DivNoNan(least, positive) * largest - smallest, positive)
    return of_hue * hue + of_saturation * saturation + of_value * largest
