"""Forward mode transposes a pullback, which has to be linear for that. One that a user wrote may not be.

A linear one commutes with scaling by a power of two, to the last bit, whatever cancels or is rounded inside it.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from opwright.autodiff.reverse import Pullback
from opwright.core.dtypes import is_inexact, limits
from opwright_ops import raw

_FACTOR = -0.5
_UNDERFLOW = 2.0**-20
"""A few of float16's smallest steps, since a pullback of any dtype may compute in that."""
_PASSED = np.zeros((), np.float32)
_NOT_LINEAR = (
    "forward mode needs a custom gradient that is linear in its cotangent and written in ops, and this one is not; "
    "use grad, vjp or jacobian"
)


class LinearityCheck:
    """Stands in for a pullback while that is transposed, and tries it on scaled cotangents too."""

    def __init__(self, pullback: Pullback) -> None:
        self._pullback = pullback
        self._outcome: Any = _PASSED

    def __call__(self, cotangents: Sequence[Any]) -> list[Any]:
        found = self._pullback(cotangents)
        if not (seeds := list(filter(_is_scalable, cotangents))):
            return found
        trace = seeds[0].trace
        of_scaled = self._pullback([raw.Mul(c, _FACTOR) if _is_scalable(c) else c for c in cotangents])
        for value, other in zip(found, of_scaled, strict=True):
            if _is_scalable(value) and _is_scalable(other):
                # Transposing takes a value that has lost its trace to be zero.
                expected = raw.Mul(trace.unwrap(value), _FACTOR) if trace.owns(value) else raw.ZerosLike(value)
                noise = max(_UNDERFLOW, float(limits(value.dtype).smallest_normal))
                self._outcome = raw.CheckAgreement(self._outcome, expected, trace.unwrap(other), _NOT_LINEAR, noise)
        return found

    def if_passed(self, tangent: Any) -> Any:
        """`tangent`, which in a graph then waits for the check."""
        return raw.CheckAgreement(tangent, self._outcome, _PASSED, _NOT_LINEAR)


def _is_scalable(cotangent: Any) -> bool:
    return cotangent is not None and is_inexact(cotangent.dtype)
