"""Calling the NumPy functions that return new arrays."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy import ndarray

from opwright.arrays import array_api
from opwright.arrays.numpy import protocols
from opwright.arrays.numpy.table import find_functions
from opwright.arrays.state import ArrayState, is_ordered, read
from opwright.core import trees
from opwright.core.dtypes import is_inexact
from opwright.core.tracers import Readable, Tracer
from opwright.dispatch.conversion import PLAIN

_CREATORS = frozenset(find_functions("zeros_like", "ones_like", "empty_like", "full_like"))

NEVER_SCALARS = _CREATORS.union(
    find_functions("array", "asarray", "asanyarray", "copy", "full", "where", "select", "tensordot")
)
"""The functions that return an array even if it has no axes. Most others return a scalar then."""

KEEP_ORDER = _CREATORS.union(
    find_functions("asarray", "asanyarray", "ascontiguousarray", "full"),
    find_functions("array", "astype", "copy", "where", "clip", "round", "sort", "roll", "pad", "diag", "tril", "triu"),
    find_functions("concatenate", "stack", "vstack", "hstack", "take", "tile", "repeat", "kron", "dot", "outer"),
    find_functions("sum", "prod", "mean", "max", "min", "cumsum", "cumprod", "diff"),
)
"""The functions whose result, like a ufunc's, is C-contiguous if each argument's strides decrease along its axes."""


def is_any_traced(values: Iterable[Any]) -> bool:
    return any(isinstance(value, (Tracer, Readable)) for value in values)


def call(function: Any, args: Sequence[Any], kwargs: dict[str, Any], method: str | None = None) -> Any:
    """Call a function, or a `method` of a ufunc, on the present values of its arguments."""
    leaves, structure = trees.flatten((args, kwargs))
    values = list(map(read, leaves))
    args, kwargs = trees.unflatten(structure, values)
    if not is_any_traced(values):
        result = (getattr(function, method) if method else function)(*args, **kwargs)
    elif method is None:
        result = protocols.array_function(function, tuple(args), kwargs)
    else:
        result = protocols.array_ufunc(function, method, tuple(args), kwargs)
    keeps_order = (method == "__call__" or function in KEEP_ORDER) and kwargs.get("order", "K") in ("K", "C")
    return wrap_results(result, leaves, keeps_order and all(map(is_ordered, leaves)), function)


def wrap_results(result: Any, inputs: Sequence[Any], are_ordered: bool, function: Any = None) -> Any:
    """Wrap what a NumPy function returned, as arrays or scalars of the kind that NumPy would give."""
    if isinstance(result, (tuple, list)):
        return trees.map_leaves(lambda leaf: wrap_results(leaf, inputs, are_ordered, function), result)
    arrays = [value for value in inputs if isinstance(value, ArrayState)]
    if isinstance(result, Tracer):
        if not arrays and any(isinstance(value, Tracer) for value in inputs):  # The caller is the runtime itself.
            return result
        array = result.for_user(are_ordered)
        if function in NEVER_SCALARS and isinstance(array, ArrayState) and array.is_scalar:
            array.get_view()
        return array
    if type(result) not in PLAIN or not arrays:
        return result
    if type(result) is not ndarray or (not result.ndim and function not in NEVER_SCALARS):
        return arrays[0].adopt_scalar(result[()])
    for array in arrays:
        if type(value := array.read()) is ndarray and np.may_share_memory(result, value):
            return array.get_view().storage.export(result)
    is_discrete = function not in _CREATORS and not is_inexact(result.dtype)
    if is_discrete and not array_api.is_in_use() and is_any_traced(array.read() for array in arrays):
        return result  # Masks and indices have no derivative.
    return arrays[0].adopt_plain(result, are_ordered) if is_new_array(result, inputs) else result


def is_new_array(result: Any, inputs: Iterable[Any]) -> bool:
    """Whether `result` is a writable array of numbers that ops take, and shares its memory with nothing."""
    if type(result) is not ndarray or result.dtype.type not in PLAIN or not result.dtype.isnative:
        return False
    owner = result if result.base is None else result.base
    if type(owner) is not ndarray or not owner.flags.owndata or not result.flags.writeable:
        return False
    return not any(_may_be_view(result, value) for value in inputs)


def _may_be_view(result: Any, source: Any) -> bool:
    if isinstance(source, ndarray):
        return result is source or np.may_share_memory(result, source)
    if type(source) is tuple:  # A ufunc's `out` is a tuple of arrays.
        return any(result is item for item in source)
    # An object such as a data frame may hand out its own memory. Converting it again to find out could be slow.
    is_foreign = hasattr(source, "__array__") and not isinstance(source, (Tracer, Readable, np.generic, type))
    return is_foreign and result.base is not None
