"""Discrete Fourier transforms over the last few axes."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np

from opwright.core.dtypes import Array, DType
from opwright.core.shapes import Unknown
from opwright.kernels.filling import checked_zeros

_WORTH_SCIPY = 2**17


def _library(x: Array) -> Any:
    """SciPy transforms many rows at once and so is quicker, but it is slow to import."""
    if x.size < _WORTH_SCIPY:
        return np.fft
    from scipy import fft

    return fft


def transform(x: Array, rank: int, inverse: bool) -> Any:
    along_one_axis = _library(x).ifft if inverse else _library(x).fft
    for axis in range(-1, -1 - rank, -1) if x.size else ():
        x = along_one_axis(x, None, axis)
    return x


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


def from_real(x: Array, lengths: tuple[int, ...], dtype: DType) -> Any:
    shape = real_transform_shape(x.shape, lengths, False)
    if not x.size or 0 in shape:
        return checked_zeros(shape, dtype)
    spectrum = _library(x).rfft(x, lengths[-1])
    for axis in range(-len(lengths), -1):
        spectrum = _library(x).fft(spectrum, lengths[axis], axis)
    return spectrum


def to_real(spectrum: Array, lengths: tuple[int, ...], dtype: DType) -> Any:
    shape = real_transform_shape(spectrum.shape, lengths, True)
    if not spectrum.size or 0 in shape:
        return checked_zeros(shape, dtype)
    for axis in range(-len(lengths), -1):
        spectrum = _library(spectrum).ifft(spectrum, lengths[axis], axis)
    return _library(spectrum).irfft(spectrum, lengths[-1])
