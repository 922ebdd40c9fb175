"""NumPy's functions that make an array from sizes, written in ops for the formulas whose sizes are traced."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from opwright.core.tracers import Tracer
from opwright_ops import raw


def _convert(value: Any, dtype: Any) -> Any:
    return raw.Cast(value, dtype) if isinstance(value, Tracer) else np.asarray(value, dtype)


def _find_dtype(*values: Any) -> Any:
    return np.result_type(*(getattr(value, "dtype", value) for value in values))


def arange(start: Any, stop: Any = None, step: Any = 1, dtype: Any = None) -> Any:
    bounds = (0, start, step) if stop is None else (start, stop, step)
    wide = np.result_type(_find_dtype(*bounds), np.int64)
    start, stop, step = (_convert(bound, wide) for bound in bounds)
    # `Range` refuses a step that leads away from the end, where NumPy returns an empty array.
    stop = raw.SelectV2(raw.Greater(step, 0), raw.Maximum(start, stop), raw.Minimum(start, stop))
    return raw.Cast(raw.Range(start, stop, step), wide if dtype is None else dtype)


def full(shape: Any, fill_value: Any, dtype: Any = None) -> Any:
    sizes = shape if isinstance(shape, (tuple, list)) else raw.Reshape(shape, [-1])
    return raw.BroadcastTo(_convert(fill_value, _find_dtype(fill_value) if dtype is None else dtype), sizes)


def eye(N: Any, M: Any = None, k: Any = 0, dtype: Any = np.float64) -> Any:
    rows, columns = raw.ExpandDims(arange(N), 1), arange(N if M is None else M)
    return raw.Cast(raw.Equal(raw.AddV2(rows, k), columns), dtype)


CREATION_FUNCTIONS: dict[Any, Callable[..., Any]] = {
    np.arange: arange,
    np.eye: eye,
    np.full: full,
    np.ones: lambda shape, dtype=np.float64: full(shape, 1, dtype),
    np.zeros: lambda shape, dtype=np.float64: full(shape, 0, dtype),
}
