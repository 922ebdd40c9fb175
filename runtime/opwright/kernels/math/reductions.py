"""Reductions over any set of axes."""

from __future__ import annotations

import cmath
import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from opwright.core.dtypes import Array, DType, kind_of, limits
from opwright.kernels.math.arithmetic import divide, squared_magnitude
from opwright.kernels.shared import direct
from opwright.kernels.shared.axes import reduced
from opwright.kernels.shared.constants import HALF, operands
from opwright.kernels.shared.masks import all_above, everywhere, has_nan
from opwright.parallel.reductions import SHARED_BYTES, position_in_pieces, reduce_in_pieces

SHORT_SUM = 4096
"""Up to this many float32 terms can be added one after another with little loss."""
_LONGEST_DOT = 2048
"""BLAS adds this many squares accurately."""
_BLOCK = 128
_SHORT_ROW = 1024
_SHORT_COLUMN = 512


class _Plan(NamedTuple):
    """How to sum an array one axis at a time, in the order of its memory."""

    order: list[int]
    merged_shape: list[int]
    steps: list[int]
    kept_shape: list[int]
    restored_order: list[int]


def reduce_over(ufunc: Any, x: Array, axes: tuple[int, ...], keep_dims: Any, initial: Any, dtype: Any = None) -> Any:
    """`ufunc.reduce`, starting from `initial`, which must be its identity."""
    if x.nbytes < SHARED_BYTES:
        return ufunc.reduce(x, axes, dtype, None, keep_dims, initial)
    return reduce_in_pieces(lambda piece: ufunc.reduce(piece, axes, dtype, None, True, initial), x, axes, keep_dims)


def position(find: Callable[..., Any], x: Array, axis: int) -> Any:
    """Where `find`, an array's `argmax` or `argmin`, says that the extreme is. Here a NaN loses, and there it wins."""
    if x.size <= _SHORT_ROW:
        return find(_with_nan_last(find, x) if x.dtype.kind == "f" and has_nan(x) else x, axis)
    found = find(x, axis) if x.nbytes < SHARED_BYTES else position_in_pieces(find, x, axis)
    if x.dtype.kind != "f":
        return found
    winners = x[found] if x.ndim == 1 else np.take_along_axis(x, np.expand_dims(found, axis), axis)
    return position(find, _with_nan_last(find, x), axis) if has_nan(winners) else found


def _with_nan_last(find: Callable[..., Any], x: Array) -> Array:
    return np.where(np.isnan(x), -np.inf if find is np.ndarray.argmax else np.inf, x)


@functools.lru_cache(maxsize=64)
def ones(shape: int | tuple[int, ...], dtype: DType) -> Array:
    """For small products. It is shared: never write to it, nor return it."""
    return np.ones(shape, dtype)


def sum_over(x: Array, axes: tuple[int, ...], keep_dims: Any = False) -> Any:
    """A sum that is accurate along any axis. NumPy's own is so only along the one that is contiguous."""
    if x.size <= SHORT_SUM:
        if not (product := as_product(x.shape, axes, keep_dims, x.dtype)):
            return np.add.reduce(x, axes, x.dtype, keepdims=keep_dims)
        weights, shape = product
        return weights.dot(x) if shape is None else weights.dot(x.reshape(len(weights), -1)).reshape(shape)
    if x.nbytes < SHARED_BYTES:
        return _long_sum(x, axes, keep_dims)
    return reduce_in_pieces(lambda piece: _long_sum(piece, axes, True), x, axes, keep_dims)


@functools.lru_cache(maxsize=256)
def as_product(shape: tuple[int, ...], axes: tuple[int, ...], keep_dims: Any, dtype: DType) -> tuple[Any, ...] | None:
    """A short sum over the first axes starts sooner as a product: the ones, and the result's shape if it needs one."""
    terms = math.prod(shape[: len(axes)])
    if dtype.char not in "fd" or not 0 < math.prod(shape) <= SHORT_SUM:
        return None
    if any(axis % len(shape) >= len(axes) for axis in axes):
        return None
    if len(axes) == len(shape) or terms == math.prod(shape) > _BLOCK:  # NumPy's own gives a scalar, or adds in pairs
        return None
    is_plain = (len(shape), len(axes), keep_dims) == (2, 1, False)
    return ones(terms, dtype), None if is_plain else reduced(shape, axes, keep_dims)


def _long_sum(x: Array, axes: tuple[int, ...], keep_dims: Any) -> Any:
    if x.dtype.char not in "fdFD" or not (plan := _plan(x.shape, x.strides, axes)):
        return np.add.reduce(x, axes, x.dtype, keepdims=keep_dims)
    partial = x.transpose(plan.order).reshape(plan.merged_shape)
    for axis in plan.steps:
        partial = _sum_along(partial, axis)
    total = partial.reshape(plan.kept_shape).transpose(plan.restored_order)
    return total if keep_dims else total.squeeze(axes)


@functools.lru_cache(maxsize=256)
def _plan(shape: tuple[int, ...], strides: tuple[int, ...], axes: tuple[int, ...]) -> _Plan | None:
    """None where NumPy's own sum is accurate, and as quick."""
    summed = {axis % len(shape) for axis in axes}
    order = sorted(range(len(shape)), key=lambda axis: -abs(strides[axis]))
    merged: list[int] = []
    steps: list[int] = []
    outer = -1
    for axis in (axis for axis in order if shape[axis] > 1):
        if merged and (outer in summed) == (axis in summed) and strides[outer] == strides[axis] * shape[axis]:
            merged[-1] *= shape[axis]
        else:
            steps += [len(merged)] * (axis in summed)
            merged.append(shape[axis])
        outer = axis
    terms = math.prod(merged[step] for step in steps)
    is_pairwise = steps == [len(merged) - 1] and _is_innermost(shape, strides, outer)
    if (len(merged) == 1 or terms > _SHORT_ROW) if is_pairwise else terms <= _SHORT_COLUMN:
        return None
    steps.sort(key=merged.__getitem__, reverse=True)
    kept = [1 if axis in summed else shape[axis] for axis in order]
    return _Plan(order, merged, steps, kept, [order.index(axis) for axis in range(len(shape))])


def _is_innermost(shape: tuple[int, ...], strides: tuple[int, ...], axis: int) -> bool:
    """Whether NumPy's inner loop is sure to run along `axis`. Broadcasting and overlap leave that open."""
    others = (abs(stride) for other, stride in enumerate(strides) if other != axis and shape[other] > 1)
    return 0 < abs(strides[axis]) < min(others, default=math.inf)


def _sum_along(x: Array, axis: int) -> Any:
    length, is_innermost = x.shape[axis], _is_innermost(x.shape, x.strides, axis)
    if (
        is_innermost and axis == x.ndim - 1 and length <= _SHORT_ROW
    ):  # `reduce` spends longer starting a short row than adding it up
        return np.einsum("...i->...", x)[..., None]
    if is_innermost or length <= _SHORT_COLUMN:
        return np.add.reduce(x, axis, keepdims=True)
    lead, whole = (slice(None),) * axis, length - length % _BLOCK
    blocks = x[*lead, :whole].reshape(*x.shape[:axis], _BLOCK, -1, *x.shape[axis + 1 :])
    total = _sum_along(np.add.reduce(blocks, axis), axis)
    if whole < length:
        total += np.add.reduce(x[*lead, whole:], axis, keepdims=True)
    return total


def is_finite(x: Any) -> Any:
    if not x.ndim:
        return cmath.isfinite(x)
    # A sum of squares is finite only if every term is, though it may overflow when they are. It raises no warning.
    return (x.size <= _BLOCK and cmath.isfinite(direct.vdot(x, x))) or everywhere(np.isfinite(x))


@functools.cache
def accumulator(dtype: DType) -> DType:
    """The widest dtype of the same kind."""
    return np.dtype(f"{dtype.kind}8") if dtype.kind in "iu" else np.promote_types(dtype, np.float64)


def integer_mean(x: Array, add_up: Callable[[Array], Any], divisors: Any, counts: Any) -> Any:
    """The exact means, rounded toward zero, of the groups that `add_up` sums in 64 bits.

    The size of each group is in `divisors`, which broadcasts to `x`, and in `counts`, which broadcasts to the sums.
    """
    if x.itemsize < 8:
        return divide(add_up(x), counts).astype(x.dtype)
    # The sum may not fit, but the mean does, so each term is divided first. A sum that wraps around on the way
    # still ends at the right value.
    quotients, remainders = np.divmod(x, divisors)
    carried, rest = np.divmod(add_up(remainders), counts)
    floor = np.add(add_up(quotients), carried)
    return floor + ((floor < 0) & (rest != 0))


def mean(x: Array, axes: tuple[int, ...], keep_dims: Any) -> Any:
    if x.dtype.kind in "iu":
        wide = accumulator(x.dtype)
        size = wide.type(math.prod(x.shape[axis] for axis in axes) or 1)
        return integer_mean(x, lambda terms: reduce_over(np.add, terms, axes, keep_dims, 0, wide), size, size)
    total = sum_over(x, axes, keep_dims)
    count = operands(x.dtype, x.size // (total.size or 1))[0] if total.ndim else x.size  # a scalar prefers a number
    if is_finite(total):
        return total / count
    # The sum may have overflowed where the mean does not.
    return np.where(np.isfinite(total), total / count, sum_over(x / count, axes, keep_dims))


@functools.cache
def extremes(dtype: DType) -> tuple[Any, Any]:
    """The least and the greatest value: where a maximum and a minimum start from."""
    return (-np.inf, np.inf) if kind_of(dtype) == "floating" else (limits(dtype).min, limits(dtype).max)


def sum_of_squares(x: Array, axes: tuple[int, ...]) -> Any:
    """With the axes kept."""
    if x.size > _LONGEST_DOT and x.flags.forc and len(axes) == x.ndim:
        elements, whole = x.ravel("K"), x.size - x.size % _LONGEST_DOT
        blocks, rest = elements[:whole].reshape(-1, _LONGEST_DOT), elements[whole:]
        return np.reshape((np.vecdot(blocks, blocks).sum() + np.vecdot(rest, rest)).real, (1,) * x.ndim)
    return sum_over(squared_magnitude(x), axes, True)


@functools.cache
def _least_exact_square(dtype: DType) -> Any:
    return float(np.finfo(dtype).tiny / np.finfo(dtype).eps)


def euclidean_norm(x: Array, axes: tuple[int, ...], keep_dims: bool) -> Any:
    if x.dtype.kind in "iu":
        return euclidean_norm(x.astype(np.float64), axes, keep_dims).astype(accumulator(x.dtype)).astype(x.dtype)
    if x.nbytes < SHARED_BYTES:
        return _norm(x, axes, keep_dims)
    return reduce_in_pieces(lambda piece: _norm(piece, axes, True), x, axes, keep_dims)


def _norm(x: Array, axes: tuple[int, ...], keep_dims: bool) -> Any:
    squares = sum_of_squares(x, axes)
    if is_finite(squares) and all_above(squares, _least_exact_square(squares.dtype)):
        norm = np.sqrt(squares)
    else:  # squaring may have overflowed or underflowed
        magnitudes = np.abs(x)
        largest = np.maximum.reduce(magnitudes, axes, keepdims=True, initial=0)
        scale = np.where(np.isfinite(largest) & (largest > 0), largest, 1)
        norm = scale * np.sqrt(sum_of_squares(magnitudes / scale, axes))
    return norm if keep_dims else norm.squeeze(axes)


@functools.cache
def longest_indexable(dtype: DType) -> int:
    return int(np.iinfo(dtype).max) + 1


def half_sum_of_squares(x: Array) -> Any:
    if x.size > _LONGEST_DOT and (total := sum_of_squares(x, tuple(range(x.ndim))).ravel()[0]) != np.inf:
        return 0.5 * total
    return direct.vdot(HALF[x.dtype] * x, x)  # halved first, since half of an overflowing sum may be finite
