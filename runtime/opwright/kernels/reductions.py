"""Reductions over any set of axes."""

from __future__ import annotations

import cmath
import functools
import itertools
import math
from typing import Any

import numpy as np

from opwright.core.dtypes import Array, DType, kind_of, limits
from opwright.core.shapes import flat

SHORT_SUM = 4096
"""Up to this many float32 terms can be added one after another with little loss."""
_BLOCK = 128
_SHORT_ROW = 64


@functools.lru_cache(maxsize=1024)
def are_distinct_axes(axes: Any, rank: Any) -> bool:
    listed = flat(axes)
    return all(-rank <= axis < rank for axis in listed) and len({axis % rank for axis in listed}) == len(listed)


def reduced_shape(shape: Any, axes: Any, keep_dims: bool) -> tuple[Any, ...]:
    reduced = {int(axis) % len(shape) for axis in flat(axes)}
    return tuple(1 if axis in reduced else size for axis, size in enumerate(shape) if keep_dims or axis not in reduced)


def listed(axes: Array) -> tuple[int, ...]:
    return tuple(axes.tolist()) if axes.ndim == 1 else tuple(axes.ravel().tolist()) if axes.ndim else (axes.item(),)


def sum_over(x: Array, axes: tuple[int, ...], keep_dims: Any = False) -> Any:
    """A sum that is accurate along any axis. NumPy's own is so only along the one that is contiguous."""
    if x.size <= SHORT_SUM or x.dtype.char not in "fdFD":
        return np.add.reduce(x, axes, x.dtype, None, keep_dims)
    reduced = {axis % x.ndim for axis in axes}
    in_memory = sorted(range(x.ndim), key=lambda axis: -abs(x.strides[axis]))
    partial, flags = x.transpose(in_memory), [axis in reduced for axis in in_memory]
    sizes = [1 if flag else size for flag, size in zip(flags, partial.shape, strict=True)]
    if partial.flags.c_contiguous:  # neighbours that share a fate become one long axis
        runs = [list(run) for _, run in itertools.groupby(range(x.ndim), flags.__getitem__)]
        partial = partial.reshape([math.prod(partial.shape[run[0] : run[-1] + 1]) for run in runs])
        flags = [flags[run[0]] for run in runs]
    for axis in sorted(itertools.compress(range(partial.ndim), flags), key=partial.shape.__getitem__, reverse=True):
        partial = _sum_along(partial, axis)
    total = partial.reshape(sizes).transpose([in_memory.index(axis) for axis in range(x.ndim)])
    return total if keep_dims else total.squeeze(axes)


def _sum_along(x: Array, axis: int) -> Any:
    length = x.shape[axis]
    is_last, suits_blas = axis == x.ndim - 1, x.dtype.kind == "f" and x.flags.c_contiguous
    if suits_blas and is_last and length <= _SHORT_ROW:
        return (x.reshape(-1, length) @ np.ones(length, x.dtype)).reshape(*x.shape[:-1], 1)
    if suits_blas and axis == x.ndim - 2 and length <= 2 * _BLOCK:
        return np.ones((1, length), x.dtype) @ x
    if is_last or length <= 2 * _BLOCK:
        return np.add.reduce(x, axis, keepdims=True)
    before, after, whole = x.shape[:axis], x.shape[axis + 1 :], length - length % _BLOCK
    lead = (slice(None),) * axis
    blocks = np.add.reduce(x[*lead, :whole].reshape(*before, _BLOCK, -1, *after), axis)
    total = _sum_along(blocks, axis)
    if whole < length:
        total += np.add.reduce(x[*lead, whole:], axis, keepdims=True)
    return total


def _is_finite(x: Any) -> Any:
    return np.count_nonzero(np.isfinite(x)) == x.size if x.ndim else cmath.isfinite(x)


def truncated_mean(total: Any, count: Any) -> Any:
    return (total - np.fmod(total, count)) // count


def integer_accumulator(dtype: DType) -> DType:
    return np.dtype(f"{dtype.kind}8")


def mean(x: Array, axes: tuple[int, ...], keep_dims: bool) -> Any:
    if x.dtype.kind in "iu":
        total = np.add.reduce(x, axes, integer_accumulator(x.dtype), None, keep_dims)
        return truncated_mean(total, x.size // total.size if x.size else 1).astype(x.dtype)
    total = sum_over(x, axes, keep_dims)
    count = x.size // (total.size or 1)
    if _is_finite(total):
        return total / count
    # The sum may have overflowed where the mean does not.
    return np.where(np.isfinite(total), total / count, sum_over(x / count, axes, keep_dims))


@functools.cache
def extremes(dtype: DType) -> tuple[Any, Any]:
    """The least and the greatest value: where a maximum and a minimum start from."""
    return (-np.inf, np.inf) if kind_of(dtype) == "floating" else (limits(dtype).min, limits(dtype).max)


def _sum_of_squares(x: Array, axes: tuple[int, ...]) -> Any:
    return sum_over(np.square(x.real) + np.square(x.imag) if x.dtype.kind == "c" else np.square(x), axes, True)


@functools.cache
def _least_exact_square(dtype: DType) -> Any:
    return np.finfo(dtype).tiny / np.finfo(dtype).eps


def euclidean_norm(x: Array, axes: tuple[int, ...], keep_dims: bool) -> Any:
    if x.dtype.kind in "iu":
        return (
            euclidean_norm(x.astype(np.float64), axes, keep_dims).astype(integer_accumulator(x.dtype)).astype(x.dtype)
        )
    squares = _sum_of_squares(x, axes)
    if _is_finite(squares) and not np.count_nonzero(squares < _least_exact_square(squares.dtype)):
        norm = np.sqrt(squares)
    else:  # squaring may have overflowed or underflowed
        magnitudes = np.abs(x)
        largest = np.maximum.reduce(magnitudes, axes, keepdims=True, initial=0)
        scale = np.where(np.isfinite(largest) & (largest > 0), largest, 1)
        norm = scale * np.sqrt(_sum_of_squares(magnitudes / scale, axes))
    return norm if keep_dims else norm.squeeze(axes)


@functools.cache
def longest_indexable(dtype: DType) -> int:
    return int(np.iinfo(dtype).max) + 1
