"""Dtypes as NumPy holds them. ml_dtypes is slow to import, so it loads only when one of its dtypes is named.

NumPy works out a dtype's name in Python, so the functions here are cached. A call on Python values would otherwise take
1.8 times as long.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

import numpy as np

from opwright.core import dtype_names

DType: TypeAlias = np.dtype[Any]
Array: TypeAlias = np.ndarray[Any, DType]

STRING: DType = np.dtype(object)
# Handles are not arrays; these two only tell them apart from arrays and from each other.
RESOURCE: DType = np.dtype([("resource", object)])
VARIANT: DType = np.dtype([("variant", object)])

_OUR_NAMES = {STRING: "string", RESOURCE: "resource", VARIANT: "variant"}
_BY_OUR_NAME = {name: dtype for dtype, name in _OUR_NAMES.items()}


def _read_dtype(value: Any) -> DType:
    if value is None:  # NumPy would read it as float64
        raise TypeError("None is not a dtype")
    if isinstance(value, str):
        if value in dtype_names.FROM_ML_DTYPES:
            import ml_dtypes

            value = getattr(ml_dtypes, value)
        else:
            value = _BY_OUR_NAME.get(value, dtype_names.STORAGE.get(value, value))
    dtype: DType = np.dtype(value)
    if dtype.kind in "SUT":
        return STRING
    if name_of(dtype) not in dtype_names.NAMES:
        raise TypeError(f"{dtype} is not a dtype that ops support")
    # In native byte order; and of equal dtypes, such as `long` and `longlong`, always the same one.
    return dtype if dtype in _OUR_NAMES else np.dtype(dtype.name if dtype.kind in "iu" else dtype.type)


class _DTypeCache(dict[Any, DType]):
    """A cache of `_read_dtype`.

    Generated functions call it on their fast paths, where it takes a third of the time that `lru_cache(typed=True)`
    does.
    """

    def __missing__(self, value: Any) -> DType:
        dtype = _read_dtype(value)
        if isinstance(value, (str, type, np.dtype)):  # and not an object that merely has a dtype
            self[value] = dtype
        return dtype


as_dtype: Callable[[Any], DType] = _DTypeCache().__getitem__
"""The dtype for a name such as `"bfloat16"` or `"string"`, or for anything that `np.dtype` takes."""


@functools.lru_cache(maxsize=256)
def name_of(dtype: DType) -> str:
    return _OUR_NAMES.get(dtype) or dtype.name


def among(dtype: DType, names: Iterable[str]) -> bool:
    """Whether `dtype` is one of these dtypes, or in one of these groups."""
    return name_of(dtype) in _storage_names(tuple(names))


@functools.cache
def _storage_names(names: tuple[str, ...]) -> frozenset[str]:
    return frozenset(dtype_names.STORAGE.get(name, name) for name in dtype_names.expand(names))


@functools.lru_cache(maxsize=256)
def kind_of(dtype: DType) -> str:
    """One of bool, integer, floating, complex, string, resource and variant. `dtype.kind` misreads ml_dtypes."""
    name = name_of(dtype)
    if name in dtype_names.FLOATS:
        return "floating"
    if name in dtype_names.COMPLEX:
        return "complex"
    return "integer" if "int" in name else name


@functools.lru_cache(maxsize=256)
def is_differentiable(dtype: DType) -> bool:
    return name_of(dtype) in dtype_names.DIFFERENTIABLE


@functools.lru_cache(maxsize=256)
def is_inexact(dtype: DType) -> bool:
    return kind_of(dtype) in ("floating", "complex")


@functools.lru_cache(maxsize=256)
def widened(dtype: DType) -> DType:
    """The dtype to compute in: float32 for narrower floats, and otherwise `dtype` itself."""
    return np.dtype(np.float32) if kind_of(dtype) == "floating" and dtype.itemsize < 4 else dtype


@functools.lru_cache(maxsize=256)
def real_dtype(dtype: DType) -> DType:
    return np.dtype(f"f{dtype.itemsize // 2}") if dtype.kind == "c" else dtype


@functools.lru_cache(maxsize=256)
def complex_dtype(dtype: DType) -> DType:
    return np.result_type(widened(dtype), np.complex64)


@functools.lru_cache(maxsize=256)
def limits(dtype: DType) -> Any:
    """`np.finfo` or `np.iinfo`, whichever fits, for ml_dtypes' dtypes too."""
    library: Any = np
    if name_of(dtype) in dtype_names.FROM_ML_DTYPES:
        import ml_dtypes as library
    return library.iinfo(dtype) if kind_of(dtype) == "integer" else library.finfo(dtype)
