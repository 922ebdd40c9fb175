"""Frequency responses, analytic signals and the estimation of spectra."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from scipy import signal

from opwright.arrays.numpy.promotion import as_inexact, as_type, look_up_option
from opwright.arrays.scipy.table import implements
from opwright.core.errors import OpValueError
from opwright.dispatch.conversion import as_operand


def _evaluate_polynomial(coefficients: Any, z: Any) -> Any:
    """The coefficients rise along the first axis, and their other axes broadcast with `z`."""
    return np.sum(np.moveaxis(coefficients, 0, -1) * z[..., None] ** np.arange(len(coefficients)), axis=-1)


@implements("signal.freqz")
def freqz(
    b: Any, a: Any = 1, worN: Any = 512, whole: bool = False, *, fs: Any = 2 * math.pi, include_nyquist: bool = False
) -> tuple[Any, Any]:
    b, a = np.atleast_1d(as_operand(b)), np.atleast_1d(as_operand(a))
    if worN is None or isinstance(worN, (int, np.integer)):
        count = 512 if worN is None else int(worN)
        frequencies = signal.freqz(1.0, 1.0, count, whole, include_nyquist=include_nyquist)[0] * (fs / (2 * math.pi))
    else:
        frequencies = np.atleast_1d(as_inexact(worN))
    delay = np.exp(-2j * math.pi * frequencies / fs)
    return frequencies, _evaluate_polynomial(b, delay) / _evaluate_polynomial(a, delay)


@implements("signal.freqz_sos", "signal.sosfreqz")
def freqz_sos(sos: Any, worN: Any = 512, whole: bool = False, fs: Any = 2 * math.pi) -> tuple[Any, Any]:
    sos = np.atleast_2d(as_operand(sos))
    if sos.ndim != 2 or sos.shape[1] != 6 or not len(sos):
        raise OpValueError(f"sos must have shape (n_sections, 6), with at least one section, got {sos.shape}")
    frequencies, responses = freqz(sos.T[:3, :, None], sos.T[3:, :, None], worN, whole, fs=fs)
    return frequencies, np.prod(responses, axis=0)


@implements("signal.hilbert")
def hilbert(x: Any, N: int | None = None, axis: int = -1) -> Any:
    x = as_inexact(x)
    if x.dtype.kind == "c":
        raise OpValueError("x must be real")
    count = x.shape[axis] if N is None else N
    spectrum = np.fft.fft(np.moveaxis(x, axis, -1), count)
    # Positive frequencies are doubled and negative ones dropped. Zero and the Nyquist frequency are neither.
    weights = 1 + np.sign(np.fft.fftfreq(count)) * (2 * np.arange(count) != count)
    return np.moveaxis(np.fft.ifft(spectrum * weights.astype(spectrum.real.dtype)), -1, axis)


def _remove_line(rows: Any) -> Any:
    centered = np.arange(rows.shape[-1]) - (rows.shape[-1] - 1) / 2
    slope = (centered / (np.linalg.norm(centered) or 1)).astype(np.finfo(rows.dtype).dtype)
    return rows - np.mean(rows, -1, keepdims=True) - (rows @ slope)[..., None] * slope


@implements("signal.detrend")
def remove_trend(data: Any, axis: int = -1, type: str = "linear", bp: Any = 0, overwrite_data: bool = False) -> Any:
    is_linear = look_up_option("type", type, {"linear": True, "l": True, "constant": False, "c": False})
    data = as_inexact(data)
    if not is_linear:
        return data - np.mean(data, axis, keepdims=True)
    count = data.shape[axis]
    if np.any(np.asarray(bp) > count):
        raise OpValueError("breakpoints must be less than the length of data along the given axis")
    rows = np.moveaxis(data if data.dtype.char in "fdFD" else as_type(data, np.float64), axis, -1)
    pieces = np.split(rows, np.setdiff1d(bp, [0, count]).astype(int).tolist(), axis=-1)
    return np.moveaxis(np.concatenate(list(map(_remove_line, pieces)), axis=-1), -1, axis)


@implements("signal.welch")
def welch(
    x: Any,
    fs: Any = 1.0,
    window: Any = "hann",
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: Any = "constant",
    return_onesided: bool = True,
    scaling: str = "density",
    axis: int = -1,
) -> tuple[Any, Any]:
    rows = np.moveaxis(as_inexact(x), axis, -1)
    if isinstance(window, (str, tuple)):
        window = signal.get_window(window, min(nperseg or 256, rows.shape[-1]))
    elif nperseg not in (None, len(window)):
        raise OpValueError(f"nperseg is {nperseg}, but the window has {len(window)} points")
    window = as_type(window, np.finfo(rows.dtype).dtype)
    length = len(window)
    step, nfft = length - (length // 2 if noverlap is None else noverlap), length if nfft is None else nfft
    if step < 1 or nfft < length:
        raise OpValueError("noverlap must be less than nperseg, and nfft at least as great")
    segments = rows[..., np.arange(0, rows.shape[-1] - length + 1, step)[:, None] + np.arange(length)]
    if detrend:
        segments = detrend(segments) if callable(detrend) else remove_trend(segments, type=detrend)
    is_folded = return_onesided and rows.dtype.kind != "c"
    spectra = (np.fft.rfft if is_folded else np.fft.fft)(segments * window, nfft)
    scale = look_up_option("scaling", scaling, {"density": fs * np.sum(window**2), "spectrum": np.sum(window) ** 2})
    powers = np.mean(spectra.real**2 + spectra.imag**2, axis=-2) / scale
    if is_folded:
        powers = powers * (1 + (2 * np.arange(nfft // 2 + 1) % nfft != 0)).astype(powers.dtype)
    return (np.fft.rfftfreq if is_folded else np.fft.fftfreq)(nfft) * fs, np.moveaxis(powers, -1, axis)


@implements("signal.periodogram")
def periodogram(
    x: Any,
    fs: Any = 1.0,
    window: Any = "boxcar",
    nfft: int | None = None,
    detrend: Any = "constant",
    return_onesided: bool = True,
    scaling: str = "density",
    axis: int = -1,
) -> tuple[Any, Any]:
    x = as_operand(x)
    length = min(nfft or x.shape[axis], x.shape[axis])
    first = np.take(x, np.arange(length), axis)
    return welch(
        first, fs, "boxcar" if window is None else window, length, 0, nfft, detrend, return_onesided, scaling, axis
    )
