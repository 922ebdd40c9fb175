"""The functions that `opwright.scipy` offers. Each chooses between SciPy's own function and our implementation."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from opwright.arrays import flat_calls, new_arrays
from opwright.arrays.adapters import make_fillable
from opwright.arrays.scipy import table
from opwright.arrays.state import holds_tracers, is_transforming


def may_be_traced(args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    """Outside a transform only a variable or a graph's tensor can be, so long lists need not be searched."""
    return is_transforming() or new_arrays.is_any_traced((*args, *kwargs.values()))


@functools.cache
def make_dispatcher(name: str) -> Callable[..., Any]:
    original = table.TRACED[name]

    @functools.wraps(original)
    def dispatch(*args: Any, **kwargs: Any) -> Any:
        if not may_be_traced(args, kwargs):
            return original(*args, **kwargs)
        values = (*args, *kwargs.values())
        if holds_tracers(values):
            result = flat_calls.call(original, args, kwargs)
            return new_arrays.call(original, args, kwargs) if result is NotImplemented else result
        return make_fillable(original(*args, **kwargs), values)

    # `pickle` finds a function by these, even one that is a method of a distribution.
    subpackage, _, dispatch.__qualname__ = name.partition(".")
    dispatch.__module__ = f"opwright.scipy.{subpackage}"
    return dispatch


@functools.cache
def make_ufunc_dispatcher(wrapper: Any) -> Callable[..., Any]:
    """For SciPy's wrapper of a ufunc, a function that gives traced values to the ufunc itself."""

    @functools.wraps(wrapper)
    def dispatch(*args: Any, **kwargs: Any) -> Any:
        return (table.unwrap_ufunc(wrapper) if new_arrays.is_any_traced(args) else wrapper)(*args, **kwargs)

    return dispatch
