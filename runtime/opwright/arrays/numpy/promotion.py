"""NumPy's dtype promotion, made explicit as casts since ops never promote, and the reading of other arguments."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from typing import Any, NoReturn, TypeVar

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from opwright.core import trees
from opwright.core.dtypes import DType, is_inexact
from opwright.core.errors import OpValueError, TracerError
from opwright.core.tracers import Readable, TracedNumber, Tracer
from opwright.dispatch.conversion import as_operand, as_traceable, from_literal, is_literal
from opwright_ops import raw

Meaning = TypeVar("Meaning")

_NUMBERS = frozenset({int, float, complex})
_PYTHON_TYPES = {"b": bool, "i": int, "f": float, "c": complex}


def operand(value: Any) -> Any:
    """An array or a tracer; but a Python number stays one, since it adapts to what it meets."""
    if isinstance(value, Tracer) and value.owner.active:
        return value
    return value if type(value) in _NUMBERS or isinstance(value, TracedNumber) else as_traceable(value)


def type_of(value: Any) -> Any:
    """An operand's dtype or, for a Python number, its type: what `ufunc.resolve_dtypes` takes."""
    if isinstance(value, TracedNumber) and value.dtype.kind != "b":
        return _PYTHON_TYPES[value.dtype.kind]
    return type(value) if type(value) in _NUMBERS else value.dtype


def cast(value: Any, dtype: Any) -> Any:
    if type(value) in _NUMBERS and dtype.kind in "fc":  # As in NumPy, one that is too large becomes an infinity.
        return dtype.type(value)
    if isinstance(type_of(value), type):
        return from_literal(value, dtype) if dtype.kind != "b" else raw.NotEqual(value, 0)
    if value.dtype.kind == "c" and dtype.kind == "b":  # `Cast` looks at the real part alone
        return raw.NotEqual(value, 0)
    return as_operand(value) if value.dtype == dtype else raw.Cast(value, dtype)


def promote(*values: Any) -> list[Any]:
    operands = list(map(operand, values))
    types = list(map(type_of, operands))
    dtype = _result_type(*types)
    pairs = zip(operands, types, strict=True)
    return [value if kind is dtype and dtype.kind == "f" else cast(value, dtype) for value, kind in pairs]


def promote_arrays(*values: Any) -> list[Any]:
    """`promote`, for functions that make arrays of Python numbers first."""
    return promote(*map(as_operand, values))


@functools.lru_cache(maxsize=256, typed=True)
def _result_type(*types: Any) -> DType:
    return np.result_type(*(kind() if isinstance(kind, type) else kind for kind in types))


def as_inexact(value: Any) -> Any:
    """As float64 if it holds integers, as `np.mean` and `np.linalg` take those."""
    value = as_operand(value)
    return value if is_inexact(value.dtype) else raw.Cast(value, np.float64)


def as_type(value: Any, dtype: Any) -> Any:
    """As in `np.asarray`, an array is cast whatever it holds, and Python's numbers must fit."""
    array = as_operand(value)
    if dtype is None or (array is value and array.dtype is dtype):
        return array
    is_plain_literal = is_literal(value) and not isinstance(array, Tracer)
    return np.asarray(value, dtype) if is_plain_literal else cast(array, np.dtype(dtype))


def as_summable(value: Any, dtype: DType | None) -> Any:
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


def known_size(value: Any, axis: int, function: str) -> int:
    size: int | None = value.shape[axis]
    if size is None:
        raise TracerError(f"NumPy's {function} needs known sizes, got shape {value.shape}")
    return size


def axes_of(x: Any, axis: Any) -> tuple[int, ...]:
    if type(axis) is int:
        return (normalize_axis_index(axis, rank_of(x)),)
    return tuple(range(rank_of(x))) if axis is None else normalize_axis_tuple(axis, rank_of(x))


def axes_or_scalar(x: Any, axis: Any) -> tuple[int, ...]:
    """`axes_of`, for the functions that also take 0 or -1 to mean the whole of a scalar."""
    return () if x.shape == () and type(axis) is int and axis in (0, -1) else axes_of(x, axis)


def look_up_option(name: str, value: Any, meanings: Mapping[Any, Meaning]) -> Meaning:
    if value not in meanings:
        raise OpValueError(f"`{name}` must be one of {', '.join(map(repr, meanings))}, got {value!r}")
    return meanings[value]


def refuse_complex_order(*_: Any) -> NoReturn:
    raise TracerError("NumPy's ordering of complex numbers cannot be traced; compare their `.real` or their `abs`")


def as_ordered(value: Any) -> Any:
    """An operand whose elements can be compared."""
    value = as_operand(value)
    return refuse_complex_order() if value.dtype.kind == "c" else value


def strip_derivatives(value: Any) -> Any:
    """The array beneath the tracers of derivatives, for a result that has no derivative."""
    return raw.StopGradient(value) if isinstance(value, Tracer) else value


def as_known(values: Any, function: str) -> Any:
    """The plain values beneath the derivatives, for a function whose result has a shape or dtype that they decide."""
    leaves, structure = trees.flatten(values)
    known = [strip_derivatives(as_operand(leaf)) if isinstance(leaf, (Tracer, Readable)) else leaf for leaf in leaves]
    if any(isinstance(leaf, Tracer) for leaf in known):
        raise TracerError(
            f"the shape or dtype that np.{function} returns here depends on values, which jit and vmap do not know; "
            "compute it outside them"
        )
    return trees.unflatten(structure, known)
