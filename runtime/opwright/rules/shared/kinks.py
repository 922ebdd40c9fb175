"""Second derivatives where the magnitude of a vector or a complex number is zero.

The slope of `r = |x|` is taken to be zero there. By the chain rule, `r**2` would then have no curvature, although it
has 2. No rule for `r` alone can give that, since the change in `r` is not linear in `x`. So it is NaN instead.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.core.tracers import Tracer
from opwright.rules.formulas import broadcast_like
from opwright_ops import raw


def mark_kinks(cotangent: Any, x: Any, weight: Any, magnitude: Any) -> Any:
    """Mark the cotangent of `x` where its magnitude is zero. `weight` is the cotangent of that magnitude."""
    if not isinstance(x, Tracer):  # There will be no second derivative.
        return cotangent
    is_zero = raw.Equal(magnitude, 0)
    if not isinstance(is_zero, Tracer) and not is_zero.any():
        return cotangent
    return raw.MarkKink(cotangent, x, broadcast_like(weight, x), broadcast_like(is_zero, x))


def gradient(grad: Any, input: Any, x: Any, weight: Any, at: Any, is_tangent: bool, needs: set[str]) -> dict[str, Any]:
    found = dict.fromkeys(needs)
    if "input" in needs:  # Forward mode needs this, since it transposes the rule.
        found["input"] = grad if is_tangent or not isinstance(x, Tracer) else raw.MarkKink(grad, x, weight, at, True)
    # A weight that is fixed, or is not zero, belongs to a true kink, whose curvature is zero by convention.
    if "x" in needs and (is_tangent or "weight" in needs):
        is_lost = raw.LogicalAnd(at, raw.NotEqual(input, 0) if is_tangent else raw.Equal(weight, 0))
        factor = raw.SelectV2(is_lost, np.array(np.nan, x.dtype), 0)
        # Where `x` does not move, as on the diagonal of a matrix of distances, nothing is lost.
        product = (raw.Mul if is_tangent else raw.MulNoNan)(factor, raw.SelectV2(is_lost, grad, 0))
        found["x"] = raw.SelectV2(is_lost, product, 0)
    return found
