"""Fourier transforms of every rank, as forward transforms of complex arrays along one axis."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np

from opwright.backends.primitives import build, routines
from opwright.backends.primitives.compositions import flip, get_integers, move_axis, slice_axis
from opwright.backends.primitives.program import IrreducibleError, Value
from opwright.backends.primitives.reduction import reduces
from opwright_ops import raw


def _conjugate(z: Value) -> Value:
    return build.ufunc(np.conjugate, z)


def _transform(z: Value, axes: range) -> Value:
    for axis in axes:
        z = move_axis(routines.fourier(move_axis(z, axis, -1)), -1, axis)
    return z


def _transform_back(z: Value, axes: range) -> Value:
    spectrum = _conjugate(_transform(_conjugate(z), axes))
    scale = 1 / np.prod([z.shape[axis] for axis in axes], dtype=float).item()
    return build.make_complex(*(build.ufunc(np.multiply, part(spectrum), scale) for part in (build.real, build.imag)))


def _transform_last(transform: Any, rank: int, result: Any, input: Value) -> Any:
    return transform(input, range(-rank, 0))


for _rank, _forward, _inverse in [(1, raw.FFT, raw.IFFT), (2, raw.FFT2D, raw.IFFT2D), (3, raw.FFT3D, raw.IFFT3D)]:
    reduces(_forward)(functools.partial(_transform_last, _transform, _rank))
    reduces(_inverse)(functools.partial(_transform_last, _transform_back, _rank))


def _crop(x: Value, sizes: list[int]) -> Value:
    if not x.size or not all(sizes):
        raise IrreducibleError("the arrays are empty")
    return build.strided_slice(x, [0] * x.ndim, [1] * x.ndim, (*x.shape[: -len(sizes)], *sizes))


@reduces(raw.RFFT, raw.RFFT2D, raw.RFFT3D)
def _transform_real(result: Any, input: Value, fft_length: Value, **_: Any) -> Value:
    lengths = get_integers(fft_length)
    spectrum = routines.fourier(build.cast(_crop(input, lengths), result.dtype))
    return _transform(_crop(spectrum, [result.shape[-1]]), range(-len(lengths), -1))


@reduces(raw.IRFFT, raw.IRFFT2D, raw.IRFFT3D)
def _transform_to_real(result: Any, input: Value, fft_length: Value, **_: Any) -> Value:
    *outer, length = get_integers(fft_length)
    half, last = _crop(input, [*outer, length and length // 2 + 1]), input.ndim - 1
    half = _transform_back(half, range(-1 - len(outer), -1)) if outer else half
    mirror = _conjugate(flip(slice_axis(half, last, 1, (length - 1) // 2), last))
    return build.real(_transform_back(build.concatenate([half, mirror], last), range(-1, 0)))
