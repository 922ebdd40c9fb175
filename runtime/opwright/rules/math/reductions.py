"""Gradients of reductions. None divides by an input, so zeros are no special case."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from opwright.core.dtypes import widened
from opwright.core.shapes import flat
from opwright.core.tracers import Tracer
from opwright.rules import formulas
from opwright.rules.formulas import conj, in_dtype
from opwright.rules.shared import index_arrays, kinks
from opwright.rules.shared.matrices import real_part
from opwright_ops import raw


def _divide_by_count(x: Any, count: Any) -> Any:
    """Divide `x` by a count, which may be too large for a narrow float to hold."""
    wide = widened(x.dtype)
    return in_dtype(raw.Div(in_dtype(x, wide), raw.Cast(count, wide) if type(count) is not int else count), x.dtype)


def _restore_axes(reduced: Any, axes: Any, original: Any, keep_dims: bool) -> Any:
    """Give the result of a reduction, or its cotangent, the axes that it needs to broadcast against the input."""
    return reduced if keep_dims else formulas.with_axes_kept(reduced, axes, original)


def mean_gradient(grad: Any, x: Any, axes: Any, keep_dims: bool) -> Any:
    sizes = formulas.shape(x)
    if isinstance(sizes, Tracer) or not formulas.is_constant(axes):
        count: Any = raw.FloorDiv(raw.Size(x, np.int64), raw.Maximum(raw.Size(grad, np.int64), 1))
    else:
        count = math.prod([sizes[axis] for axis in flat(formulas.value(axes))])
    count = count or 1 if type(count) is int else raw.Maximum(count, 1)
    return formulas.broadcast_like(_restore_axes(_divide_by_count(grad, count), axes, x, keep_dims), x)


def extreme_gradient(grad: Any, x: Any, extreme: Any, axes: Any, keep_dims: bool) -> Any:
    chosen = raw.Cast(raw.Equal(x, _restore_axes(extreme, axes, x, keep_dims)), widened(x.dtype))
    shares = in_dtype(raw.Div(chosen, raw.Sum(chosen, axes, True)), x.dtype)
    return raw.Mul(shares, _restore_axes(grad, axes, x, keep_dims))


def product_gradient(grad: Any, x: Any, axes: Any, keep_dims: bool) -> Any:
    """Multiply `grad` by the product of all the other elements, which is built up one axis at a time."""
    result, x = _restore_axes(grad, axes, x, keep_dims), conj(x)
    if not formulas.is_constant(axes):
        return raw.Mul(result, _multiply_others_along_traced_axes(x, axes))
    remaining = list(flat(formulas.value(axes)))
    while remaining:
        axis = remaining.pop()
        result = raw.Mul(result, product_of_others(x, axis))
        if remaining:
            x = raw.Prod(x, axis, True)
    return result


def product_of_others(x: Any, axis: int) -> Any:
    """For each element, multiply all the others along `axis`."""
    return raw.Mul(raw.Cumprod(x, axis, True), raw.Cumprod(x, axis, True, True))


def _multiply_others_along_traced_axes(x: Any, axes: Any) -> Any:
    """Multiply the others along axes that are not constant, by moving those to the front and merging them."""
    sizes, rank = index_arrays.shape_of(x), index_arrays.as_int64(formulas.rank(x))
    reduced = raw.FloorMod(raw.Reshape(index_arrays.as_int64(axes), [-1]), raw.Maximum(rank, 1))
    rest = raw.ListDiff(index_arrays.number_elements([rank]), reduced).out
    order = raw.ConcatV2([reduced, rest], 0)
    moved = raw.Transpose(x, order)
    matrix = raw.Reshape(moved, raw.Pack([raw.Prod(raw.Gather(sizes, part), 0) for part in (reduced, rest)]))
    others = raw.Reshape(product_of_others(matrix, 0), raw.Gather(sizes, order))
    return raw.Reshape(raw.Transpose(others, raw.InvertPermutation(order)), sizes)


def norm_gradient(grad: Any, x: Any, norm: Any, axes: Any, keep_dims: bool) -> Any:
    weight = _restore_axes(real_part(grad), axes, x, keep_dims)  # The norm is real, even if its dtype is complex.
    norm = _restore_axes(norm, axes, x, keep_dims)
    return kinks.mark_kinks(raw.Mul(raw.DivNoNan(x, norm), weight), x, weight, norm)
