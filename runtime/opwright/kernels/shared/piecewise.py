"""Results that follow one formula for most elements and another for the rest."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from opwright.kernels.shared.masks import any_true

_FEW_ELEMENTS = 512
"""`np.where` branches on each element. On more than this, masking their bits is quicker: ten times for `ReluGrad`."""


def patch_where(result: Any, where: Any, function: Callable[..., Any], *arguments: Any) -> Any:
    """Overwrite `result`, where `where` is true, with `function` of the matching elements of `arguments`."""
    if not any_true(where):
        return result
    result = np.asarray(result)
    where, *arrays = np.broadcast_arrays(where, *arguments, result)[:-1]
    result[where] = function(*[array[where] for array in arrays])
    return result


def select(mask: Any, chosen: Any, other: Any) -> Any:
    """`np.where` for two arrays of one dtype."""
    if type(mask) is not np.ndarray or mask.size <= _FEW_ELEMENTS or chosen.itemsize > 8 or chosen.dtype.hasobject:
        return np.where(mask, chosen, other)
    first, second = chosen.view(f"u{chosen.itemsize}"), other.view(f"u{chosen.itemsize}")
    return (((first ^ second) * mask) ^ second).view(chosen.dtype)


def keep_where(mask: Any, x: Any) -> Any:
    """Return `x` where `mask` is true and zero elsewhere. Unlike `x * mask`, this also clears infinities and NaN."""
    if type(x) is np.ndarray and x.size > _FEW_ELEMENTS and x.itemsize <= 8:
        return (x.view(f"u{x.itemsize}") * mask).view(x.dtype)
    return np.where(mask, x, x.dtype.type(0))


def mask_by_zeros(operand: Any, result: Any) -> Any:
    """Zero `result` wherever `operand` is zero. Most often it is nowhere, and checking that halves a small call."""
    return result if np.count_nonzero(operand) == operand.size else keep_where(operand != 0, result)
