"""Kernels of the filters. Time is the last axis."""

import numpy as np
from opwright.runtime import Array
from scipy import signal


def taper(x: Array, window: str) -> Array:
    weights: Array = (
        signal.get_window(window, x.shape[-1], fftbins=False) if x.size else np.ones(1)
    )
    return np.asarray(x * weights.astype(x.dtype))


def fir(x: Array, taps: Array) -> Array:
    return (
        np.asarray(signal.lfilter(taps, 1, x))
        if x.size and taps.size
        else np.zeros_like(x)
    )


def correlate(a: Array, b: Array, lags: int) -> Array:
    length = a.shape[-1]
    sums = np.zeros(lags, a.dtype)
    for lag in range(min(lags, length)):
        sums[lag] = np.vdot(a[..., lag:], b[..., : length - lag])
    return sums


def one_pole(x: Array, state: Array | None, *, pole: float) -> tuple[Array, Array]:
    start = np.zeros(x.shape[:-1], x.dtype) if state is None else state
    y, carry = signal.lfilter([1], [1, -pole], x, zi=start[..., np.newaxis])
    return y, carry[..., 0]
