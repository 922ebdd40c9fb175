"""Converting values between dtypes."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.core.dtype_names import SMALL_INTEGERS
from opwright.core.dtypes import DType, is_inexact, limits, name_of, real_dtype
from opwright.kernels.bitwise.bits import view_as_unsigned
from opwright.kernels.shared.complex_numbers import make_complex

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
        x = _truncate_mantissa(x, limits(real_dtype(dtype)).nmant)
    if source.isbuiltin == dtype.isbuiltin == _USER_DEFINED:
        # ml_dtypes cannot convert directly between some of its dtypes, so go through one that holds every value.
        x = x.astype(np.int8 if name_of(source) in SMALL_INTEGERS else np.float32)
    return x.astype(dtype, copy=False)


def _truncate_mantissa(x: Any, digits: int) -> Any:
    """Keep only this many binary digits after the leading one."""
    if x.dtype.kind == "c":
        return make_complex(_truncate_mantissa(x.real, digits), _truncate_mantissa(x.imag, digits))
    dropped = max(limits(x.dtype).nmant - digits, 0)
    kept = (view_as_unsigned(x) >> dropped << dropped).view(x.dtype)
    return np.where(np.isnan(x), x, kept)  # A NaN that lost its digits would become an infinity.


def fit_integer(x: Any, estimate: Any, dtype: DType) -> Any:
    fitted = x.astype(dtype)
    # If `x` has wrapped around, it is about 2**64 from its estimate, which is far more than rounding explains.
    if (fitted != x).any() or (abs(estimate - x) > 2.0**62).any():
        raise OverflowError(f"the Python integer {np.max(estimate):.17g} does not fit in {name_of(dtype)}")
    return fitted


def add_integer(x: Any, y: Any) -> Any:
    if x.ndim or y.ndim:
        return fit_integer(x + y, x.astype(np.float64) + y, x.dtype)
    # Scalars are loop counters. Python's integers check them exactly, without five calls of NumPy at every step.
    total = int(x) + int(y)
    if not -(2**63) <= total < 2**63:
        raise OverflowError(f"the Python integer {total} does not fit in int64")
    return np.int64(total)
