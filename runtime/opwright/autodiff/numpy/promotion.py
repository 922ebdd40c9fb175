"""NumPy's dtype promotion, made explicit as casts, since ops never promote."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np

from opwright.core.conversion import as_operand, as_traceable, from_literal
from opwright.core.dtypes import DType, is_inexact
from opwright.core.errors import TracerError
from opwright.core.values import TracedNumber, Tracer
from opwright_ops import raw

_NUMBERS = frozenset({int, float, complex})
_PYTHON_TYPES = {"b": bool, "i": int, "f": float, "c": complex}


def operand(value: Any) -> Any:
    """An array or a tracer; but a Python number stays one, since it adapts to what it meets."""
    if isinstance(value, Tracer) and value.trace.active:
        return value
    return value if type(value) in _NUMBERS or isinstance(value, TracedNumber) else as_traceable(value)


def type_of(value: Any) -> Any:
    """An operand's dtype or, for a Python number, its type: what `ufunc.resolve_dtypes` takes."""
    if isinstance(value, TracedNumber) and value.dtype.kind != "b":
        return _PYTHON_TYPES[value.dtype.kind]
    return type(value) if type(value) in _NUMBERS else value.dtype


def cast(value: Any, dtype: Any) -> Any:
    if isinstance(type_of(value), type):
        return from_literal(value, dtype) if dtype.kind != "b" else raw.NotEqual(value, 0)
    if value.dtype.kind == "c" and dtype.kind == "b":  # `Cast` looks at the real part alone
        return raw.NotEqual(value, 0)
    return as_operand(value) if value.dtype == dtype else raw.Cast(value, dtype)


def promoted(*values: Any) -> list[Any]:
    operands = [operand(value) for value in values]
    types = [type_of(value) for value in operands]
    dtype = _result_type(*types)
    is_alike = dtype.kind == "f" and all([kind is dtype for kind in types])  # noqa: C419
    return operands if is_alike else [cast(value, dtype) for value in operands]


@functools.lru_cache(maxsize=256, typed=True)
def _result_type(*types: Any) -> DType:
    return np.result_type(*(kind() if isinstance(kind, type) else kind for kind in types))


def inexact(value: Any) -> Any:
    """As float64 if it holds integers, as `np.mean` and `np.linalg` take those."""
    value = as_operand(value)
    return value if is_inexact(value.dtype) else raw.Cast(value, np.float64)


def as_type(value: Any, dtype: Any) -> Any:
    value = as_operand(value)
    return value if dtype is None else cast(value, np.dtype(dtype))


def summable(value: Any, dtype: DType | None) -> Any:
    """In the dtype that `np.sum` and its kin add in: narrow integers are widened."""
    value = as_operand(value)
    if dtype is None and value.dtype.kind in "biu":
        dtype = np.dtype(np.uint64 if value.dtype.kind == "u" else np.int64)
    return value if dtype is None else as_type(value, dtype)


def rank_of(value: Any) -> int:
    shape = value.shape
    if shape is None:
        raise TracerError("this needs the array's rank; give its placeholder a shape, or its op a shape rule")
    return len(shape)


def concrete(value: Any) -> Any:
    """The array beneath the tracers of derivatives, for a result that has no derivative."""
    return raw.StopGradient(value) if isinstance(value, Tracer) else value
