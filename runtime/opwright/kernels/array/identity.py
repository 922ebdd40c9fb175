"""Passing a value on, once it has been checked or copied."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.core.dtypes import Array, limits
from opwright.core.errors import OpZeroDivisionError
from opwright.core.linalg_errors import OpLinAlgError
from opwright.core.shapes import merge, with_unknowns
from opwright.core.tracers import Handle
from opwright.kernels.shared.caching import cache_by_shape
from opwright.kernels.shared.masks import is_finite
from opwright.system.interrupts import in_own_context


def copy_value(x: Any) -> Any:
    return x if isinstance(x, Handle) else x.copy()


def check_finite(x: Array, message: str) -> Array:
    if not is_finite(x):
        kinds = {"NaN": np.isnan(x), "-Inf": x == -np.inf, "+Inf": x == np.inf}
        raise ValueError(f"{message}: the array holds {' and '.join(k for k, found in kinds.items() if found.any())}")
    return x


@in_own_context  # `np.allclose` changes NumPy's error state, which an interrupt could leave changed.
def agree(first: Any, second: Any) -> bool:
    """Tell whether two arrays differ by no more than a few roundings of their largest element."""
    if first is second:
        return True
    largest = float(np.max(np.abs(first), initial=0, where=np.isfinite(first)))
    slack = 4 * float(limits(first.dtype).eps) * largest
    return first.shape == second.shape and np.allclose(first, second, 0, slack, equal_nan=True)


def check_agreement(x: Any, first: Any, second: Any, message: str) -> Any:
    if not agree(first, second):
        raise ValueError(message)
    return x


@cache_by_shape
def merge_with_wanted_shape(shape: Any, wanted: Any) -> Any:
    try:
        return merge(shape, with_unknowns(wanted))
    except ValueError:
        raise ValueError(f"expected shape {wanted}, got {shape}") from None


def ensure_shape(x: Any, wanted: Any) -> Any:
    merge_with_wanted_shape(x.shape, wanted)  # This raises if they differ.
    return x


_ERRORS = {"LinAlgError": OpLinAlgError, "ValueError": ValueError, "ZeroDivisionError": OpZeroDivisionError}


def raise_if(value: Array, condition: Array, error: str, message: str) -> Array:
    if condition.any():
        raise _ERRORS[error](message)
    return value
