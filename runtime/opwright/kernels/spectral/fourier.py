"""Discrete Fourier transforms over the last few axes."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from opwright.core.dtypes import Array, DType
from opwright.core.shapes import Unknown, known_true
from opwright.kernels.array.filling import allocate_zeros
from opwright.kernels.math.reductions import is_finite

_Transform: TypeAlias = Callable[[Array, Any], Any]
_Planned: TypeAlias = Callable[[Array], Any]

_FLOAT32, _FLOAT64 = np.dtype(np.float32), np.dtype(np.float64)
_FEW_PARTS, _FEW_POINTS = 64, 1024
_WORTH_SCIPY = 2**17


def _library(x: Array) -> Any:
    """SciPy transforms many rows at once and so is quicker, but it is slow to import."""
    if x.size < _WORTH_SCIPY:
        return np.fft
    from scipy import fft

    return fft


@functools.lru_cache(maxsize=64)
def _as_matrix(along_axes: _Transform, shape: tuple[int, ...], dtype: DType, how: Any) -> tuple[Array, Any, DType]:
    """A transform as a float64 matrix on real and imaginary parts; and the result's shape and dtype."""
    parts = math.prod(shape) * dtype.itemsize // 4
    images = along_axes(np.eye(parts).view(np.promote_types(dtype, np.float64)).reshape(parts, *shape), how)
    narrow = np.dtype(np.complex64 if images.dtype.kind == "c" else np.float32)
    return np.ascontiguousarray(images).reshape(parts, -1).view(np.float64), images.shape[1:], narrow


def _planned(along_axes: _Transform, shape: tuple[int, ...], dtype: DType, rank: int, how: Any) -> _Planned:
    """`along_axes(x, how)`, of the last `rank` axes. On a few points, one product beats a call for each axis."""
    batch, parts = shape[:-rank], math.prod(shape[-rank:]) * dtype.itemsize // 4
    if dtype.char not in "fF" or parts > _FEW_PARTS or math.prod(shape) > _FEW_POINTS:
        return lambda x: along_axes(x, how)
    matrix, transformed, narrow = _as_matrix(along_axes, shape[-rank:], dtype, how)
    rows, result_shape = (math.prod(batch), parts), batch + transformed

    def by_product(x: Array) -> Any:
        # Making an array over another's memory is a view and a reshape in one call.
        product = np.ndarray(rows, _FLOAT32, x.ravel()).astype(_FLOAT64).dot(matrix).astype(_FLOAT32)
        if is_finite(product):  # otherwise NaN may have spread through the zeros
            return np.ndarray(result_shape, narrow, product)
        return along_axes(x, how)

    return by_product


def _complex(x: Array, how: tuple[int, bool]) -> Any:
    rank, inverse = how
    along_one_axis = _library(x).ifft if inverse else _library(x).fft
    for axis in range(-1, -1 - rank, -1):
        x = along_one_axis(x, None, axis)
    return x


@functools.lru_cache(maxsize=256)
def transform(shape: tuple[int, ...], dtype: DType, rank: int, inverse: bool) -> _Planned:
    """The transform for complex inputs of this shape and dtype."""
    return np.asarray if 0 in shape else _planned(_complex, shape, dtype, rank, (rank, inverse))


def real_transform_shape(shape: Any, lengths: Any, inverse: bool) -> tuple[Any, ...]:
    *outer, last = lengths
    bins = (*outer, 0 if known_true(last == 0) else last // 2 + 1)
    needed, produced = (bins, lengths) if inverse else (lengths, bins)
    for size, least, length in zip(shape[-len(lengths) :], needed, lengths, strict=True):
        if known_true(length < 0):
            raise ValueError(f"a length cannot be negative, got {list(lengths)}")
        if Unknown not in (type(size), type(least)) and 0 < size < least:
            raise ValueError(
                f"lengths {list(lengths)} need an input whose shape ends in at least {needed}, got {shape}"
            )
    return (*shape[: -len(lengths)], *produced)


def _from_real(x: Array, lengths: tuple[int, ...]) -> Any:
    spectrum = _library(x).rfft(x, lengths[-1])
    for axis in range(-len(lengths), -1):
        spectrum = _library(x).fft(spectrum, lengths[axis], axis)
    return spectrum


def _to_real(spectrum: Array, lengths: tuple[int, ...]) -> Any:
    for axis in range(-len(lengths), -1):
        spectrum = _library(spectrum).ifft(spectrum, lengths[axis], axis)
    return _library(spectrum).irfft(spectrum, lengths[-1])


@functools.lru_cache(maxsize=256)
def real_transform(shape: tuple[int, ...], dtype: DType, lengths: tuple[int, ...], result_dtype: DType) -> _Planned:
    """The transform from real numbers, or back to them, for inputs of this shape and dtype."""
    inverse = dtype.kind == "c"
    result_shape = real_transform_shape(shape, lengths, inverse)
    if 0 in shape or 0 in result_shape:
        return lambda _: allocate_zeros(result_shape, result_dtype)
    return _planned(_to_real if inverse else _from_real, shape, dtype, len(lengths), lengths)
