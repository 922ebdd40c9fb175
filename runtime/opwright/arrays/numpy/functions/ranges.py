"""Evenly spaced values between traced ends."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.arrays.numpy.functions.arrangement import concatenate, moveaxis
from opwright.arrays.numpy.promotion import as_inexact, as_known, as_type, promote, promote_arrays
from opwright.arrays.numpy.table import implements
from opwright.core.errors import OpValueError
from opwright_ops import raw


@implements("arange")
def arange(start: Any, stop: Any = None, step: Any = 1, dtype: Any = None) -> Any:
    start, stop = (0, start) if stop is None else (start, stop)
    values = np.arange(*as_known((start, stop, step), "arange"), dtype=dtype)
    return as_type(start + np.arange(len(values)) * step, values.dtype)


@implements("linspace")
def linspace(
    start: Any, stop: Any, num: int = 50, endpoint: bool = True, retstep: bool = False, dtype: Any = None, axis: int = 0
) -> Any:
    if num < 0:
        raise OpValueError(f"the number of samples must not be negative, got {num}")
    start, stop = np.broadcast_arrays(*map(as_inexact, promote(start, stop)))
    gaps = num - 1 if endpoint else num
    step = (stop - start) / max(gaps, 1)
    samples = np.arange(num, dtype=step.dtype).reshape(-1, *[1] * step.ndim) * step + start
    if endpoint and num > 1:
        samples = concatenate([samples[:-1], stop[None]])
    samples = moveaxis(samples, 0, axis)
    samples = as_type(np.floor(samples) if np.dtype(dtype).kind in "iu" else samples, dtype)
    return (samples, step if gaps > 0 else np.nan) if retstep else samples


@implements("logspace")
def logspace(
    start: Any, stop: Any, num: int = 50, endpoint: bool = True, base: Any = 10.0, dtype: Any = None, axis: int = 0
) -> Any:
    if np.ndim(base):
        start, stop, base = np.broadcast_arrays(*promote(start, stop), base)
    return as_type(moveaxis(np.power(base, linspace(start, stop, num, endpoint)), 0, axis), dtype)


@implements("geomspace")
def geomspace(start: Any, stop: Any, num: int = 50, endpoint: bool = True, dtype: Any = None, axis: int = 0) -> Any:
    start, stop, _ = promote_arrays(start, stop, np.float64(0))
    has_zero = np.any(start == 0) | np.any(stop == 0)
    start = raw.RaiseIf(start, has_zero, "ValueError", "a geometric sequence cannot include zero")
    start, stop = np.broadcast_arrays(start, stop)
    sign = np.sign(start)
    exponents = linspace(np.log10(start / sign), np.log10(stop / sign), num, endpoint)
    # The ends are exact, whatever the logarithms round to. Through the sign, a NaN at the start reaches the last too.
    ends = [(stop / sign * sign)[None]] if endpoint and num > 1 else []
    samples = concatenate([start[None][:num], sign * 10 ** exponents[1 : num - len(ends)], *ends])
    return as_type(moveaxis(samples, 0, axis), dtype)
