"""The loops of ufuncs that their ops lack, or in which the ops follow other rules than NumPy's."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from opwright.arrays.numpy.promotion import as_type, refuse_complex_order
from opwright.arrays.numpy.table import implement_loops
from opwright.core.errors import TracerError
from opwright_ops import raw


def _divide_integers(op: Callable[..., Any], x: Any, y: Any) -> Any:
    """NumPy gives 0 where the divisor is 0, and the ops raise an error."""
    is_zero = raw.Equal(y, 0)
    if isinstance(is_zero, (np.ndarray, np.generic)) and not is_zero.any():
        return op(x, y)
    return raw.SelectV2(is_zero, 0, op(x, raw.SelectV2(is_zero, 1, y)))


def _compare_integers(op: Callable[..., Any], x: Any, y: Any) -> Any:
    """No dtype holds both int64 and uint64, so NumPy hands those over as they are."""
    if x.dtype == y.dtype:
        return op(x, y)
    signs: list[Any] = [raw.Minimum(each, 0) if each.dtype.kind == "i" else np.int64(0) for each in (x, y)]
    return raw.SelectV2(raw.Equal(*signs), op(as_type(x, np.uint64), as_type(y, np.uint64)), op(*signs))


_COMPARISONS: dict[str, Callable[..., Any]] = {
    "equal": raw.Equal,
    "not_equal": raw.NotEqual,
    "less": raw.Less,
    "less_equal": raw.LessEqual,
    "greater": raw.Greater,
    "greater_equal": raw.GreaterEqual,
}
_DIVISIONS: dict[str, Callable[..., Any]] = {"floor_divide": raw.FloorDiv, "remainder": raw.FloorMod, "fmod": raw.Mod}
_ORDERINGS = ("less", "less_equal", "greater", "greater_equal", "maximum", "minimum", "fmax", "fmin")

implement_loops(
    "b",
    {
        **dict.fromkeys(("add", "maximum", "fmax"), raw.LogicalOr),
        **dict.fromkeys(("multiply", "minimum", "fmin"), raw.LogicalAnd),
        "less": lambda x, y: ~x & y,
        "less_equal": lambda x, y: ~x | y,
        "greater": lambda x, y: x & ~y,
        "greater_equal": lambda x, y: x | ~y,
    },
)
implement_loops(
    "biu",
    {
        "floor": raw.Identity,
        "ceil": raw.Identity,
        **dict.fromkeys(("isnan", "isinf"), lambda x: np.zeros_like(x, bool)),
        "isfinite": lambda x: np.ones_like(x, bool),
    },
)
implement_loops("iu", {name: functools.partial(_compare_integers, op) for name, op in _COMPARISONS.items()})
implement_loops("iu", {name: functools.partial(_divide_integers, op) for name, op in _DIVISIONS.items()})
implement_loops("u", {"negative": lambda x: raw.Sub(0, x), "sign": lambda x: raw.Minimum(x, 1)})
implement_loops("c", dict.fromkeys(_ORDERINGS, refuse_complex_order))
implement_loops(
    "c",
    {
        "isnan": lambda z: np.isnan(z.real) | np.isnan(z.imag),
        "isinf": lambda z: np.isinf(z.real) | np.isinf(z.imag),
        "isfinite": lambda z: np.isfinite(z.real) & np.isfinite(z.imag),
        "rint": lambda z: raw.Complex(np.rint(z.real), np.rint(z.imag)),
    },
)


def _next_after(x: Any, y: Any) -> Any:
    if x.dtype.itemsize < 4:
        raise TracerError(f"np.nextafter cannot be traced for {x.dtype}; use float32 or float64")
    return raw.NextAfter(x, y)


implement_loops("f", {"nextafter": _next_after})
