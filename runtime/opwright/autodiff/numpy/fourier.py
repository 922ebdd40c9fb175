"""`np.fft`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from opwright.autodiff.numpy.arrangement import moveaxis, pad
from opwright.autodiff.numpy.promotion import as_type, inexact
from opwright.autodiff.numpy.table import IMPLEMENTATIONS
from opwright.core.dtypes import complex_dtype
from opwright_ops import raw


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


def _over_axes(of_others: Any, of_last: Any, default_axes: tuple[int, ...] | None) -> Callable[..., Any]:
    """A real transform of the last axis has to come first, and its inverse last."""

    def transform_each(a: Any, s: Any = None, axes: Any = default_axes, norm: str | None = None) -> Any:
        axes = range(-(a.ndim if s is None else len(s)), 0) if axes is None else axes
        *earlier, last = zip([None] * len(axes) if s is None else s, axes, strict=True)
        steps = [(of_others, *pair) for pair in earlier]
        for transform, size, axis in [*steps, (of_last, *last)] if of_others is _ifft else [(of_last, *last), *steps]:
            a = transform(a, a.shape[axis] if size == -1 else size, axis, norm)
        return a

    return transform_each


_fft, _ifft = _fourier(raw.FFT, False, False), _fourier(raw.IFFT, True, False)
_rfft, _irfft = _fourier(raw.RFFT, False, True), _fourier(raw.IRFFT, True, True)
for _name, _of_others, _of_last in (
    ("fft", _fft, _fft),
    ("ifft", _ifft, _ifft),
    ("rfft", _fft, _rfft),
    ("irfft", _ifft, _irfft),
):
    IMPLEMENTATIONS[getattr(np.fft, _name)] = _of_last
    IMPLEMENTATIONS[getattr(np.fft, f"{_name}2")] = _over_axes(_of_others, _of_last, (-2, -1))
    IMPLEMENTATIONS[getattr(np.fft, f"{_name}n")] = _over_axes(_of_others, _of_last, None)
