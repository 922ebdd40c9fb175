"""The names at the top of `opwright.numpy` that need more than the usual adapter."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np

from opwright.arrays.adapters import adapt_function, call_adapted, make_fillable
from opwright.arrays.state import ArrayState, holds_tracers, is_transforming
from opwright.numpy._callbacks import fromiter, trace_callbacks, vectorize
from opwright.numpy._index_tricks import ArrayBuilder, Concatenator
from opwright.numpy.lib import scimath

_sort, _argsort, _flip = adapt_function(np.sort), adapt_function(np.argsort), adapt_function(np.flip)


@functools.wraps(np.empty)
def empty(*args: Any, **kwargs: Any) -> Any:
    # Stray memory would make two runs of a checkpoint differ, and a NaN in it would spoil a gradient.
    return call_adapted(np.zeros, args, kwargs) if is_transforming() else np.empty(*args, **kwargs)


@functools.wraps(np.isscalar)
def isscalar(element: Any) -> bool:
    return element.is_scalar if isinstance(element, ArrayState) else np.isscalar(element)


@functools.wraps(np.require)
def require(a: Any, dtype: Any = None, requirements: Any = None, **options: Any) -> Any:
    if not holds_tracers([a]):
        return make_fillable(np.require(a, dtype, requirements, **options), [a])
    np.require([], None, requirements)  # NumPy checks the names.
    flags = {requirement[0].upper() for requirement in requirements or ()}
    array = call_adapted(np.array if "O" in flags else np.asarray, (a, dtype), {})
    if flags & {"C", "F"} and array.ndim:
        array = call_adapted(np.asfortranarray if "F" in flags else np.ascontiguousarray, (array,), {})
    return array.copy("K") if "W" in flags and not array.flags.writeable else array


@functools.wraps(np.ndenumerate, updated=())
def ndenumerate(arr: Any) -> Any:
    if not holds_tracers([arr]):
        return np.ndenumerate(arr)
    array = call_adapted(np.asarray, (arr,), {})
    return ((index, array[index]) for index in np.ndindex(array.shape))


# The array API standard gives these two a keyword, `descending`, that NumPy lacks.
@functools.wraps(np.sort)
def sort(a: Any, axis: int | None = -1, *args: Any, descending: bool | None = False, **kwargs: Any) -> Any:
    result = _sort(a, axis, *args, **kwargs)
    return _flip(result, axis) if descending else result


@functools.wraps(np.argsort)
def argsort(a: Any, axis: int | None = -1, *args: Any, descending: bool | None = False, **kwargs: Any) -> Any:
    if not descending:
        return _argsort(a, axis, *args, **kwargs)
    order = _flip(_argsort(_flip(a, axis), axis, stable=True), axis)  # The first flip keeps equal elements in order.
    return order.shape[axis or 0] - 1 - order


REPLACEMENTS: dict[str, Any] = {
    **{function.__name__: function for function in (argsort, empty, fromiter, isscalar, require, sort, vectorize)},
    "apply_along_axis": trace_callbacks(np.apply_along_axis),
    "piecewise": trace_callbacks(np.piecewise),
    "ndenumerate": ndenumerate,
    "r_": Concatenator(np.r_),
    "c_": Concatenator(np.c_),
    "mgrid": ArrayBuilder(np.mgrid),
    "ogrid": ArrayBuilder(np.ogrid),
    "emath": scimath,
    "bmat": np.bmat,  # It looks up names in its caller's frame, which an adapter would hide.
}
