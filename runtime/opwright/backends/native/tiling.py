"""Fitting each kernel to the processor: which loop is vectorised, what is kept in registers, and what threads share."""

from __future__ import annotations

import itertools
import math

import numpy as np

from opwright.backends.native.llvm.processor import Processor
from opwright.backends.native.loops import (
    Axis,
    Buffer,
    Expression,
    Index,
    Kernel,
    Reduction,
    Schedule,
    Term,
    TilePart,
    walk,
)

_WORTH_SHARING = 20_000
"""Threads share a kernel from this much work on, which takes several times as long as handing a part over."""
_ENOUGH_PARTS = 32
_CACHED_BYTES = 2**18
"""A factor of at most this size stays in the second-level cache while the other one streams past."""
_COSTLY = {np.divide: 6, np.sqrt: 8}
_FUNCTION_COST = 20
"""Roughly how many instructions a function such as `exp` takes."""


def tile_kernels(schedule: Schedule, processor: Processor) -> None:
    for statement in walk(schedule.statements):
        if isinstance(statement, Kernel):
            _Tiling(statement, processor).apply()


def _floor_to_power_of_two(number: int) -> int:
    return 1 << (number.bit_length() - 1)


class _Tiling:
    def __init__(self, kernel: Kernel, processor: Processor) -> None:
        self._kernel, self._processor = kernel, processor
        self._expressions = kernel.walk()
        self._reductions: list[Reduction] = [e.detail for e in self._expressions if e.kind == "reduce"]
        self._looped = [reduction for reduction in self._reductions if reduction.axes]
        self._has_product = any(reduction.is_product for reduction in self._reductions)

    def apply(self) -> None:
        kernel = self._kernel
        if not kernel.axes and not self._looped:
            kernel.work = len(self._expressions)
            return
        for axes in (kernel.axes, *(reduction.axes for reduction in self._looped)):
            self._merge_axes(axes)
        widest = max(e.dtype.itemsize for e in self._expressions if e.kind != "literal" or e is kernel.stores[0].value)
        self._lanes = max(self._processor.vector_bytes // widest, 1)
        inner = self._looped[0].axes[-2:] if self._looped else []
        candidates = [axis for axis in [*kernel.axes[-3:], *inner] if self._can_vectorise(axis)]
        vector = min([*reversed(candidates), None], key=self._estimate_cost)
        kernel.work = int(self._estimate_cost(vector) * math.prod(axis.extent for axis in kernel.axes))
        if vector is not None:
            vector.lanes = self._count_lanes(vector)
            if vector not in kernel.axes:
                # A wider vector is several registers, whose additions do not wait for each other.
                vector.lanes *= 4 if vector.extent >= 32 * vector.lanes and len(self._expressions) < 12 else 1
            elif self._reductions and not kernel.is_ordered:
                self._tile_in_registers(vector)
        if kernel.recurrence in kernel.axes[1:]:  # Several rows at a time, so that none waits for its last element.
            rows = kernel.axes[kernel.axes.index(kernel.recurrence) - 1]
            rows.copies = min(rows.extent, 6) if rows is not vector else 1
        if kernel.work >= _WORTH_SHARING and not kernel.is_ordered:
            counts = itertools.accumulate((axis.passes for axis in kernel.axes), lambda a, b: a * b)
            kernel.shared_axes = min(sum(count < _ENOUGH_PARTS for count in counts) + 1, len(kernel.axes))
            if kernel.recurrence in kernel.axes:
                kernel.shared_axes = min(kernel.shared_axes, kernel.axes.index(kernel.recurrence))

    def _merge_axes(self, axes: list[Axis]) -> None:
        """Make one loop of each two that together step through memory evenly. The outer one's variable stays zero."""
        indices = [e.index for e in self._expressions if e.index.terms] + [store.index for store in self._kernel.stores]
        for outer, inner in list(itertools.pairwise(axes)):
            if all(index.get_factor(outer) == index.get_factor(inner) * inner.extent for index in indices):
                inner.extent, outer.extent = inner.extent * outer.extent, 1
                axes.remove(outer)

    def _count_lanes(self, axis: Axis) -> int:
        lanes = min(self._lanes, _floor_to_power_of_two(axis.extent))
        # The last vector overlaps the one before it, which an ordered kernel cannot allow.
        return math.gcd(lanes, axis.extent) if self._kernel.is_ordered else lanes

    def _can_vectorise(self, axis: Axis) -> bool:
        kernel = self._kernel
        if not kernel.is_ordered:
            return axis is not kernel.recurrence
        [store] = kernel.stores
        return not any(axis in e.axes for e in store.index.expressions) and store.index.get_factor(axis) == 1

    def _estimate_cost(self, vector: Axis | None) -> float:
        """Roughly how many instructions each stored element takes."""
        lanes = self._count_lanes(vector) if vector else 1

        def access(index: Index, is_packable: bool = False) -> int:
            if vector is None or vector not in index.axes or is_packable:
                return 1
            if any(vector in expression.axes for expression in index.expressions):
                return 2 * lanes
            step = index.get_factor(vector)
            return 1 if step == 1 else 2 * abs(step) if abs(step) <= 4 else 2 * lanes

        reduced = [axis for reduction in self._looped for axis in reduction.axes]
        share = math.ceil(vector.extent / lanes) / vector.extent if vector else 1.0
        is_outer = vector in self._kernel.axes
        total = sum(access(store.index) * (share if is_outer else 1) for store in self._kernel.stores)
        for expression in self._expressions:
            inner = [axis for axis in reduced if axis in expression.axes]
            if expression.kind == "load":
                cost = access(expression.index, is_outer and self._is_packable(expression))
            elif expression.kind == "reduce":
                inner, cost = expression.detail.axes, len(expression.operands) // (1 + expression.detail.is_product)
                total += 8 * (vector in inner)
            elif expression.kind == "ufunc":
                is_simple = expression.detail.nin == 2 or expression.detail in (np.negative, np.square, np.absolute)
                usual = 1 if is_simple or expression.dtype.kind != "f" else _FUNCTION_COST
                cost = _COSTLY.get(expression.detail, usual)
            else:
                cost = expression.kind != "literal"
            total += cost * math.prod(axis.extent for axis in inner) * (share if is_outer or vector in inner else 1)
        return total

    def _tile_in_registers(self, vector: Axis) -> None:
        """Keep the totals of several rows by several vectors in registers, so that each load serves many of them."""
        kernel = self._kernel
        rows = next((axis for axis in reversed(kernel.axes) if axis is not vector), None)
        most_vectors = vector.extent // vector.lanes
        if not self._has_product:
            most_copies = min(4, most_vectors) if self._looped and len(self._expressions) < 8 else 1
            vector.copies = min(range(most_copies, 0, -1), key=lambda copies: _count_computed(vector, copies))
            return

        def estimate_time(tile: tuple[int, int]) -> float:
            height, width = tile
            # Two multiplications and two loads can start in a cycle, and an addition takes four.
            cycles = max(height * width / 2, (height + width) / 2, 4) + (height + 2 * width) / 8
            passes = math.ceil(rows.extent / height) if rows else 1
            return cycles * passes * math.ceil(vector.extent / (width * vector.lanes))

        terms = max(len(e.operands) // 2 for e in self._expressions if e.kind == "reduce")
        registers = self._processor.registers if self._looped else min(self._processor.registers, 8 + 72 // terms)
        heights = range(1, min(rows.extent, 14) + 1) if rows else [1]
        tiles = [(h, w) for h in heights for w in range(1, min(most_vectors, 8) + 1) if (h + 1) * w + 1 <= registers]
        height, vector.copies = min(tiles, key=estimate_time)
        if rows:
            rows.copies = height
        factors = [e for e in self._expressions if e.kind == "load" and vector in e.axes and self._is_inner(e)]
        if rows and any(rows not in e.axes and e.detail.nbytes > _CACHED_BYTES for e in factors):
            # Each panel of that factor is used for all rows while it is in the cache.
            varying = [axis for axis in kernel.axes if any(axis in factor.axes for factor in factors)]
            kernel.axes = varying + [axis for axis in kernel.axes if axis not in varying]
        for load in self._expressions:
            if load.kind == "load" and vector in load.axes and self._is_packable(load):
                _pack(load, vector)

    def _is_inner(self, expression: Expression) -> bool:
        return any(axis in expression.axes for reduction in self._looped for axis in reduction.axes)

    def _is_packable(self, load: Expression) -> bool:
        """Whether it reads a constant factor of a product, which can be laid out ahead in the order of the loops."""
        if load.detail.array is None or load.operands or load.index.expressions or not self._has_product:
            return False
        return self._is_inner(load) and math.prod(axis.extent for axis in load.axes) <= load.detail.size


def _count_computed(axis: Axis, copies: int) -> int:
    tile = axis.lanes * copies
    return math.ceil(axis.extent / tile) * tile


def _pack(load: Expression, vector: Axis) -> None:
    """Make a load read a copy of its constant, in which the elements of each tile of `vector` lie together."""
    if min(factor for _, factor in load.index.terms) < 0:
        return
    others = [t for t, _ in load.index.terms if isinstance(t, Axis) and t is not vector and t.extent > 1]
    starts = np.minimum(np.arange(vector.passes) * vector.tile, vector.extent - vector.tile)
    source = np.ravel(load.detail.array)[load.index.constant :]
    axes = [*others, vector]
    strides = [load.index.get_factor(axis) * source.itemsize for axis in axes]
    view = np.lib.stride_tricks.as_strided(source, [axis.extent for axis in axes], strides, writeable=False)
    packed = np.ascontiguousarray([view[..., start : start + vector.tile] for start in starts])
    terms: list[Term] = [TilePart(vector, True), *others, TilePart(vector, False)]
    factors = [math.prod(packed.shape[place + 1 :]) for place in range(packed.ndim)]
    load.detail = Buffer(packed.dtype, packed.size, "constant", packed)
    load.index = Index(0, tuple(zip(terms, factors, strict=True)))
