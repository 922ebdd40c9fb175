"""Conditions on values, which are known at once under a derivative, and only when compiled code runs under `jit`."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.arrays.numpy.promotion import as_inexact, as_type, strip_derivatives
from opwright.core.dtypes import widened
from opwright.core.errors import TracerError
from opwright.core.tracers import Tracer
from opwright.dispatch.conversion import as_operand
from opwright_ops import raw


def is_known_true(condition: Any) -> bool:
    """Whether the condition surely holds everywhere, so that the ops that guard against its failure can be left out."""
    return not isinstance(condition, Tracer) and bool(condition.all() if hasattr(condition, "all") else condition)


def require(value: Any, condition: Any, message: str, error: Any = "ValueError") -> Any:
    """Return `value`, or raise `error` if the condition fails anywhere."""
    return value if is_known_true(condition) else raw.RaiseIf(value, np.logical_not(condition), error, message)


def require_finite(value: Any, check_finite: bool = True) -> Any:
    if not check_finite:
        return value
    return require(value, np.isfinite(strip_derivatives(value)), "array must not contain infs or NaNs")


def as_real(value: Any) -> Any:
    """An operand for a function that SciPy may define for complex numbers too."""
    value = as_operand(value)
    if value.dtype.kind == "c":
        raise TracerError("this function of SciPy is traced only for real numbers; use opwright.custom_gradient")
    return value


def as_single_or_wider(value: Any) -> Any:
    """An operand for a function that computes with integers in float64, and with narrow floats in float32."""
    value = as_inexact(value)
    return as_type(value, widened(value.dtype))


def as_double(value: Any) -> Any:
    """An operand for a function that computes in float64, whatever real dtype it is given."""
    return as_type(as_real(value), np.float64)
