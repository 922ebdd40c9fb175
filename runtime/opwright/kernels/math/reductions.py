"""Reductions over any set of axes."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from opwright.core.dtypes import Array, DType, kind_of, limits
from opwright.kernels.math.division import divide
from opwright.kernels.shared.caching import cache_by_shape
from opwright.kernels.shared.complex_numbers import squared_magnitude
from opwright.kernels.shared.masks import all_true, any_true, is_finite
from opwright.parallel.reductions import SHARED_BYTES, position_in_pieces, reduce_in_pieces

SHORT_SUM = 4096
"""Up to this many float32 terms can be added one after another with little loss."""
_SHORT_ROW = 1024
"""Up to this length, a contiguous row is summed accurately without pairwise summation."""
_SHORT_COLUMN = 512
"""NumPy adds along other axes one term after another. Beyond this length, that is done in blocks instead."""
_BLOCK = 128


class _Plan(NamedTuple):
    """How to sum an array one axis at a time, in the order of its memory."""

    order: list[int]
    """The axes, from the outermost in memory to the innermost."""
    merged_shape: list[int]
    """The shape in that order, with neighbouring axes merged if both are summed or both are kept."""
    steps: list[int]
    """The merged axes to sum over, longest first."""
    kept_shape: list[int]
    """The shape of the sum, in that order and with the summed axes kept."""
    restored_order: list[int]


def reduce_over(ufunc: Any, x: Array, axes: tuple[int, ...], keep_dims: Any, initial: Any, dtype: Any = None) -> Any:
    """Reduce with `ufunc`, starting from `initial`, which must be its identity. Threads share a large array."""
    if x.nbytes < SHARED_BYTES:
        return ufunc.reduce(x, axes, dtype, None, keep_dims, initial)
    return reduce_in_pieces(lambda piece: ufunc.reduce(piece, axes, dtype, None, True, initial), x, axes, keep_dims)


def find_extreme(find: Callable[..., Any], x: Array, axis: int) -> Any:
    """Find the extreme with `find`, which is `argmax` or `argmin`. NumPy lets a NaN win, but here it must lose."""
    if x.nbytes < SHARED_BYTES:
        return find(_make_nan_lose(find, x), axis)
    found = position_in_pieces(find, x, axis)
    # Only the winners are searched for NaN, since another pass over a large `x` would double the time.
    winners = x[found] if x.ndim == 1 else np.take_along_axis(x, np.expand_dims(found, axis), axis)
    return position_in_pieces(find, _make_nan_lose(find, x), axis) if np.isnan(winners).any() else found


def _make_nan_lose(find: Callable[..., Any], x: Array) -> Array:
    if x.dtype.kind != "f" or not any_true(is_nan := np.isnan(x)):
        return x
    return np.where(is_nan, -np.inf if find is np.ndarray.argmax else np.inf, x)


def sum_over(x: Array, axes: tuple[int, ...], keep_dims: Any = False) -> Any:
    """Sum accurately along any axes. NumPy's own sum is pairwise only along the axis that is contiguous."""
    if x.size <= SHORT_SUM:
        return np.add.reduce(x, axes, x.dtype, keepdims=keep_dims)
    if x.nbytes < SHARED_BYTES:
        return _sum_many(x, axes, keep_dims)
    return reduce_in_pieces(lambda piece: _sum_many(piece, axes, True), x, axes, keep_dims)


def _sum_many(x: Array, axes: tuple[int, ...], keep_dims: Any) -> Any:
    if x.dtype.char not in "fdFD" or not (plan := _plan_sum(x.shape, x.strides, axes)):
        return np.add.reduce(x, axes, x.dtype, keepdims=keep_dims)
    partial = x.transpose(plan.order).reshape(plan.merged_shape)
    for axis in plan.steps:
        partial = _sum_along(partial, axis)
    total = partial.reshape(plan.kept_shape).transpose(plan.restored_order)
    return total if keep_dims else total.squeeze(axes)


@cache_by_shape
def _plan_sum(shape: tuple[int, ...], strides: tuple[int, ...], axes: tuple[int, ...]) -> _Plan | None:
    """Plan a sum in blocks, or return `None` if NumPy's own sum is as accurate and as quick."""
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
    """Tell whether NumPy's inner loop is sure to run along `axis`. With broadcast or overlapping axes it is not."""
    others = (abs(stride) for other, stride in enumerate(strides) if other != axis and shape[other] > 1)
    return 0 < abs(strides[axis]) < min(others, default=math.inf)


def _sum_along(x: Array, axis: int) -> Any:
    length, is_innermost = x.shape[axis], _is_innermost(x.shape, x.strides, axis)
    if is_innermost and axis == x.ndim - 1 and length <= _SHORT_ROW:
        # `reduce` spends longer starting a short row than adding it up: an n-body gradient would take 28% longer.
        return np.einsum("...i->...", x)[..., None]
    if is_innermost or length <= _SHORT_COLUMN:
        return np.add.reduce(x, axis, keepdims=True)
    lead, whole = (slice(None),) * axis, length - length % _BLOCK
    blocks = x[*lead, :whole].reshape(*x.shape[:axis], _BLOCK, -1, *x.shape[axis + 1 :])
    total = _sum_along(np.add.reduce(blocks, axis), axis)
    if whole < length:
        total += np.add.reduce(x[*lead, whole:], axis, keepdims=True)
    return total


def accumulator_dtype(dtype: DType) -> DType:
    """Return the widest dtype of the same kind, in which to add up."""
    return np.dtype(f"{dtype.kind}8") if dtype.kind in "iu" else np.promote_types(dtype, np.float64)


def integer_mean(x: Array, add_up: Callable[[Array], Any], divisors: Any, counts: Any) -> Any:
    """Compute the exact means, rounded toward zero, of the groups that `add_up` sums in 64 bits.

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
        wide = accumulator_dtype(x.dtype)
        size = wide.type(math.prod(x.shape[axis] for axis in axes) or 1)
        return integer_mean(x, lambda terms: reduce_over(np.add, terms, axes, keep_dims, 0, wide), size, size)
    total = sum_over(x, axes, keep_dims)
    count = x.size // (total.size or 1)
    if is_finite(total):
        return total / count
    # The sum may have overflowed where the mean does not.
    return np.where(np.isfinite(total), total / count, sum_over(x / count, axes, keep_dims))


@cache_by_shape
def value_range(dtype: DType) -> tuple[Any, Any]:
    """Return the least and the greatest value of a dtype, from which a maximum and a minimum start."""
    return (-np.inf, np.inf) if kind_of(dtype) == "floating" else (limits(dtype).min, limits(dtype).max)


def euclidean_norm(x: Array, axes: tuple[int, ...], keep_dims: bool) -> Any:
    if x.dtype.kind in "iu":
        return euclidean_norm(x.astype(np.float64), axes, keep_dims).astype(accumulator_dtype(x.dtype)).astype(x.dtype)
    if x.nbytes < SHARED_BYTES:
        return _norm(x, axes, keep_dims)
    return reduce_in_pieces(lambda piece: _norm(piece, axes, True), x, axes, keep_dims)


def _norm(x: Array, axes: tuple[int, ...], keep_dims: bool) -> Any:
    squares = sum_over(squared_magnitude(x), axes, True)
    floats = np.finfo(squares.dtype)
    if is_finite(squares) and all_true(squares > floats.tiny / floats.eps):
        norm = np.sqrt(squares)
    else:  # Squaring may have overflowed or underflowed, so scale by the largest magnitude first.
        magnitudes = np.abs(x)
        largest = np.maximum.reduce(magnitudes, axes, keepdims=True, initial=0)
        scale = np.where(np.isfinite(largest) & (largest > 0), largest, 1)
        norm = scale * np.sqrt(sum_over(np.square(magnitudes / scale), axes, True))
    return norm if keep_dims else norm.squeeze(axes)
