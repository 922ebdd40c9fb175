"""The instructions of one kernel."""

from __future__ import annotations

import contextlib
import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from opwright.backends.native.llvm.builder import (
    Builder,
    Operand,
    get_element_type,
    make_constant,
    make_ramp,
    mangle,
    spell_type,
)
from opwright.backends.native.llvm.ufuncs import emit_cast, emit_ufunc
from opwright.backends.native.loops import Axis, Buffer, Expression, Index, Kernel, Store, TilePart
from opwright.backends.primitives.build import identity

_FAN_IN = 32
"""A long sum is a tree of sums of this many terms, which rounds about as little as NumPy's pairwise sum."""
_WIDEST_SHUFFLED = 4
"""Elements that lie at most this far apart are loaded with those between them, which is quicker than a gather."""

Point: TypeAlias = tuple[tuple[Axis, int], ...]
"""One vector of a tile: its offset along each axis that has several copies."""


class _Pass(NamedTuple):
    """The present pass of a loop."""

    number: Operand
    start: Operand


def _list_points(axes: Iterable[Axis]) -> list[Point]:
    """The vectors of a row come together, so that what the row shares is loaded once and soon dead."""
    unrolled = sorted((axis for axis in axes if axis.copies > 1), key=lambda axis: axis.lanes > 1)
    return list(itertools.product(*([(axis, copy * axis.lanes) for copy in range(axis.copies)] for axis in unrolled)))


class KernelEmitter:
    """Writes a kernel into a function, in which `get_pointer` gives the address of each buffer."""

    def __init__(self, b: Builder, get_pointer: Callable[[Buffer], Operand]) -> None:
        self._b, self._get_pointer = b, get_pointer
        self._passes: dict[Axis, _Pass] = {}
        self._values: dict[tuple[Expression, Point], Operand] = {}
        self._vector: Axis | None = None
        self._points: list[Point] = [()]

    def emit(self, kernel: Kernel, share: tuple[Operand, Operand] | None = None) -> None:
        """`share` is the range of the passes of the kernel's shared loops that are to run."""
        b, shared = self._b, kernel.axes[: kernel.shared_axes] if share else []
        with contextlib.ExitStack() as loops:
            if share:
                remaining = loops.enter_context(b.loop(*share))
                for axis in reversed(shared[1:]):
                    self._enter(axis, b.binary("urem", remaining, axis.passes))
                    remaining = b.binary("udiv", remaining, axis.passes)
                self._enter(shared[0], remaining)
            for axis in kernel.axes[len(shared) :]:
                self._enter(axis, loops.enter_context(b.loop(0, axis.passes)) if axis.passes > 1 else None)
            self._points = _list_points(kernel.axes)
            if kernel.axes:
                for store, point in itertools.product(kernel.stores, self._points):
                    self._store(store, point, self._get(store.value, point))
            else:  # These stores may replace a loop's state, which the other values still have to read.
                for store, value in [(store, self._get(store.value, ())) for store in kernel.stores]:
                    self._store(store, (), value)
        b.forget()

    def _enter(self, axis: Axis, number: Operand | None) -> None:
        b, self._vector = self._b, axis if axis.lanes > 1 else self._vector
        start = number = number or make_constant("i64", 0)
        if axis.tile > 1 and axis.passes > 1:
            start = b.binary("mul nuw nsw", number, axis.tile)
            start = b.intrinsic("umin", start, axis.extent - axis.tile) if axis.extent % axis.tile else start
        self._passes[axis] = _Pass(number, start)

    def _get(self, expression: Expression, point: Point) -> Operand:
        point = tuple([entry for entry in point if entry[0] in expression.axes]) if point else point
        if (found := self._values.get((expression, point))) is None:
            found = self._values[expression, point] = self._compute(expression, point)
        return found

    def _compute(self, expression: Expression, point: Point) -> Operand:
        b, kind = self._b, expression.kind
        if kind == "literal":
            return make_constant(get_element_type(expression.dtype), expression.detail)
        if kind == "reduce":
            return self._reduce(expression, point)
        operands = [self._get(operand, point) for operand in expression.operands]
        match kind:
            case "ufunc":
                return emit_ufunc(b, expression.detail, expression.operands[0].dtype, *operands)
            case "select":
                return b.select(*operands)
            case "cast":
                return emit_cast(b, operands[0], expression.operands[0].dtype, expression.dtype)
            case "load":
                return self._load(expression.detail, expression.index, point, *operands)
            case "within":
                return b.binary("icmp ult", self._evaluate(expression.index, point), expression.detail)
        return self._evaluate(expression.index, point)

    def _split(self, index: Index, point: Point) -> tuple[list[Operand], int, int]:
        """An index as its varying terms from the outermost in, a constant, and the step from lane to lane."""
        terms, constant = [], index.constant + sum(index.get_factor(axis) * offset for axis, offset in point)
        for term, factor in index.terms:
            value: Operand | None
            if isinstance(term, Expression):
                value = self._get(term, point)
            elif isinstance(term, TilePart):
                value = self._passes[term.axis].number if term.is_number else None
            else:
                value = self._passes[term].start if term.extent > 1 else None
            if value is not None and value.name != "0":
                terms.append(value if factor == 1 else self._b.binary("mul", value, factor))
        terms.sort(key=lambda term: (term.lanes, term.depth))
        return terms, constant, index.get_factor(self._vector) if self._vector else 0

    def _evaluate(self, index: Index, point: Point) -> Operand:
        terms, constant, step = self._split(index, point)
        total = make_constant("i64", constant)
        for term in [*terms, make_ramp("i64", self._vector.lanes, step)] if step and self._vector else terms:
            total = self._b.binary("add", total, term)
        return total

    def _locate(self, buffer: Buffer, index: Index, point: Point) -> tuple[Operand, int]:
        """The address of the first lane's element and the step to the next one's, or a vector of addresses and 0."""
        b, element = self._b, get_element_type(buffer.dtype, in_memory=True)
        terms, constant, step = self._split(index, point)
        pointer = self._get_pointer(buffer)
        for term in (term for term in terms if term.lanes == 1):
            pointer = b.offset(pointer, element, term)
        pointer, vectors = b.offset(pointer, element, constant), [term for term in terms if term.lanes > 1]
        if vectors and step and self._vector:
            vectors, step = [*vectors, make_ramp("i64", self._vector.lanes, step)], 0
        for term in vectors:
            pointer = b.offset(pointer, element, term)
        return pointer, step

    def _load(self, buffer: Buffer, index: Index, point: Point, mask: Operand | None = None) -> Operand:
        b, element = self._b, get_element_type(buffer.dtype, in_memory=True)
        pointer, step = self._locate(buffer, index, point)
        lanes = self._vector.lanes if self._vector and (step or pointer.lanes > 1 or (mask and mask.lanes > 1)) else 1
        if lanes == 1 and mask:
            safe = b.select(mask, pointer, Operand("ptr", "@zero"))
            value = b.compute(element, 1, f"load {element}, {safe}, align 1", safe)
        elif lanes == 1 or (step == 1 and not mask):
            value = b.compute(element, lanes, f"load {spell_type(element, lanes)}, {pointer}, align 1", pointer)
        elif step == 1 and mask:
            value = self._load_masked("load", element, pointer, b.splat(mask, lanes))
        elif 0 < abs(step) <= _WIDEST_SHUFFLED and not mask:
            reach = abs(step) * (lanes - 1)
            lowest = b.offset(pointer, element, -reach if step < 0 else 0)
            flags = ", ".join(f"i1 {int(place <= reach)}" for place in range(abs(step) * lanes))
            run = self._load_masked("load", element, lowest, Operand("i1", f"<{flags}>", abs(step) * lanes))
            value = b.shuffle(run, step, reach if step < 0 else 0, lanes)
        else:
            pointers = pointer if pointer.lanes > 1 else b.offset(pointer, element, make_ramp("i64", lanes, step))
            value = self._load_masked("gather", element, pointers, b.splat(mask or make_constant("i1", 1), lanes))
        return b.binary("icmp ne", value, 0) if buffer.dtype.kind == "b" else value

    def _load_masked(self, intrinsic: str, element: str, pointer: Operand, mask: Operand) -> Operand:
        zeros = make_constant(element, 0, mask.lanes)
        name = f"llvm.masked.{intrinsic}.{mangle(zeros)}.{mangle(pointer)}"
        text = self._b.declare(zeros.type, name, pointer, make_constant("i32", 1), mask, zeros)
        return self._b.compute(element, mask.lanes, text, pointer, mask)

    def _store(self, store: Store, point: Point, value: Operand) -> None:
        b, element = self._b, get_element_type(store.buffer.dtype, in_memory=True)
        pointer, step = self._locate(store.buffer, store.index, point)
        if store.combine:
            lanes = self._vector.lanes if step and self._vector else 1  # Only adjacent elements are vectorised.
            old = b.run(element, f"load {spell_type(element, lanes)}, {pointer}, align 1", lanes)
            value = emit_ufunc(b, store.combine, store.buffer.dtype, old, value)
        value = b.convert("zext", value, element) if store.buffer.dtype.kind == "b" else value
        value = b.splat(value, self._vector.lanes) if step and self._vector else value
        if step in (0, 1):
            b.write(f"store {value}, {pointer}, align 1")
            return
        for lane in range(value.lanes):
            b.write(f"store {b.shuffle(value, 1, lane, 1)}, {b.offset(pointer, element, lane * step)}, align 1")

    def _reduce(self, expression: Expression, point: Point) -> Operand:
        b, reduction = self._b, expression.detail
        if not reduction.axes:
            return self._add_terms(expression, point, None)
        points = list(dict.fromkeys(tuple(e for e in each if e[0] in expression.axes) for each in self._points))
        depth = max((self._passes[axis].start.depth for axis in expression.axes if axis.extent > 1), default=0)
        inner_vector = next((axis for axis in reduction.axes if axis.lanes > 1), None)
        vector = inner_vector or (self._vector if self._vector in expression.axes else None)
        start = make_constant(get_element_type(expression.dtype), identity(reduction.function, expression.dtype))
        with b.outside_loops(depth):
            totals = dict.fromkeys(points, b.splat(start, vector.lanes if vector else 1))
            totals = self._run_loops(expression, reduction.axes, totals)
            if inner_vector:
                self._vector = None
                totals = {each: self._join_lanes(expression, total) for each, total in totals.items()}
        self._values.update(((expression, each), total) for each, total in totals.items())
        return totals[point]

    def _run_loops(
        self, expression: Expression, axes: Sequence[Axis], totals: dict[Point, Operand], span: Any = None
    ) -> dict[Point, Operand]:
        """`totals` after all passes of `axes`. `span` limits the first: its start, its end and its greatest length."""
        if not axes:
            return {point: self._add_terms(expression, point, total) for point, total in totals.items()}
        b, axis, reduction = self._b, axes[0], expression.detail
        if axis.passes == 1:
            self._enter(axis, None)
            return self._run_loops(expression, axes[1:], totals)
        start, stop, count = span or (make_constant("i64", 0), make_constant("i64", axis.passes), axis.passes)
        is_tree = expression.dtype.kind == "f" and reduction.function is np.add
        is_tree = is_tree and not (reduction.is_product and (len(totals) > 1 or count <= 16 * _FAN_IN))
        chunk = _FAN_IN ** math.ceil(math.log(count / 2, _FAN_IN) - 1) if is_tree and count > 2 * _FAN_IN else 1
        slots = {point: b.allocate(total.type) for point, total in totals.items()}
        b.write(*(f"store {totals[point]}, {slot}" for point, slot in slots.items()))

        def read_slots() -> dict[Point, Operand]:
            return {p: b.run(t.element, f"load {t.type}, {slots[p]}", t.lanes) for p, t in totals.items()}

        ends: tuple[Any, Any] = start, stop
        if chunk > 1:
            ends = 0, b.binary("udiv", b.binary("add", b.binary("sub", stop, start), chunk - 1), chunk)
        with b.loop(*ends) as number:
            zeros = {point: make_constant(total.element, 0, total.lanes) for point, total in totals.items()}
            if chunk > 1:
                first = b.binary("add", start, b.binary("mul", number, chunk))
                end = b.intrinsic("umin", b.binary("add", first, chunk), stop)
                parts = self._run_loops(expression, axes, zeros, (first, end, chunk))
            else:
                self._enter(axis, number)
                is_tree = is_tree and len(axes) > 1
                parts = self._run_loops(expression, axes[1:], zeros if is_tree else read_slots())
            if is_tree:
                parts = {point: b.binary("fadd", total, parts[point]) for point, total in read_slots().items()}
            b.write(*(f"store {parts[point]}, {slot}" for point, slot in slots.items()))
        return read_slots()

    def _add_terms(self, expression: Expression, point: Point, total: Operand | None) -> Operand:
        b, reduction, dtype, before = self._b, expression.detail, expression.dtype, total
        terms = (self._get(operand, point) for operand in expression.operands)
        for term in terms:
            if not reduction.is_product:
                total = emit_ufunc(b, reduction.function, dtype, total, term) if total else term
            elif total and dtype.kind == "f":
                total = b.intrinsic("fmuladd", term, next(terms), total)
            else:
                product = emit_ufunc(b, np.multiply, dtype, term, next(terms))
                total = emit_ufunc(b, np.add, dtype, total, product) if total else product
        assert total
        axis = self._vector
        if before and axis and axis in reduction.axes and axis.extent % axis.lanes:
            # The lanes that the last vector shares with the one before it must not count twice.
            number, start = self._passes[axis]
            repeated = b.binary("sub", b.binary("mul nuw nsw", number, axis.tile), start)
            is_new = b.binary("icmp sge", make_ramp("i32", axis.lanes), b.convert("trunc", repeated, "i32"))
            total = b.select(is_new, total, before)
        return total

    def _join_lanes(self, expression: Expression, total: Operand) -> Operand:
        while total.lanes > 1:
            halves = (self._b.shuffle(total, 1, start, total.lanes // 2) for start in (0, total.lanes // 2))
            total = emit_ufunc(self._b, expression.detail.function, expression.dtype, *halves)
        return total
