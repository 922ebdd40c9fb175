"""Discrete Fourier transforms over the last few axes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from opwright.core.dtypes import Array, DType
from opwright.core.shapes import Unknown, check_size


def transform(along_one_axis: Callable[..., Any], x: Array, rank: int) -> Any:
    for axis in range(-1, -1 - rank, -1) if x.size else ():
        x = along_one_axis(x, None, axis)
    return x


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


def _zeros(shape: tuple[int, ...], dtype: DType) -> Array:
    check_size(shape, dtype)
    return np.zeros(shape, dtype)


def from_real(x: Array, lengths: tuple[int, ...], dtype: DType) -> Any:
    shape = real_transform_shape(x.shape, lengths, False)
    if not x.size or 0 in shape:
        return _zeros(shape, dtype)
    spectrum = np.fft.rfft(x, lengths[-1])
    for axis in range(-len(lengths), -1):
        spectrum = np.fft.fft(spectrum, lengths[axis], axis)
    return spectrum


def to_real(spectrum: Array, lengths: tuple[int, ...], dtype: DType) -> Any:
    shape = real_transform_shape(spectrum.shape, lengths, True)
    if not spectrum.size or 0 in shape:
        return _zeros(shape, dtype)
    for axis in range(-len(lengths), -1):
        spectrum = np.fft.ifft(spectrum, lengths[axis], axis)
    return np.fft.irfft(spectrum, lengths[-1])
