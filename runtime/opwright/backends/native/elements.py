"""The expression for one element of a value: views become index arithmetic, and reductions loops."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from opwright.backends.native.fusion import UNROLLED, group_split_axes
from opwright.backends.native.loops import Axis, Buffer, Expression, Index, Reduction, flatten_index
from opwright.backends.primitives import Value
from opwright.backends.primitives.build import BOOL, INDEX, identity

Place: TypeAlias = tuple[Index, ...]
Mask: TypeAlias = Expression | None
"""Where the element is wanted. Elsewhere its place may be out of range, so nothing may be loaded."""


def make_literal(value: Any, dtype: Any) -> Expression:
    return Expression("literal", dtype, detail=dtype.type(value))


def make_load(buffer: Buffer, index: Index, mask: Mask = None) -> Expression:
    if buffer.array is not None and not index.terms:
        return make_literal(buffer.array.flat[index.constant] if 0 <= index.constant < buffer.size else 0, buffer.dtype)
    return Expression("load", buffer.dtype, [mask] if mask else [], buffer, index)


def make_ufunc(function: np.ufunc, dtype: Any, *operands: Expression) -> Expression:
    return Expression("ufunc", dtype, operands, function)


def make_range_test(index: Index, size: int) -> Expression | bool:
    low, high = index.find_bounds()
    if low >= 0 and high < size:
        return True
    return high >= 0 and low < size and Expression("within", BOOL, detail=size, index=index)


def _both(first: Mask, second: Expression) -> Expression:
    return make_ufunc(np.logical_and, BOOL, first, second) if first else second


def _broadcast_place(place: Sequence[Index], shape: Sequence[int]) -> Place:
    own = place[len(place) - len(shape) :]
    return tuple([Index() if size == 1 else index for index, size in zip(own, shape, strict=True)])


class Elements:
    """Makes the expressions of one kernel. A value that has a buffer is loaded from it."""

    def __init__(self, buffers: Mapping[Value, Buffer]) -> None:
        self._buffers = buffers
        self._made: dict[tuple[Value, Place, Mask], Expression] = {}

    def get(self, value: Value, place: Place, mask: Mask = None) -> Expression:
        key = value, place, mask
        if key not in self._made:
            if buffer := self._buffers.get(value):
                self._made[key] = make_load(buffer, flatten_index(place, value.shape), mask)
            else:
                self._made[key] = getattr(self, f"_{value.primitive}")(value, place, mask)
        return self._made[key]

    def _get_operands(self, value: Value, place: Place, mask: Mask) -> list[Expression]:
        return [self.get(operand, _broadcast_place(place, operand.shape), mask) for operand in value.operands]

    def _ufunc(self, value: Value, place: Place, mask: Mask) -> Expression:
        return make_ufunc(value.params["function"], value.dtype, *self._get_operands(value, place, mask))

    def _select(self, value: Value, place: Place, mask: Mask) -> Expression:
        return Expression(value.primitive, value.dtype, self._get_operands(value, place, mask))

    _cast = _select

    def _iota(self, value: Value, place: Place, mask: Mask) -> Expression:
        return Expression("index", INDEX, index=place[0])

    def _broadcast(self, value: Value, place: Place, mask: Mask) -> Expression:
        return self.get(value.operands[0], _broadcast_place(place, value.operands[0].shape), mask)

    _guard = _broadcast

    def _reshape(self, value: Value, place: Place, mask: Mask) -> Expression:
        [source] = value.operands
        groups = group_split_axes(value.shape, source.shape)
        assert groups is not None
        merged = [flatten_index(place[g.start : g.stop], value.shape[g.start : g.stop]) for g in groups]
        return self.get(source, tuple(merged), mask)

    def _transpose(self, value: Value, place: Place, mask: Mask) -> Expression:
        order = value.params["order"]
        return self.get(value.operands[0], tuple([place[order.index(axis)] for axis in range(value.ndim)]), mask)

    def _slice(self, value: Value, place: Place, mask: Mask) -> Expression:
        return self.get(value.operands[0], place_in_slice(value, place), mask)

    def _windows(self, value: Value, place: Place, mask: Mask) -> Expression:
        strides = value.params["strides"]
        spatial = [place[1 + axis] * stride + place[1 + len(strides) + axis] for axis, stride in enumerate(strides)]
        return self.get(value.operands[0], (place[0], *spatial, place[-1]), mask)

    def _gather(self, value: Value, place: Place, mask: Mask) -> Expression:
        source, *indices = value.operands
        rank = indices[0].ndim
        return self.get(source, (*self.get_indices(indices, place[:rank], mask), *place[rank:]), mask)

    def get_indices(self, indices: Sequence[Value], place: Place, mask: Mask = None) -> list[Index]:
        found = [self.get(index, place, mask) for index in indices]
        return [Index(int(each.detail)) if each.kind == "literal" else Index.of(each) for each in found]

    def _choose(self, inner: Value, place: Place, mask: Mask, get_other: Callable[[Mask], Expression]) -> Expression:
        """The element of `inner` where `place` lies within it, and otherwise that of the other."""
        is_inside = None
        for index, size in zip(place, inner.shape, strict=True):
            if (test := make_range_test(index, size)) is False:
                return get_other(mask)
            is_inside = is_inside if test is True else _both(is_inside, test)
        if is_inside is None:
            return self.get(inner, place, mask)
        other = get_other(_both(mask, make_ufunc(np.logical_not, BOOL, is_inside)))
        return Expression("select", inner.dtype, [is_inside, self.get(inner, place, _both(mask, is_inside)), other])

    def _concatenate(self, value: Value, place: Place, mask: Mask) -> Expression:
        (first, second), axis = value.operands, value.params["axis"]
        beyond = (*place[:axis], place[axis] + -first.shape[axis], *place[axis + 1 :])
        return self._choose(first, place, mask, lambda mask: self.get(second, beyond, mask))

    def _embed(self, value: Value, place: Place, mask: Mask) -> Expression:
        base, inner = value.operands
        shifted = tuple([index + -start for index, start in zip(place, value.params["starts"], strict=True)])
        return self._choose(inner, shifted, mask, lambda _: self.get(base, place, mask))

    def _reduce(self, value: Value, place: Place, mask: Mask) -> Expression:
        [source], axes = value.operands, value.params["axes"]

        def get_term(within: Place) -> list[Expression]:
            kept, reduced = iter(place), iter(within)
            return [self.get(source, tuple([next(reduced if a in axes else kept) for a in range(source.ndim)]), mask)]

        return make_reduction(value.params["function"], value.dtype, [source.shape[a] for a in axes], get_term)

    def _matmul(self, value: Value, place: Place, mask: Mask) -> Expression:
        a, b = value.operands
        *batch, row, column = place

        def get_factors(within: Place) -> list[Expression]:
            first = self.get(a, (*_broadcast_place(batch, a.shape[:-2]), row, *within), mask)
            return [first, self.get(b, (*_broadcast_place(batch, b.shape[:-2]), *within, column), mask)]

        return make_reduction(np.add, value.dtype, a.shape[-1:], get_factors, is_product=True)

    def _convolve(self, value: Value, place: Place, mask: Mask) -> Expression:
        x, filters = value.operands
        is_depthwise = filters.shape[-2] < x.shape[-1]

        def get_factors(within: Place) -> list[Expression]:
            geometry = zip(place[1:], within, value.params["strides"], value.params["dilations"], strict=False)
            spatial = [window * stride + tap * dilation for window, tap, stride, dilation in geometry]
            pixel = self.get(x, (place[0], *spatial, place[-1] if is_depthwise else within[-1]), mask)
            return [pixel, self.get(filters, (*within, place[-1]), mask)]

        # Written out, the taps of a depthwise filter share their loads. Those of a dense one would only need registers.
        extents = filters.shape[:-1]
        most_unrolled = UNROLLED if is_depthwise or math.prod(extents) <= UNROLLED else 1
        return make_reduction(np.add, value.dtype, extents, get_factors, True, most_unrolled)


def place_in_slice(value: Value, place: Place) -> Place:
    """Where an element of a `slice`, or of the part that an `embed` puts in, lies in the whole array."""
    parts = zip(place, value.params["starts"], value.params["steps"], strict=True)
    return tuple([index * step + start for index, start, step in parts])


def make_reduction(
    function: np.ufunc,
    dtype: Any,
    extents: Sequence[int],
    get_terms: Callable[[Place], list[Expression]],
    is_product: bool = False,
    most_unrolled: int = UNROLLED,
) -> Expression:
    """Loops over the leading extents, around the terms of the last few written out."""
    if not all(extents):
        return make_literal(identity(function, dtype), dtype)
    looped = len(extents)
    while looped and math.prod(extents[looped - 1 :]) <= most_unrolled:
        looped -= 1
    axes = [Axis(extent) for extent in extents[:looped]]
    places = itertools.product(*([Index.of(axis)] for axis in axes), *(map(Index, range(n)) for n in extents[looped:]))
    terms = [term for place in places for term in get_terms(place)]
    return Expression("reduce", dtype, terms, Reduction(function, [a for a in axes if a.extent > 1], is_product))
