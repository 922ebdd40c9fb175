"""`np.fft`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from opwright.arrays.numpy.functions.arrangement import moveaxis
from opwright.arrays.numpy.functions.padding import pad
from opwright.arrays.numpy.promotion import as_inexact, as_type, look_up_option
from opwright.arrays.numpy.table import implements
from opwright.core.dtypes import complex_dtype
from opwright.core.errors import OpIndexError, OpTypeError, OpValueError
from opwright.rules import formulas
from opwright_ops import raw

_POWERS_OF_LENGTH = {None: 0, "backward": 0, "ortho": 0.5, "forward": 1}


def resize_rows(rows: Any, length: int) -> Any:
    """Cut the last axis to this length, or pad it with zeros."""
    if rows.shape[-1] == length:
        return rows
    missing = max(length - rows.shape[-1], 0)
    return pad(rows, [(0, 0)] * (rows.ndim - 1) + [(0, missing)]) if missing else rows[..., :length]


def _make_transform(op: Callable[..., Any], is_inverse: bool, is_real: bool) -> Callable[..., Any]:
    def transform(a: Any, n: int | None = None, axis: int = -1, norm: str | None = None) -> Any:
        rows = moveaxis(as_inexact(a), axis, -1)
        if n is None:
            n = 2 * (rows.shape[-1] - 1) if is_real and is_inverse else rows.shape[-1]
        if n < 1:
            raise OpValueError(f"a Fourier transform needs at least one point, got {n}")
        power = look_up_option("norm", norm, _POWERS_OF_LENGTH)
        if is_real and not is_inverse and a.dtype.kind == "c":
            raise OpTypeError(f"a real Fourier transform takes a real array, got {a.dtype}")
        real_dtype, wide = np.finfo(rows.dtype).dtype, np.promote_types(rows.dtype, np.float32)
        rows = as_type(rows, wide if is_real and not is_inverse else complex_dtype(wide))
        rows = resize_rows(rows, n // 2 + 1 if is_real and is_inverse else n)
        result = op(rows, [n], np.finfo(wide).dtype if is_inverse else complex_dtype(wide)) if is_real else op(rows)
        result = moveaxis(result * n ** (power if is_inverse else -power) if power else result, -1, axis)
        return as_type(result, real_dtype) if is_real and is_inverse else result

    return transform


def _make_transform_over_axes(of_others: Any, of_last: Any, default_axes: tuple[int, ...] | None) -> Callable[..., Any]:
    """A real transform of the last axis has to come first, and its inverse last."""

    def transform_each(a: Any, s: Any = None, axes: Any = default_axes, norm: str | None = None) -> Any:
        axes = range(-(a.ndim if s is None else len(s)), 0) if axes is None else axes
        if s is not None and len(s) != len(axes):
            raise OpValueError(f"`s` must have a size for each of the {len(axes)} axes, got {s}")
        lengths = [a.shape[normalize_axis_index(axis, a.ndim)] for axis in axes]
        if not lengths:
            if of_last is not of_others:
                raise OpIndexError("a real Fourier transform needs at least one axis")
            return a
        if s is not None:
            lengths = [length if size == -1 else size for size, length in zip(s, lengths, strict=True)]
        elif of_last is _irfft:
            lengths[-1] = 2 * (lengths[-1] - 1)
        steps = list(zip([*[of_others] * (len(axes) - 1), of_last], lengths, axes, strict=True))
        for transform, length, axis in steps if of_last is _irfft else reversed(steps):
            a = transform(a, length, axis, norm)
        return a

    return transform_each


_fft, _ifft = _make_transform(raw.FFT, False, False), _make_transform(raw.IFFT, True, False)
_rfft, _irfft = _make_transform(raw.RFFT, False, True), _make_transform(raw.IRFFT, True, True)
for _name, _of_others, _of_last in (
    ("fft", _fft, _fft),
    ("ifft", _ifft, _ifft),
    ("rfft", _fft, _rfft),
    ("irfft", _ifft, _irfft),
):
    implements(f"fft.{_name}")(_of_last)
    implements(f"fft.{_name}2")(_make_transform_over_axes(_of_others, _of_last, (-2, -1)))
    implements(f"fft.{_name}n")(_make_transform_over_axes(_of_others, _of_last, None))


def invert_norm(norm: str | None) -> Any:
    """A Hermitian transform is the real one in the other direction, which is scaled where this one is not."""
    return {None: "forward", "backward": "forward", "forward": "backward"}.get(norm, str(norm))


implements("fft.hfft")(lambda a, n=None, axis=-1, norm=None: _irfft(formulas.conj(a), n, axis, invert_norm(norm)))
implements("fft.ihfft")(lambda a, n=None, axis=-1, norm=None: raw.Conj(_rfft(a, n, axis, invert_norm(norm))))
