"""Conversion between dtypes: of values, or of the bytes that hold them."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.core.dtype_names import SMALL_INTEGERS
from opwright.core.dtypes import Array, DType, is_inexact, limits, name_of, real_dtype
from opwright.core.shapes import Unknown
from opwright.kernels.bitwise.bits import unsigned
from opwright.kernels.math.arithmetic import from_parts

_USER_DEFINED = 2
"""The `isbuiltin` of ml_dtypes' dtypes."""


def cast(x: Any, dtype: DType, truncate: bool) -> Any:
    source = x.dtype
    if source == dtype:
        return x
    if source.hasobject or dtype.hasobject:
        raise TypeError(f"cannot cast {name_of(source)} to {name_of(dtype)}")
    if source.kind == "c" and dtype.kind != "c":
        x = x.real
    if truncate and is_inexact(source) and is_inexact(dtype):
        x = _truncated(x, limits(real_dtype(dtype)).nmant)
    if source.isbuiltin == dtype.isbuiltin == _USER_DEFINED:
        # ml_dtypes cannot convert between some pairs. These hold every value, and only an integer wraps around.
        x = x.astype(np.int8 if name_of(source) in SMALL_INTEGERS else np.float32)
    return x.astype(dtype, copy=False)


def _truncated(x: Any, digits: int) -> Any:
    """`x` with only so many binary digits after the leading one."""
    if x.dtype.kind == "c":
        return from_parts(_truncated(x.real, digits), _truncated(x.imag, digits))
    dropped = max(limits(x.dtype).nmant - digits, 0)
    kept = (unsigned(x) >> dropped << dropped).view(x.dtype)
    return np.where(np.isnan(x), x, kept)  # a NaN that lost its digits would be an infinity


def fit_integer(x: Any, estimate: Any, dtype: DType) -> Any:
    fitted = x.astype(dtype)
    # Wrapping moves a number by 2**64 at least, and rounding by far less.
    if (fitted != x).any() or (abs(estimate - x) > 2.0**62).any():
        raise OverflowError(f"the Python integer {np.max(estimate):.17g} does not fit in {name_of(dtype)}")
    return fitted


def add_integer(x: Any, y: Any) -> Any:
    if x.ndim or y.ndim:
        return fit_integer(x + y, x.astype(np.float64) + y, x.dtype)
    total = int(x) + int(y)
    if not -(2**63) <= total < 2**63:
        raise OverflowError(f"the Python integer {total} does not fit in int64")
    return np.int64(total)


def bitcast_shape(shape: Any, source: DType, target: DType) -> Any:
    if source.itemsize >= target.itemsize:
        return shape if source.itemsize == target.itemsize else (*shape, source.itemsize // target.itemsize)
    ratio = target.itemsize // source.itemsize
    if not isinstance(shape, Unknown) and (not shape or (shape[-1] == ratio) is False):
        raise ValueError(f"{name_of(source)} becomes {name_of(target)} from a last axis of size {ratio}, got {shape}")
    return shape[:-1]


def bitcast(x: Array, target: DType) -> Array:
    if x.itemsize == target.itemsize:
        return x.view(target)
    shape = bitcast_shape(x.shape, x.dtype, target)
    return x.ravel().view(target).reshape(shape)
