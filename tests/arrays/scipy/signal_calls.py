"""Random calls of the traced functions of `scipy.signal` and `scipy.fft`."""

import numpy as np
from scipy import signal

from tests.arrays.numpy_calls import OMITTED, Traced, call, row

FLOATS = ["float64"] * 4 + ["float32"]
INEXACT = [*FLOATS, "complex128"]
NUMBERS = [*INEXACT, "int64"]


def draw_shape(d, least=1, most=3, shortest=1):
    return tuple(d.integer(shortest, 6) for _ in range(d.integer(least, most)))


def draw_signals(d, dtypes=NUMBERS, least=1, shortest=1):
    shape = draw_shape(d, least, shortest=shortest)
    return d.finite().array(shape, dtypes), shape


def draw_mode(d):
    return d.choice(OMITTED, "full", "same", "same", "valid", "valid", d.rarely("other"))


def draw_norm(d):
    return d.maybe("ortho", "forward", "backward")


@row("fft ifft rfft irfft hfft ihfft", "scipy.fft.")
def fourier(d):
    x, shape = draw_signals(d, shortest=2)
    axis = -1 if x.array.dtype.kind == "c" else d.axis(shape)  # A call should have at most one fault.
    return call(x, n=d.maybe(1, 3, 4, 8), axis=axis, norm=draw_norm(d), workers=d.rarely(1))


def draw_axes_and_sizes(d, shape):
    axes = d.maybe(d.axes(shape, d.integer(1, len(shape))))
    count = 2 if axes is OMITTED else len(axes)
    return {"axes": axes, "s": d.maybe([d.choice(-1, 2, 3, 5) for _ in range(count)])}


@row(" ".join(f"{name}2 {name}n" for name in ("fft", "ifft", "rfft", "irfft", "hfft", "ihfft")), "scipy.fft.")
def fourier_over_axes(d):
    x, shape = draw_signals(d, least=2, shortest=2)
    return call(x, norm=draw_norm(d), **draw_axes_and_sizes(d, shape))


def draw_cosine_options(d, x):
    """For complex arrays, SciPy overlooks `orthogonalize` by accident."""
    orthogonalize = OMITTED if x.array.dtype.kind == "c" else d.flag()
    return {"type": d.choice(1, 2, 3, 4, d.rarely(5)), "norm": draw_norm(d), "orthogonalize": orthogonalize}


@row("dct idct dst idst", "scipy.fft.")
def cosine(d):
    x, shape = draw_signals(d, shortest=2)
    return call(x, n=d.maybe(2, 3, 7), axis=d.integer(-len(shape), len(shape) - 1), **draw_cosine_options(d, x))


@row("dctn idctn dstn idstn", "scipy.fft.")
def cosine_over_axes(d):
    x, shape = draw_signals(d, least=2, shortest=2)
    return call(x, **draw_axes_and_sizes(d, shape), **draw_cosine_options(d, x))


@row("fftshift ifftshift", "scipy.fft.")
def shift(d):
    x, shape = draw_signals(d)
    return call(x, axes=d.maybe(d.axis(shape)))


def draw_pair(d, least=1, most=3, dtypes=NUMBERS):
    shape = draw_shape(d, least, most)
    other = draw_shape(d) if d.chance(0.05) else draw_shape(d, len(shape), len(shape))
    d.finite()
    return d.array(shape, dtypes), d.operand(other, dtypes)


@row("convolve correlate", "scipy.signal.")
def convolve(d):
    pair, mode, method = draw_pair(d), draw_mode(d), d.maybe("direct", "auto")
    # If SciPy chooses the FFT, it transforms a float32 operand in single precision, although the result is double.
    is_single = any(getattr(each, "dtype", None) == np.float32 for each in pair)
    return call(*pair, mode=mode, method="direct" if is_single else method)


row("fftconvolve oaconvolve", "scipy.signal.")(
    lambda d: call(*draw_pair(d, dtypes=["float64", "complex128"]), mode=draw_mode(d), axes=d.rarely(0, -1, (0, 1)))
)
row("convolve2d correlate2d", "scipy.signal.")(
    lambda d: call(*draw_pair(d, 2, 2), mode=draw_mode(d), boundary=d.maybe("wrap", "symm"), fillvalue=d.rarely(2))
)


def perhaps_traced(d, array):
    return d.choice(Traced(array), Traced(array), array)


def draw_polynomials(d, least=1):
    a = np.poly(d.generator.uniform(-0.6, 0.6, d.integer(least - 1, 3))) * d.choice(1.0, 1.5)
    return d.finite().operand((d.integer(1, 4),), INEXACT), perhaps_traced(d, np.atleast_1d(a))


def draw_sections(d):
    """A traced first coefficient of a denominator would stop being 1 in a finite difference, so they are plain."""
    return signal.butter(d.integer(1, 4), 0.3, output="sos")


@row("lfilter", "scipy.signal.")
def lfilter(d):
    (b, a), (x, shape) = draw_polynomials(d), draw_signals(d)
    axis = d.integer(-len(shape), len(shape) - 1)
    of_state = list(shape)
    of_state[axis] = max(np.size(getattr(each, "array", each)) for each in (b, a)) - 1 + d.chance(0.05)
    return call(b, a, x, axis=axis, zi=d.maybe(d.operand(tuple(of_state), FLOATS)) if of_state[axis] else OMITTED)


@row("lfilter_zi", "scipy.signal.")
def steady_state(d):
    b, a = draw_polynomials(d, 2)
    return call(b, Traced(getattr(a, "array", a)))


@row("sosfilt", "scipy.signal.")
def sosfilt(d):
    sos, (x, shape) = draw_sections(d), draw_signals(d)
    return call(sos, x, zi=d.maybe(d.operand((len(sos), *shape[:-1], d.near(2)), FLOATS)))


row("sosfilt_zi", "scipy.signal.")(lambda d: call(Traced(draw_sections(d))))


def draw_padding(d):
    x = d.finite().array((*draw_shape(d, 0, 1), d.choice(5, 20, 20)), ["float64"])
    return {"x": x, "padtype": d.maybe("even", "constant", None), "padlen": d.maybe(0, 3)}


row("filtfilt", "scipy.signal.")(lambda d: call(*draw_polynomials(d, 2), **draw_padding(d)))
row("sosfiltfilt", "scipy.signal.")(lambda d: call(draw_sections(d), **draw_padding(d)))


def draw_frequencies(d):
    return {"worN": d.choice(4, 7, d.array((3,), ["float64"])), "whole": d.flag(), "fs": d.maybe(8.0)}


@row("freqz", "scipy.signal.")
def freqz(d):
    a = draw_polynomials(d)[1]
    options = draw_frequencies(d)
    # For complex coefficients, SciPy makes the frequencies that it was given complex too, by accident.
    dtypes = ["float64", "complex128"] if isinstance(options["worN"], int) else ["float64"]
    return call(d.array((3,), dtypes), a, include_nyquist=d.flag(), **options)


row("freqz_sos sosfreqz", "scipy.signal.")(
    lambda d: call(draw_sections(d), d.finite().array((3,), ["float64"]), fs=d.maybe(8.0))
)


@row("hilbert", "scipy.signal.")
def hilbert(d):
    x, shape = draw_signals(d)
    return call(x, N=d.maybe(0, 3, 8), axis=d.integer(-len(shape), len(shape) - 1))


@row("detrend", "scipy.signal.")
def detrend(d):
    x, shape = draw_signals(d)
    axis = d.integer(-len(shape), len(shape) - 1)
    return call(x, axis=axis, type=d.maybe("constant", "linear", d.rarely("cubic")), bp=d.rarely(2, [1, 3]))


def draw_spectrum_options(d):
    return {
        "x": d.finite().array((*draw_shape(d, 0, 1), d.integer(8, 12)), ["float64", "complex128"]),
        "fs": d.maybe(4.0),
        "window": d.maybe("hamming", ("tukey", 0.5)),
        "nfft": d.maybe(6, 13, 16),
        "detrend": d.maybe("linear", False),
        "return_onesided": d.flag(),
        "scaling": d.maybe("spectrum"),
    }


row("periodogram", "scipy.signal.")(lambda d: call(**draw_spectrum_options(d)))
row("welch", "scipy.signal.")(
    lambda d: call(nperseg=d.maybe(4, 5, 5), noverlap=d.maybe(0, 1, 3), **draw_spectrum_options(d))
)
