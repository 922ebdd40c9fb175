"""Convolutions and correlations."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from scipy import fft

from opwright.arrays.numpy.promotion import as_inexact, as_type, look_up_option, promote_arrays
from opwright.arrays.scipy.table import implements
from opwright.core.errors import OpValueError
from opwright.rules import formulas
from opwright_ops import raw

_KEEPS_EVERY_OVERLAP = {"full": True, "same": True, "valid": False}
_PADDING_MODES = {
    **dict.fromkeys(("fill", "pad"), "constant"),
    **dict.fromkeys(("wrap", "circular"), "wrap"),
    **dict.fromkeys(("symm", "symmetric"), "symmetric"),
}


def _check_ranks(in1: Any, in2: Any) -> None:
    if in1.ndim != in2.ndim:
        raise OpValueError(f"in1 and in2 should have the same dimensionality, got shapes {in1.shape} and {in2.shape}")


def _put_larger_first(in1: Any, in2: Any, axes: Any) -> tuple[Any, Any]:
    for large, small in ((in1, in2), (in2, in1)):
        if all(large.shape[axis] >= small.shape[axis] for axis in axes):
            return large, small
    raise OpValueError("for 'valid' mode, one input must be at least as large as the other in every dimension")


def _crop_center(array: Any, shape: Any) -> Any:
    return array[tuple(slice((n - m) // 2, (n - m) // 2 + m) for n, m in zip(array.shape, shape, strict=True))]


@implements("signal.convolve")
def convolve(in1: Any, in2: Any, mode: str = "full", method: Any = "auto") -> Any:
    in1, in2 = promote_arrays(in1, in2)
    if in1.ndim == in2.ndim == 0:
        return in1 * in2
    _check_ranks(in1, in2)
    is_full = look_up_option("mode", mode, _KEEPS_EVERY_OVERLAP)
    first, second = (in1, in2) if is_full else _put_larger_first(in1, in2, range(in1.ndim))
    is_integer = in1.dtype.kind in "biu"
    wide = np.float64 if is_integer else np.promote_types(in1.dtype, np.float32)
    sums = raw.ConvolveArrays(as_type(first, wide), as_type(second, wide), is_full, method)
    sums = as_type(as_type(np.rint(sums), np.int64) if is_integer else sums, in1.dtype)
    return _crop_center(sums, in1.shape) if mode == "same" else sums


@implements("signal.correlate")
def correlate(in1: Any, in2: Any, mode: str = "full", method: str = "auto") -> Any:
    in1, in2 = promote_arrays(in1, in2)
    return convolve(in1, formulas.conj(np.flip(in2)), mode, method)


@implements("signal.fftconvolve", "signal.oaconvolve")
def fftconvolve(in1: Any, in2: Any, mode: str = "full", axes: Any = None) -> Any:
    in1, in2 = promote_arrays(as_inexact(in1), as_inexact(in2))
    _check_ranks(in1, in2)
    if not in1.ndim:
        return in1 * in2
    if not (in1.size and in2.size):
        return np.zeros(0)
    is_full = look_up_option("mode", mode, _KEEPS_EVERY_OVERLAP)
    axes = range(in1.ndim) if axes is None else normalize_axis_tuple(axes, in1.ndim)
    if not axes:
        raise OpValueError("when provided, axes cannot be empty")
    axes = [axis for axis in axes if 1 not in (in1.shape[axis], in2.shape[axis])]  # Broadcasting serves the others.
    large, small = (in1, in2) if is_full else _put_larger_first(in1, in2, axes)
    lengths = [fft.next_fast_len(large.shape[axis] + small.shape[axis] - 1, real=True) for axis in axes]
    there, back = (np.fft.fftn, np.fft.ifftn) if in1.dtype.kind == "c" else (np.fft.rfftn, np.fft.irfftn)
    sums = back(there(large, lengths, axes) * there(small, lengths, axes), lengths, axes) if axes else large * small
    ranges = [
        slice(None) if axis not in axes else slice(n + m - 1) if is_full else slice(m - 1, n)
        for axis, (n, m) in enumerate(zip(large.shape, small.shape, strict=True))
    ]
    return _crop_center(sums[tuple(ranges)], in1.shape) if mode == "same" else sums[tuple(ranges)]


def _convolve_images(in1: Any, in2: Any, mode: str, boundary: str, fillvalue: Any, is_flipped: bool) -> Any:
    in1, in2 = promote_arrays(in1, in2)
    if not in1.ndim == in2.ndim == 2:
        raise OpValueError(f"both inputs must be 2-D arrays, got shapes {in1.shape} and {in2.shape}")
    padding: Any = look_up_option("boundary", boundary, _PADDING_MODES)
    if look_up_option("mode", mode, _KEEPS_EVERY_OVERLAP):
        # A kernel of even size has no middle, and the correlation leans to the other side than the convolution.
        halves = [(m // 2, (m - 1) // 2)[:: -1 if is_flipped else 1] for m in in2.shape]
        widths = halves if mode == "same" else [(m - 1, m - 1) for m in in2.shape]
        in1 = np.pad(in1, widths, padding, **({"constant_values": fillvalue} if padding == "constant" else {}))
    elif is_flipped and _put_larger_first(in1, in2, (0, 1))[0] is not in1:
        return formulas.conj(correlate(in1, in2, "valid", "direct"))  # SciPy always conjugates the smaller array here.
    return (correlate if is_flipped else convolve)(in1, in2, "valid", "direct")


@implements("signal.convolve2d")
def convolve2d(in1: Any, in2: Any, mode: str = "full", boundary: str = "fill", fillvalue: Any = 0) -> Any:
    return _convolve_images(in1, in2, mode, boundary, fillvalue, is_flipped=False)


@implements("signal.correlate2d")
def correlate2d(in1: Any, in2: Any, mode: str = "full", boundary: str = "fill", fillvalue: Any = 0) -> Any:
    return _convolve_images(in1, in2, mode, boundary, fillvalue, is_flipped=True)
