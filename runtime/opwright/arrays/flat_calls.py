"""Calling a NumPy or SciPy function on arrays and plain options alone, as in `np.dot(a, x)` or `np.sum(x, axis=1)`.

Such a call needs no search of nested lists, and makes no view or write. Without this path, the gradient of a small net
written in NumPy takes 12% longer, and is no quicker than autograd's.
"""

from __future__ import annotations

import functools
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy import ndarray

from opwright.arrays import new_arrays, writing
from opwright.arrays.numpy import protocols
from opwright.arrays.state import ArrayState, is_ordered
from opwright.arrays.view_functions import VIEW_FUNCTIONS
from opwright.core.tracers import Tracer

_OPTION_TYPES = frozenset({int, float, bool, str, type(None)})


@functools.cache
def _count_inputs(function: Any) -> int:
    """How many arguments may come by position before one is `out`. It is -1 if the function is not for this path."""
    others = (*new_arrays.NEVER_SCALARS, *VIEW_FUNCTIONS, *writing.IN_PLACE, np.nan_to_num, np.shape, np.ndim, np.size)
    names = writing.parameter_names(function)
    return -1 if function in others else names.index("out") if "out" in names else sys.maxsize


def call(function: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    """The function's result, or `NotImplemented` if the call is not of that kind or has nothing traced."""
    if len(args) > _count_inputs(function):
        return NotImplemented
    if kwargs and ("order" in kwargs or not _OPTION_TYPES.issuperset(map(type, kwargs.values()))):
        return NotImplemented
    values, are_ordered, is_traced = [], function in new_arrays.KEEP_ORDER, False
    for value in args:
        if isinstance(value, ArrayState):
            are_ordered, value = are_ordered and value.is_ordered, value.read()
            if not isinstance(value, Tracer) or not value.owner.active:
                return NotImplemented
            is_traced = True
        elif type(value) is ndarray:
            are_ordered = are_ordered and is_ordered(value)
        elif type(value) not in _OPTION_TYPES:
            return NotImplemented
        values.append(value)
    if not is_traced or "out" in kwargs or not (implementation := protocols.implementation_of(function)):
        return NotImplemented
    result = protocols.call_implementation(function, implementation, values, kwargs)
    if isinstance(result, Tracer):
        return result.for_user(are_ordered)
    return new_arrays.wrap_results(result, args, are_ordered, function)
