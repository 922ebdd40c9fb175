"""Discrete Fourier transforms over the last few axes."""

from __future__ import annotations

import functools
import math
from typing import Any

import numpy as np

from opwright.core.dtypes import Array, DType
from opwright.core.shapes import Unknown, known_true
from opwright.kernels.array.filling import allocate_zeros
from opwright.kernels.shared.masks import is_finite
from opwright.system.lazy_imports import LazyModule

_scipy_fft = LazyModule("scipy.fft")

_MAX_PRODUCT_SIZE, _MAX_PRODUCT_BYTES = 1024, 256
"""An array of up to so many elements, with up to so many bytes per transform, is multiplied by a cached matrix.
Without that, small transforms take up to four times as long, and the mean small call of all ops 2% longer."""
_SCIPY_THRESHOLD = 2**17
"""From this many elements on, SciPy is worth its slow import: NumPy takes up to seven times as long on 512 x 512."""


def _call_library(name: str, x: Array, lengths: tuple[int, ...]) -> Any:
    """Call `fftn`, `ifftn`, `rfftn` or `irfftn` on as many of the last axes as there are `lengths`."""
    library = np.fft if x.size < _SCIPY_THRESHOLD else _scipy_fft
    return getattr(library, name)(x, lengths, range(-len(lengths), 0))


@functools.lru_cache(maxsize=64)
def _make_matrix(name: str, shape: tuple[int, ...], dtype: DType, lengths: tuple[int, ...]) -> tuple[Array, Any, DType]:
    """Return a transform as a float64 matrix on real and imaginary parts, with the shape and dtype of its result."""
    parts = math.prod(shape) * dtype.itemsize // 4
    basis = np.eye(parts).view(np.promote_types(dtype, np.float64)).reshape(parts, *shape)
    images = _call_library(name, basis, lengths)
    narrow = np.dtype(np.complex64 if images.dtype.kind == "c" else np.float32)
    return np.ascontiguousarray(images).reshape(parts, -1).view(np.float64), images.shape[1:], narrow


def _apply_transform(name: str, x: Array, lengths: tuple[int, ...]) -> Any:
    batch, shape = x.shape[: -len(lengths)], x.shape[-len(lengths) :]
    if x.dtype.char in "fF" and x.size <= _MAX_PRODUCT_SIZE and math.prod(shape) * x.itemsize <= _MAX_PRODUCT_BYTES:
        matrix, transformed, dtype = _make_matrix(name, shape, x.dtype, lengths)
        product = x.ravel().view(np.float32).reshape(-1, len(matrix)).dot(matrix).astype(np.float32)
        if is_finite(product):  # Otherwise a NaN may have spread through the matrix's zeros.
            return product.view(dtype).reshape(batch + transformed)
    return _call_library(name, x, lengths)


def transform(x: Array, rank: int, inverse: bool) -> Any:
    """Transform a complex array over its last `rank` axes."""
    return _apply_transform("ifftn" if inverse else "fftn", x, x.shape[-rank:]) if x.size else x


def transform_real(x: Array, lengths: tuple[int, ...], dtype: DType) -> Any:
    """Transform a real signal to its spectrum, or a spectrum back, giving a result of this dtype."""
    inverse = x.dtype.kind == "c"
    if not x.size or 0 in lengths:
        return allocate_zeros(infer_real_transform_shape(x.shape, lengths, inverse), dtype)
    _check_lengths(x.shape, lengths, inverse)
    return _apply_transform("irfftn" if inverse else "rfftn", x, lengths)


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


_check_lengths = functools.lru_cache(maxsize=256)(infer_real_transform_shape)
