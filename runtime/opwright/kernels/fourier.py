"""Discrete Fourier transforms over the last few axes."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from opwright.core.dtypes import Array, DType
from opwright.core.shapes import Unknown
from opwright.kernels.filling import checked_zeros
from opwright.kernels.reductions import is_finite

_Transform: TypeAlias = Callable[[Array, Any], Any]

_FLOAT32 = np.dtype(np.float32)
_FEW_PARTS, _FEW_POINTS = 64, 1024
_WORTH_SCIPY = 2**17


def _library(x: Array) -> Any:
    """SciPy transforms many rows at once and so is quicker, but it is slow to import."""
    if x.size < _WORTH_SCIPY:
        return np.fft
    from scipy import fft

    return fft


@functools.lru_cache(maxsize=64)
def _as_matrix(
    along_axes: _Transform, shape: tuple[int, ...], dtype: DType, how: Any
) -> tuple[Array, Any, DType] | None:
    """If it is short, a transform as a float64 matrix on real and imaginary parts; and the result's shape and dtype."""
    parts = math.prod(shape) * dtype.itemsize // 4
    if dtype.char not in "fF" or parts > _FEW_PARTS:
        return None
    images = along_axes(np.eye(parts).view(np.promote_types(dtype, np.float64)).reshape(parts, *shape), how)
    narrow = np.dtype(np.complex64 if images.dtype.kind == "c" else np.float32)
    return np.ascontiguousarray(images).reshape(parts, -1).view(np.float64), images.shape[1:], narrow


def _apply(along_axes: _Transform, x: Array, rank: int, how: Any) -> Any:
    """`along_axes(x, how)`, of the last `rank` axes. On a few points, one product beats a call for each axis."""
    if x.size <= _FEW_POINTS and (short := _as_matrix(along_axes, x.shape[-rank:], x.dtype, how)):
        matrix, shape, dtype = short
        parts = x.ravel().view(_FLOAT32).reshape(-1, len(matrix)).dot(matrix).astype(_FLOAT32)
        if is_finite(parts):  # otherwise NaN may have spread through the zeros
            return parts.view(dtype).reshape(x.shape[:-rank] + shape)
    return along_axes(x, how)


def _complex(x: Array, how: tuple[int, bool]) -> Any:
    rank, inverse = how
    along_one_axis = _library(x).ifft if inverse else _library(x).fft
    for axis in range(-1, -1 - rank, -1):
        x = along_one_axis(x, None, axis)
    return x


def transform(x: Array, rank: int, inverse: bool) -> Any:
    return _apply(_complex, x, rank, (rank, inverse)) if x.size else x


@functools.lru_cache(maxsize=256)
def real_transform_shape(shape: Any, lengths: Any, inverse: bool) -> tuple[Any, ...]:
    *outer, last = lengths
    bins = (*outer, 0 if (last == 0) is True else last // 2 + 1)
    needed, produced = (bins, lengths) if inverse else (lengths, bins)
    for size, least, length in zip(shape[-len(lengths) :], needed, lengths, strict=True):
        if (length < 0) is True:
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


def real_transform(x: Array, lengths: tuple[int, ...], dtype: DType, inverse: bool) -> Any:
    shape = real_transform_shape(x.shape, lengths, inverse)
    if not x.size or 0 in shape:
        return checked_zeros(shape, dtype)
    return _apply(_to_real if inverse else _from_real, x, len(lengths), lengths)
