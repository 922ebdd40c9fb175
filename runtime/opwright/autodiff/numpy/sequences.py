"""Functions of values in order: sorting, differences, interpolation, convolution and Fourier transforms."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from opwright.autodiff.numpy.arrangement import concatenate, moveaxis, pad, take, take_along_axis
from opwright.autodiff.numpy.indexing import getitem
from opwright.autodiff.numpy.promotion import as_type, concrete, inexact, promoted
from opwright.autodiff.numpy.table import IMPLEMENTATIONS, implements
from opwright.core.conversion import as_operand
from opwright.core.dtypes import complex_dtype
from opwright.core.values import Tracer
from opwright.rules import formulas
from opwright_ops import raw


def _along(axis: int, array: Any, part: Any) -> Any:
    return getitem(array, (*[slice(None)] * (axis % array.ndim), part))


@implements(np.argsort)
def argsort(a: Any, axis: int | None = -1, kind: Any = None, *, stable: bool | None = None) -> Any:
    a = concrete(a)
    if not isinstance(a, Tracer):
        return np.argsort(a, axis, kind=kind, stable=stable)
    rows = raw.Reshape(a, [-1]) if axis is None else moveaxis(a, axis, -1)
    # TopKV2 puts the first of equals first, so on the reversed row, reversed again, it sorts stably upwards.
    last = formulas.shape(rows)[-1] - 1
    order = last - as_type(raw.TopKV2(getitem(rows, (..., slice(None, None, -1))), last + 1).indices, np.int64)
    order = getitem(order, (..., slice(None, None, -1)))
    return order if axis is None else moveaxis(order, -1, axis)


@implements(np.sort)
def sort(a: Any, axis: int | None = -1, kind: Any = None, *, stable: bool | None = None) -> Any:
    return take_along_axis(a, argsort(a, axis, stable=True), axis)


@implements(np.median)
def median(a: Any, axis: int | None = None, *, keepdims: bool = False) -> Any:
    ordered = sort(inexact(a), axis)
    size = ordered.shape[axis or 0]
    middle = np.mean(take(ordered, [(size - 1) // 2, size // 2], axis or 0), axis or 0)
    middle = raw.SelectV2(np.any(raw.IsNan(ordered), axis or 0), np.nan, middle)
    return np.expand_dims(middle, tuple(range(a.ndim)) if axis is None else axis) if keepdims else middle


@implements(np.diff)
def diff(a: Any, n: int = 1, axis: int = -1) -> Any:
    for _ in range(n):
        a = (np.not_equal if a.dtype == bool else np.subtract)(
            _along(axis, a, slice(1, None)), _along(axis, a, slice(-1))
        )
    return a


@implements(np.gradient)
def gradient(f: Any, spacing: float = 1.0, *, axis: int | None = None) -> Any:
    def along(each: int) -> Any:
        steps = diff(inexact(f), 1, each) / float(spacing)
        inner = (_along(each, steps, slice(1, None)) + _along(each, steps, slice(-1))) / 2
        return concatenate([_along(each, steps, slice(1)), inner, _along(each, steps, slice(-1, None))], each)

    return along(axis or 0) if axis is not None or f.ndim == 1 else tuple(map(along, range(f.ndim)))


@implements(np.trapezoid)
def trapezoid(y: Any, x: Any = None, dx: Any = 1.0, axis: int = -1) -> Any:
    y = moveaxis(as_operand(y), axis, -1)
    if x is not None:
        x = as_operand(x)
        dx = diff(x if x.ndim == 1 else moveaxis(x, axis, -1))
    return np.sum(dx * (y[..., 1:] + y[..., :-1]) / 2.0, -1)


@implements(np.linspace)
def linspace(start: Any, stop: Any, num: int = 50, endpoint: bool = True) -> Any:
    start, stop = map(inexact, promoted(start, stop))
    fractions = np.linspace(0, 1, num, endpoint).reshape(-1, *[1] * max(start.ndim, stop.ndim))
    return as_type(start * (1 - fractions) + stop * fractions, start.dtype)


@implements(np.interp)
def interp(x: Any, xp: Any, fp: Any) -> Any:
    x, xp, fp = as_type(x, float), as_type(xp, float), promoted(fp, np.float64(0))[0]
    if xp.shape == (1,):
        return fp[0] + np.zeros_like(x)
    after = raw.Reshape(raw.UpperBound(xp[None], raw.Reshape(x, [1, -1])), formulas.shape(x))
    left = np.clip(after - 1, 0, xp.size - 2)
    fraction = np.clip((x - take(xp, left)) / (take(xp, left + 1) - take(xp, left)), 0, 1)
    return take(fp, left) * (1 - fraction) + take(fp, left + 1) * fraction


@implements(np.convolve)
def convolve(a: Any, v: Any, mode: str = "full") -> Any:
    long, short = sorted(map(np.atleast_1d, promoted(as_operand(a), as_operand(v))), key=lambda array: -array.size)
    taps = short.size
    widths = {"full": (taps - 1, taps - 1), "same": (taps // 2, (taps - 1) // 2), "valid": (0, 0)}[mode]
    padded = pad(long, widths)
    if long.dtype.kind == "f":
        return raw.Conv2D(padded[None, None, :, None], short[None, ::-1, None, None], [1] * 4, "VALID")[0, 0, :, 0]
    return take(padded, np.add.outer(np.arange(padded.size - taps + 1), np.arange(taps))) @ short[::-1]


@implements(np.correlate)
def correlate(a: Any, v: Any, mode: str = "valid") -> Any:
    a, v = as_operand(a), formulas.conj(as_operand(v))
    return convolve(a, v[::-1], mode) if a.size >= v.size else convolve(v, a[::-1], mode)[::-1]


def _resized(rows: Any, length: int) -> Any:
    missing = max(length - rows.shape[-1], 0)
    return pad(rows, [(0, 0)] * (rows.ndim - 1) + [(0, missing)]) if missing else rows[..., :length]


def _fourier(op: Callable[..., Any], is_inverse: bool, is_real: bool) -> Callable[..., Any]:
    def transform(a: Any, n: int | None = None, axis: int = -1, norm: str | None = None) -> Any:
        rows = moveaxis(inexact(a), axis, -1)
        rows = rows if is_real and not is_inverse else as_type(rows, complex_dtype(rows.dtype))
        n = n or (2 * (rows.shape[-1] - 1) if is_real and is_inverse else rows.shape[-1])
        rows = _resized(rows, n // 2 + 1 if is_real and is_inverse else n)
        result = op(rows, [n], rows.real.dtype if is_inverse else complex_dtype(rows.dtype)) if is_real else op(rows)
        power = {None: 0, "backward": 0, "ortho": 0.5, "forward": 1}[norm]
        return moveaxis(result * n ** (power if is_inverse else -power) if power else result, -1, axis)

    return transform


def _over_axes(transform: Callable[..., Any], default_axes: tuple[int, ...] | None) -> Callable[..., Any]:
    def transform_each(a: Any, *, axes: Any = default_axes, norm: str | None = None) -> Any:
        for axis in range(a.ndim) if axes is None else axes:
            a = transform(a, None, axis, norm)
        return a

    return transform_each


_fft, _ifft = _fourier(raw.FFT, False, False), _fourier(raw.IFFT, True, False)
IMPLEMENTATIONS.update(
    {
        np.fft.fft: _fft,
        np.fft.ifft: _ifft,
        np.fft.rfft: _fourier(raw.RFFT, False, True),
        np.fft.irfft: _fourier(raw.IRFFT, True, True),
        np.fft.fft2: _over_axes(_fft, (-2, -1)),
        np.fft.ifft2: _over_axes(_ifft, (-2, -1)),
        np.fft.fftn: _over_axes(_fft, None),
        np.fft.ifftn: _over_axes(_ifft, None),
    }
)
