"""Evenly spaced numbers."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from opwright.core.dtypes import Array, DType
from opwright.core.shapes import Unknown, check_size
from opwright.system.float_warnings import quiet


@quiet
def _count_steps(start: float, limit: float, delta: float, rounded: Any) -> float:
    return float((rounded(limit) - rounded(start)) / rounded(delta))


def range_length(start: Any, limit: Any, delta: Any, dtype: DType) -> Any:
    if Unknown in (type(start), type(limit), type(delta)):
        return Unknown()
    if delta == 0:
        raise ValueError("delta must not be zero")
    if not (start <= limit if delta > 0 else start >= limit):
        raise ValueError(f"steps of {delta} do not lead from {start} to {limit}")
    if dtype.kind in "iu":
        return -((start - limit) // delta)
    # The count is rounded in `dtype`. Otherwise float32 steps of 0.1 from 0 to 0.3 would include 0.3 itself.
    steps = _count_steps(start, limit, delta, dtype.type)
    if not math.isfinite(steps):
        steps = limit / delta - start / delta
    if not math.isfinite(steps):
        raise ValueError(f"steps of {delta} from {start} to {limit} never end")
    return math.ceil(steps)


def arange(start: Array, limit: Array, delta: Array) -> Any:
    dtype, first, step = start.dtype, start.item(), delta.item()
    length = range_length(first, limit.item(), step, dtype)
    check_size((length,), dtype)
    # `np.arange(start, limit, delta)` would count the steps in floats, and so round large integers.
    counts_exactly = dtype.kind in "iu" or (dtype.char == "f" and length <= 2**24 and abs(length * step) < 1e38)
    values = np.arange(length, dtype=dtype if counts_exactly else np.float64)
    values *= delta
    values += start
    return values


def linspace(start: Array, stop: Array, num: int) -> Any:
    check_size((num,), start.dtype)
    first, last, steps = float(start), float(stop), max(num - 1, 1)
    values = np.arange(num, dtype=np.float64)
    if math.isfinite(last - first):
        values *= (last - first) / steps
        values += first
    else:
        values = first * (1 - values / steps) + last * (values / steps)
    values[-1], values[0] = last, first
    return values
