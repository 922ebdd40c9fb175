"""The quick conversions and tests with which `Op.call` keeps common calls off the slow path.

None of them raises: what one cannot take, it leaves as it is, for dispatch to convert or refuse.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any, TypeGuard, TypeVar

import numpy as np
from numpy import ndarray

from opwright.core.dtypes import Array
from opwright.dispatch.conversion import is_literal

Item = TypeVar("Item")

_MOST_AXES = 8


def as_indices(value: Any, dtype: Any) -> Any:
    """Python ints as an array, so that an axis or a shape typed as a literal keeps to the fast path."""
    try:
        if type(value) is int:
            return shared_indices(value, dtype)
        if are_all(value, int):
            return shared_indices(tuple(value), dtype) if len(value) <= _MOST_AXES else np.array(value, dtype)
        if type(value) in (tuple, list) and _are_int_pairs(value):
            return np.array(value, dtype)
    except OverflowError:
        pass  # `convert_inputs` says what does not fit
    return np.asarray(value) if isinstance(value, np.integer) else value


@functools.lru_cache(maxsize=1024)
def shared_indices(value: int | tuple[int, ...], dtype: Any) -> Array:
    """A few ints as a read-only array, made once."""
    indices = np.array(value, dtype)
    indices.setflags(write=False)
    return indices


def all_as_indices(values: tuple[Any, ...], dtype: type[np.integer[Any]]) -> Any:
    """`as_indices` for inputs that share a dtype, unless one of them has a dtype of its own to give the others."""
    for value in values:
        if not is_literal(value):
            return values
    converted = [as_indices(value, dtype) for value in values]
    return converted if are_alike(converted) else values


def _are_int_pairs(rows: Sequence[Any]) -> bool:
    return all(are_all(row, int) and len(row) == 2 for row in rows)


# These guard fast paths, where a loop takes half the time of `all`.
def are_all(items: Any, kind: type[Item]) -> TypeGuard[Sequence[Item]]:
    if type(items) is not tuple and type(items) is not list:
        return False
    for item in items:  # noqa: SIM110
        if type(item) is not kind:
            return False
    return True


def is_shape(sizes: Any) -> bool:
    if type(sizes) is not tuple and type(sizes) is not list:
        return sizes is None
    for size in sizes:  # noqa: SIM110
        if size is not None and (type(size) is not int or size < 0):
            return False
    return True


def are_alike(items: Any) -> TypeGuard[list[Array]]:
    """Whether `items` is a list of one or more plain arrays of one dtype."""
    if type(items) is not list or not items:
        return False
    for item in items:  # noqa: SIM110
        if type(item) is not ndarray or item.dtype is not items[0].dtype:
            return False
    return True


def dtypes_of(items: Any) -> Any:
    """The dtypes in a list of plain arrays, as a tuple; `None` for anything else."""
    if type(items) is not list:
        return None
    dtypes = []
    for item in items:
        if type(item) is not ndarray:
            return None
        dtypes.append(item.dtype)
    return tuple(dtypes)
