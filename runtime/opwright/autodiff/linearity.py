"""Forward mode transposes a pullback, which has to be linear for that. One that a user wrote may not be."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from opwright.core.dtypes import kind_of, limits
from opwright.rules import formulas
from opwright_ops import raw

_NOT_LINEAR = (
    "forward mode needs a custom gradient that is linear in its cotangent and written in ops, and this one is not; "
    "use grad, vjp or jacobian"
)


def if_linear(pushed: list[Any], pulled: Sequence[Any], tangents: Sequence[Any]) -> list[Any]:
    """`pushed`, which came from `tangents`. If the pullback of ones is `pulled`, both give one inner product."""
    left = [raw.Mul(formulas.conj(a), b) for a, b in zip(pulled, tangents, strict=True) if is_inexact(a)]
    right = list(filter(is_inexact, pushed))
    if not (left or right):
        return pushed
    coarsest = max((limits(value.dtype) for value in left + right), key=lambda floats: float(floats.eps))
    noise = float(coarsest.eps) ** (1 / 3) * _total(list(filter(is_inexact, tangents)), formulas.absolute)
    scale = _total(left + right, formulas.absolute) + noise
    gap = raw.DivNoNan(_total(left, formulas.real) - _total(right, formulas.real), scale)
    gap = raw.Cast(raw.SelectV2(raw.IsFinite(gap), gap, 0), coarsest.dtype)
    zero = np.zeros((), coarsest.dtype)
    return [value if value is None else raw.CheckAgreement(value, gap, zero, _NOT_LINEAR) for value in pushed]


def is_inexact(value: Any) -> bool:
    return value is not None and kind_of(value.dtype) in ("floating", "complex")


def _total(values: list[Any], part: Any) -> Any:
    flat = (raw.Reshape(raw.Cast(part(raw.StopGradient(value)), np.float64), [-1]) for value in values)
    return raw.AddN([np.float64(0), *(raw.Sum(value, 0) for value in flat)])
