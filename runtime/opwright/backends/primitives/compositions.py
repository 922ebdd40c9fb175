"""Short compositions of primitives, which several rules need."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from opwright.backends.primitives import build
from opwright.backends.primitives.program import IrreducibleError, Value
from opwright.core import shapes
from opwright.core.dtypes import Array, DType
from opwright.kernels.shared.axes import replace_axis


def get_constant(x: Value) -> Array:
    if x.elements is None:
        raise IrreducibleError("an axis or a size depends on the data")
    return x.elements


def get_integers(x: Value) -> list[int]:
    integers: list[int] = get_constant(x).ravel().tolist()
    return integers


def get_axis(x: Value, rank: int) -> int:
    return get_integers(x)[0] % max(rank, 1)


def fill(shape: Sequence[int], value: Any, dtype: DType) -> Value:
    return build.broadcast(build.constant(value, dtype), shape)


def slice_axis(x: Value, axis: int, start: int, size: int, step: int = 1) -> Value:
    starts, steps = replace_axis([0] * x.ndim, axis, start), replace_axis([1] * x.ndim, axis, step)
    return build.strided_slice(x, starts, steps, replace_axis(x.shape, axis, size))


def flip(x: Value, axis: int) -> Value:
    return slice_axis(x, axis, max(x.shape[axis] - 1, 0), x.shape[axis], -1)


def move_axis(x: Value, source: int, destination: int) -> Value:
    order = [axis for axis in range(x.ndim) if axis != source % x.ndim]
    order.insert(destination % x.ndim, source % x.ndim)
    return build.transpose(x, order)


def adjoin(x: Value) -> Value:
    """The conjugate transpose of the matrices in the last two axes."""
    x = move_axis(x, -1, -2)
    return build.ufunc(np.conjugate, x) if x.dtype.kind == "c" else x


def append_axes(x: Value, rank: int) -> Value:
    """`x` with axes of size one after its own, up to `rank`."""
    return build.reshape(x, (*x.shape, *[1] * (rank - x.ndim)))


def pad(x: Value, widths: Sequence[Sequence[int]], filler: Value) -> Value:
    shape = [before + size + after for size, (before, after) in zip(x.shape, widths, strict=True)]
    return build.embed(build.broadcast(filler, shape), x, [before for before, _ in widths], [1] * x.ndim)


def guard_whole(x: Value, is_valid: Value) -> Value:
    """`guard`, for a condition that is not about particular elements of `x`."""
    if is_valid.constant is not None and is_valid.constant.all():
        return x
    return build.guard(x, build.reduce(np.logical_and, is_valid, range(is_valid.ndim)))


def defer_unless_finite(x: Value) -> None:
    """Have machine code leave a call to its kernel if `x` holds an infinity or a NaN.

    No result uses the guard, so a back end that cannot turn to the kernel while it runs ignores it.
    """
    if x.dtype.kind in "fc":
        is_finite = build.ufunc(np.isfinite, x)
        guard_whole(is_finite, is_finite)


def clamp_indices(indices: Sequence[Value], sizes: Sequence[int]) -> tuple[list[Value], Value]:
    """Index arrays that are in range and of one shape, and where all of the given ones were in range."""
    if not all(sizes):
        raise IrreducibleError("it indexes an empty axis")
    clamped, are_same = [], []
    for index, size in zip(indices, sizes, strict=True):
        index = build.cast(index, build.INDEX)
        clamped.append(build.ufunc(np.minimum, build.ufunc(np.maximum, index, 0), size - 1))
        are_same.append(build.ufunc(np.equal, clamped[-1], index))
    is_valid = functools.reduce(functools.partial(build.ufunc, np.logical_and), are_same)
    shape = shapes.broadcast(*(index.shape for index in clamped))
    return [build.broadcast(index, shape) for index in clamped], is_valid


def take(x: Value, indices: Sequence[Value]) -> Value:
    """`x[*indices]`, where an index out of range is an error."""
    clamped, is_valid = clamp_indices(indices, x.shape[: len(indices)])
    result = build.gather(x, clamped)
    return build.guard(result, append_axes(build.broadcast(is_valid, clamped[0].shape), result.ndim))
