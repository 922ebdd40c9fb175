"""Passing a value on, once it has been checked or copied."""

from __future__ import annotations

from typing import Any, NoReturn

import numpy as np

from opwright.core.dtypes import Array, limits
from opwright.core.errors import MissingGradientError
from opwright.core.shapes import merge, with_unknowns
from opwright.core.tracers import Handle
from opwright.kernels.array.shapes import remembered
from opwright.kernels.shared.masks import everywhere
from opwright.system.interrupts import in_own_context


def copied(x: Any) -> Any:
    return x if isinstance(x, Handle) else x.copy()


def checked_finite(x: Array, message: str) -> Array:
    if not everywhere(np.isfinite(x)):
        kinds = {"NaN": np.isnan(x), "-Inf": x == -np.inf, "+Inf": x == np.inf}
        raise ValueError(f"{message}: the array holds {' and '.join(k for k, found in kinds.items() if found.any())}")
    return x


@in_own_context  # `np.isclose` changes the error state
def agree(first: Any, second: Any) -> bool:
    """Whether two arrays differ by no more than a few roundings of their largest element."""
    if first is second:
        return True
    largest = float(np.max(np.abs(first), initial=0, where=np.isfinite(first)))
    slack = 4 * float(limits(first.dtype).eps) * largest
    return first.shape == second.shape and bool(everywhere(np.isclose(first, second, 0, slack, equal_nan=True)))


def agreed(x: Any, first: Any, second: Any, message: str) -> Any:
    if not agree(first, second):
        raise ValueError(message)
    return x


def ensured(shape: Any, wanted: Any) -> Any:
    try:
        return merge(shape, with_unknowns(wanted))
    except ValueError:
        raise ValueError(f"expected shape {wanted}, got {shape}") from None


_ensured = remembered(ensured)


def ensure_shape(x: Any, wanted: Any) -> Any:
    _ensured(x.shape, wanted)
    return x


def refuse_gradient(message: str) -> NoReturn:
    raise MissingGradientError(f"PreventGradient: this value must not be differentiated{': ' * bool(message)}{message}")
