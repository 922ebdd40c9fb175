"""`r_`, `c_`, `mgrid` and `ogrid`, which build arrays by being indexed."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.arrays.adapters import call_adapted, convert_list, make_fillable
from opwright.arrays.state import holds_tracers, read_all
from opwright.core.errors import TracerError


class ArrayBuilder:
    """One of NumPy's objects whose items are new arrays. Inside a transform, those can be filled."""

    def __init__(self, original: Any) -> None:
        self.__wrapped__, self.__doc__ = original, original.__doc__

    def __getitem__(self, key: Any) -> Any:
        return make_fillable(self.__wrapped__[key])


class Concatenator(ArrayBuilder):
    """`r_` or `c_`, for parts that may be traced."""

    def __getitem__(self, key: Any) -> Any:
        items = list(key) if isinstance(key, tuple) else [key]
        bounds = [(item.start, item.stop, item.step) for item in items if isinstance(item, slice)]
        if not holds_tracers(read_all([items, bounds])):
            return super().__getitem__(read_all(key))
        options = [self.__wrapped__.axis, self.__wrapped__.ndmin, self.__wrapped__.trans1d]
        if isinstance(items[0], str):
            if (directive := items.pop(0)) in ("r", "c"):
                raise TracerError(f"the directive {directive!r} makes an np.matrix, which cannot be traced; use '0,2'")
            given = list(map(int, directive.split(",")))
            options[: len(given)] = given
        axis, least_rank, position = options
        parts = [_expand_slice(item) if isinstance(item, slice) else _convert_part(item) for item in items]
        dtype = np.result_type(*parts)
        arrays = [_add_axes(call_adapted(np.asarray, (part, dtype), {}), least_rank, position) for part in parts]
        return np.concatenate(arrays, axis)


def _convert_part(item: Any) -> Any:
    """Python's numbers stay as they are, since they take the dtype of the other parts."""
    item = convert_list(item)
    return item if np.isscalar(item) or holds_tracers([item]) else np.asarray(item)


def _expand_slice(item: slice) -> Any:
    start, step = 0 if item.start is None else item.start, 1 if item.step is None else item.step
    if isinstance(step, (complex, np.complexfloating)):
        return np.linspace(start, item.stop, int(np.abs(step)))
    return call_adapted(np.arange, (start, item.stop, step), {})


def _add_axes(array: Any, least_rank: int, position: int) -> Any:
    """Give `array` at least `least_rank` axes, among which its own start at `position`."""
    missing = max(least_rank - array.ndim, 0)
    before = position + missing + 1 if position < 0 else position
    return np.reshape(array, (1,) * min(before, missing) + array.shape + (1,) * (missing - before))
