"""Discrete Fourier transforms over the last few axes."""

from __future__ import annotations

from typing import Any

import numpy as np

from opwright.core.dtypes import Array, DType
from opwright.core.shapes import Unknown, known_true
from opwright.kernels.array.filling import allocate_zeros
from opwright.system.lazy_imports import LazyModule

_scipy_fft = LazyModule("scipy.fft")

_SCIPY_THRESHOLD = 2**17
"""From this many elements on, SciPy is worth its slow import: NumPy takes up to seven times as long on 512 x 512."""


def _choose_library(x: Array) -> Any:
    return np.fft if x.size < _SCIPY_THRESHOLD else _scipy_fft


def transform(x: Array, rank: int, inverse: bool) -> Array:
    """Transform a complex array over its last `rank` axes."""
    if not x.size:
        return x
    library = _choose_library(x)
    along_one_axis = library.ifft if inverse else library.fft
    for axis in range(-1, -1 - rank, -1):
        x = along_one_axis(x, None, axis)
    return x


def infer_real_transform_shape(shape: Any, lengths: Any, inverse: bool) -> tuple[Any, ...]:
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


def transform_from_real(x: Array, lengths: tuple[int, ...], dtype: DType) -> Any:
    shape = infer_real_transform_shape(x.shape, lengths, inverse=False)
    if not x.size or 0 in shape:
        return allocate_zeros(shape, dtype)
    library = _choose_library(x)
    spectrum = library.rfft(x, lengths[-1])
    for axis in range(-len(lengths), -1):
        spectrum = library.fft(spectrum, lengths[axis], axis)
    return spectrum


def transform_to_real(spectrum: Array, lengths: tuple[int, ...], dtype: DType) -> Any:
    shape = infer_real_transform_shape(spectrum.shape, lengths, inverse=True)
    library = _choose_library(spectrum)
    if not spectrum.size or 0 in shape:
        return allocate_zeros(shape, dtype)
    for axis in range(-len(lengths), -1):
        spectrum = library.ifft(spectrum, lengths[axis], axis)
    return library.irfft(spectrum, lengths[-1])
