"""Choosing between elements."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.kernels.bitwise.bits import unsigned
from opwright.kernels.math.arithmetic import from_parts
from opwright.kernels.shared import direct
from opwright.kernels.shared.constants import ZERO
from opwright.kernels.shared.masks import everywhere

_WORTH_MASKING = 2048
_FEW = 256
"""Up to this many elements, `putmask` and `count_nonzero` win by starting sooner, whatever the layout."""


def where(condition: Any, chosen: Any, other: Any) -> Any:
    """`np.where` branches on each element, which takes several times as long as masking their bits."""
    if condition.size <= _FEW and condition.shape == chosen.shape == other.shape != ():
        selected = other.copy()
        direct.putmask(selected, condition, chosen)
        return selected
    if condition.size < _WORTH_MASKING or chosen.itemsize > 8 or chosen.dtype.hasobject:
        return direct.where(condition, chosen, other)
    bits, other_bits = unsigned(chosen), unsigned(other)
    if other.ndim == 0 and not other_bits:
        return (bits * condition).view(chosen.dtype)
    selected = (bits ^ other_bits) * condition
    selected ^= other_bits
    return selected.view(chosen.dtype)


def kept(mask: Any, x: Any) -> Any:
    """`x` where `mask` holds and zero elsewhere, even where `x` is not finite."""
    if mask.size > _FEW or mask.shape != x.shape:
        return where(mask, x, ZERO[x.dtype])
    result = np.zeros(x.shape, x.dtype)
    direct.putmask(result, mask, x)
    return result


def zero_with(operand: Any, result: Any) -> Any:
    """`result`, but zero wherever `operand` is."""
    if operand.size <= _FEW and direct.count_nonzero(operand) == operand.size:
        return result
    is_nonzero = operand != ZERO[operand.dtype]
    return result if everywhere(is_nonzero) else kept(is_nonzero, result)


def clip(x: Any, low: Any, high: Any) -> Any:
    if x.dtype.kind == "c":
        return from_parts(clip(x.real, low.real, high.real), clip(x.imag, low.imag, high.imag))
    return np.maximum(np.minimum(x, high), low)
