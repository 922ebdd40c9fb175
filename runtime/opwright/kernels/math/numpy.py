"""Errors that depend on the values in an array."""

from __future__ import annotations

from opwright.core.dtypes import Array
from opwright.core.errors import OpZeroDivisionError
from opwright.core.linalg_errors import OpLinAlgError

_ERRORS = {"LinAlgError": OpLinAlgError, "ZeroDivisionError": OpZeroDivisionError}


def raise_if(value: Array, condition: Array, error: str, message: str) -> Array:
    if condition.any():
        raise _ERRORS[error](message)
    return value
