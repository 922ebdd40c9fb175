"""`scipy.fft`. Its Fourier transforms are NumPy's, but for their dtypes."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from opwright.arrays.numpy.functions.fourier import invert_norm, resize_rows
from opwright.arrays.numpy.promotion import look_up_option
from opwright.arrays.scipy.checks import as_single_or_wider
from opwright.arrays.scipy.table import implements
from opwright.core.errors import OpTypeError, OpValueError
from opwright.rules import formulas
from opwright_ops import raw

_INVERSE_KINDS = {1: 1, 2: 3, 3: 2, 4: 4}
_POWERS_OF_PERIOD = {None: 0.5, "backward": 0.5, "ortho": 0, "forward": -0.5}


def _read_axes(x: Any, s: Any, axes: Any) -> list[tuple[int | None, int]]:
    """Pair each axis to transform with its length, which is `None` where the call leaves it to the default."""
    sizes = None if s is None else np.atleast_1d(s).tolist()
    axes = range(-(x.ndim if sizes is None else len(sizes)), 0) if axes is None else np.atleast_1d(axes).tolist()
    axes = [normalize_axis_index(axis, x.ndim) for axis in axes]
    if len(set(axes)) < len(axes):
        raise OpValueError(f"all axes must be unique, got {axes}")
    if sizes is not None and len(sizes) != len(axes):
        raise OpValueError(f"`s` must have a size for each of the {len(axes)} axes, got {s}")
    sizes = [None] * len(axes) if sizes is None else sizes
    return [(x.shape[axis] if size == -1 else size, axis) for size, axis in zip(sizes, axes, strict=True)]


def _transform_hermitian(x: Any, s: Any, axes: Any, norm: str | None) -> Any:
    return np.fft.irfftn(formulas.conj(x), s, axes, invert_norm(norm))


def _invert_hermitian(x: Any, s: Any, axes: Any, norm: str | None) -> Any:
    return np.conj(np.fft.rfftn(x, s, axes, invert_norm(norm)))


def _register_fourier(name: str, transform_axes: Callable[..., Any]) -> None:
    """`overwrite_x` and `workers` change no value."""

    def along_axis(
        x: Any, n: int | None = None, axis: int = -1, norm: Any = None, overwrite_x: bool = False, workers: Any = None
    ) -> Any:
        return getattr(np.fft, name)(as_single_or_wider(x), n, axis, norm)

    def along_axes(
        x: Any, s: Any = None, axes: Any = None, norm: Any = None, overwrite_x: bool = False, workers: Any = None
    ) -> Any:
        x = as_single_or_wider(x)
        if x.dtype.kind == "c" and name in ("rfft", "ihfft"):
            raise OpTypeError("x must be a real sequence")
        steps = _read_axes(x, s, axes)
        if not steps and name not in ("fft", "ifft"):
            raise OpValueError("at least 1 axis must be transformed")
        return transform_axes(x, [n for n, _ in steps], [axis for _, axis in steps], norm)

    def along_two(x: Any, s: Any = None, axes: Any = (-2, -1), *args: Any, **kwargs: Any) -> Any:
        return along_axes(x, s, axes, *args, **kwargs)

    for suffix, function in {"": along_axis, "2": along_two, "n": along_axes}.items():
        implements(f"fft.{name}{suffix}")(function)


def _transform_trigonometric(x: Any, kind: Any, is_sine: bool, n: Any, axis: int, norm: Any, is_even: bool) -> Any:
    """Rescale the orthonormal transform. Unless `is_even`, the points at its ends have other weights than the rest."""
    power = look_up_option("norm", norm, _POWERS_OF_PERIOD)
    rows = np.moveaxis(x, axis, -1)
    n = rows.shape[-1] if n is None else n
    if n < 1:
        raise OpValueError(f"invalid number of data points ({n}) specified")
    if n == 1 and kind == 1 and not is_sine:
        raise RuntimeError("a cosine transform of type 1 needs two points")
    weights = np.ones(n, np.finfo(x.dtype).dtype)
    if not is_even and kind in ((2, 3) if is_sine else (1, 2, 3)):
        weights[[0, -1] if kind == 1 else -1 if is_sine else 0] = math.sqrt(2)
    period = 2 * (n + (kind == 1) * (1 if is_sine else -1))
    rows = resize_rows(rows, n)
    result = raw.TrigonometricTransform(rows if kind == 2 else rows / weights, kind, is_sine)
    return np.moveaxis(result * (period**power * (1 if kind == 3 else weights)), -1, axis)


def _register_trigonometric(name: str) -> None:
    def transform(x: Any, kind: int, steps: list[tuple[Any, int]], norm: Any, orthogonalize: bool | None) -> Any:
        inverse_kind = look_up_option("type", kind, _INVERSE_KINDS)
        if name.startswith("i"):
            kind, norm = inverse_kind, invert_norm(norm)
        is_even = norm == "ortho" if orthogonalize is None else orthogonalize
        for n, axis in steps:
            x = _transform_trigonometric(x, kind, name.endswith("dst"), n, axis, norm, is_even)
        return x

    @implements(f"fft.{name}")
    def along_axis(
        x: Any,
        type: int = 2,
        n: int | None = None,
        axis: int = -1,
        norm: str | None = None,
        overwrite_x: bool = False,
        workers: int | None = None,
        orthogonalize: bool | None = None,
    ) -> Any:
        return transform(as_single_or_wider(x), type, [(n, axis)], norm, orthogonalize)

    @implements(f"fft.{name}n")
    def along_axes(
        x: Any,
        type: int = 2,
        s: Any = None,
        axes: Any = None,
        norm: str | None = None,
        overwrite_x: bool = False,
        workers: int | None = None,
        orthogonalize: bool | None = None,
    ) -> Any:
        return transform(x := as_single_or_wider(x), type, _read_axes(x, s, axes), norm, orthogonalize)


for _name in ("fft", "ifft", "rfft", "irfft"):
    _register_fourier(_name, getattr(np.fft, f"{_name}n"))
_register_fourier("hfft", _transform_hermitian)
_register_fourier("ihfft", _invert_hermitian)
for _name in ("dct", "idct", "dst", "idst"):
    _register_trigonometric(_name)
implements("fft.fftshift")(lambda x, axes=None: np.fft.fftshift(x, axes))
implements("fft.ifftshift")(lambda x, axes=None: np.fft.ifftshift(x, axes))
