"""From primitives to statements: a kernel for each value that is stored, and loops and branches around them."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Callable, Sequence

import numpy as np

from opwright.backends.native.elements import (
    Elements,
    Place,
    make_literal,
    make_load,
    make_range_test,
    make_reduction,
    make_ufunc,
    place_in_slice,
)
from opwright.backends.native.fusion import find_stored, is_padding
from opwright.backends.native.list_ownership import ListOwnership
from opwright.backends.native.loops import (
    SMALL,
    Alternation,
    Axis,
    Branch,
    Buffer,
    BufferKind,
    Check,
    Copy,
    Expression,
    Index,
    Kernel,
    ListAction,
    Loop,
    Schedule,
    Statement,
    Store,
    flatten_index,
)
from opwright.backends.native.memory import share_buffers
from opwright.backends.primitives import Block, Value
from opwright.backends.primitives.build import BOOL, INDEX, identity


def make_schedule(program: Block) -> Schedule:
    scheduler = _Scheduler(program)
    inputs = [scheduler.add_buffer(parameter, "argument") for parameter in program.parameters]
    outputs = [_make_buffer(result, "argument") for result in program.results]
    # The caller's lists are copied, since a list's memory has to begin with a header.
    adoptions = [scheduler.adopt_list(parameter) for parameter in program.parameters if parameter.items]
    statements = scheduler.schedule(program, lambda: scheduler.copy_results(program, outputs))
    return Schedule(inputs + outputs, [*adoptions, *statements])


def _make_buffer(value: Value, kind: BufferKind = "temporary") -> Buffer:
    return Buffer(INDEX, 2, kind) if value.items else Buffer(value.dtype, value.size, kind)


def _count_item_bytes(values: Value) -> int:
    assert values.items
    return _make_buffer(values.items.example).nbytes if values.items.example else 0


def _locate(shape: Sequence[int], offset: int, place: Place) -> Index:
    return flatten_index(place, shape) + offset


def _list_places(shape: Sequence[int], may_unroll: bool = True) -> tuple[list[Axis], list[Place]]:
    """Loops over a shape and the one place inside them or, if the shape is small, no loops and every place."""
    if math.prod(shape) <= (SMALL if may_unroll else 1):
        return [], list(itertools.product(*(map(Index, range(size)) for size in shape)))
    axes = list(map(Axis, shape))
    return [axis for axis in axes if axis.extent > 1], [tuple(map(Index.of, axes))]


class _Scheduler:
    def __init__(self, program: Block) -> None:
        self._stored = find_stored(program)
        self._ownership = ListOwnership(program)
        self._buffers: dict[Value, Buffer] = {}
        self._results: dict[Value, list[Buffer]] = {}
        self._statements: list[Statement] = []
        self._local: set[Buffer] = set()
        """The buffers of the block that is being scheduled, which no outer block can read."""

    def add_buffer(self, value: Value, kind: BufferKind = "temporary") -> Buffer:
        self._buffers[value] = buffer = _make_buffer(value, kind)
        return buffer

    def adopt_list(self, values: Value) -> ListAction:
        return ListAction("copy", _count_item_bytes(values), self._buffers[values], None, self.add_buffer(values))

    def _make_temporary(self, value: Value) -> Buffer:
        self._local.add(buffer := _make_buffer(value))
        return buffer

    def schedule(self, block: Block, finish: Callable[[], object], state: Sequence[Buffer] = ()) -> list[Statement]:
        """The statements of a block, and then those that `finish` adds. The block may overwrite its `state`."""
        outer, self._statements, self._local = (self._statements, self._local), [], set(state)
        for value in block.values:
            if value.primitive == "guard":
                self._add_check(value.operands[1])
            if value.constant is not None:
                self._buffers[value] = Buffer(value.dtype, value.size, "constant", value.constant)
            elif value in self._stored:
                self._buffers[value] = getattr(self, f"_{value.primitive}", self._compute)(value)
        finish()
        statements = share_buffers(self._statements, self._local)
        self._statements, self._local = outer
        return statements

    def copy_results(self, block: Block, targets: Sequence[Buffer]) -> None:
        for result, target in zip(block.results, targets, strict=True):
            self._write(result, target)

    def _write(self, value: Value, target: Buffer, locate: Callable[[Place], Index] | None = None) -> None:
        """Put the elements of `value` into `target`, where `locate` says, or else in order."""
        if locate is None and value in self._buffers:
            self._statements.append(Copy(target, self._buffers[value]))
        else:
            self._write_region(value, value.shape, target, locate or (lambda at: flatten_index(at, value.shape)))

    def _write_region(
        self, value: Value, shape: Sequence[int], target: Buffer, locate: Callable[[Place], Index]
    ) -> None:
        (axes, places), elements = _list_places(shape), Elements(self._buffers)
        if len(places) > 1 and Kernel([], [Store(target, Index(), elements.get(value, places[0]))]).has_inner_loops:
            axes, places = _list_places(shape, may_unroll=False)
        if places:
            stores = [Store(target, locate(place), elements.get(value, place)) for place in places]
            self._statements.append(Kernel(axes, stores))

    def _compute(self, value: Value) -> Buffer:
        self._write(value, buffer := self._make_temporary(value))
        return buffer

    def _add_check(self, flags: Value) -> None:
        elements, flag = Elements(self._buffers), Buffer(BOOL, 1)
        passed = make_reduction(np.logical_and, BOOL, flags.shape, lambda place: [elements.get(flags, place)])
        self._statements += [Kernel([], [Store(flag, Index(), passed)]), Check(flag)]

    def _reshape(self, value: Value) -> Buffer:
        return self._buffers[value.operands[0]]

    _guard = _reshape

    def _concatenate(self, value: Value) -> Buffer:
        buffer, axis, start = self._make_temporary(value), value.params["axis"], 0
        for part in value.operands:
            offset = start * math.prod(value.shape[axis + 1 :])
            self._write(part, buffer, functools.partial(_locate, value.shape, offset))
            start += part.shape[axis]
        return buffer

    def _embed(self, value: Value) -> Buffer:
        (base, part), buffer = value.operands, self._make_temporary(value)
        if is_padding(value) and value.size > SMALL:
            self._write_borders(value, buffer)
        else:
            self._write(base, buffer)
        self._write(part, buffer, lambda place: flatten_index(place_in_slice(value, place), value.shape))
        return buffer

    def _write_borders(self, value: Value, buffer: Buffer) -> None:
        (base, part), offset = value.operands, 0
        for axis, start in enumerate(value.params["starts"]):
            stride, stop = math.prod(value.shape[axis + 1 :]), start + part.shape[axis]
            for first, size in ((0, start), (stop, value.shape[axis] - stop)):
                shape, corner = (*part.shape[:axis], size, *value.shape[axis + 1 :]), offset + first * stride
                self._write_region(base, shape, buffer, functools.partial(_locate, value.shape, corner))
            offset += start * stride

    def _scatter(self, value: Value) -> Buffer:
        (base, updates, *indices), buffer = value.operands, self._make_temporary(value)
        self._write(base, buffer)
        elements, axes, rank = Elements(self._buffers), list(map(Axis, updates.shape)), indices[0].ndim
        place = tuple(map(Index.of, axes))
        position = flatten_index([*elements.get_indices(indices, place[:rank]), *place[rank:]], value.shape)
        store = Store(buffer, position, elements.get(updates, place), value.params["function"])
        if updates.size:
            self._statements.append(Kernel([axis for axis in axes if axis.extent > 1], [store], is_ordered=True))
        return buffer

    def _accumulate(self, value: Value) -> Buffer:
        buffer, axes, along = self._make_temporary(value), list(map(Axis, value.shape)), value.params["axis"]
        place, function = tuple(map(Index.of, axes)), value.params["function"]
        if not value.size:
            return buffer
        position, total = flatten_index(place, value.shape), Elements(self._buffers).get(value.operands[0], place)
        has_earlier = make_range_test(place[along] + -1, value.shape[along])
        if isinstance(has_earlier, Expression):
            earlier = make_load(buffer, position + -math.prod(value.shape[along + 1 :]), has_earlier)
            start = make_literal(identity(function, value.dtype), value.dtype)
            before = Expression("select", value.dtype, [has_earlier, earlier, start])
            total = make_ufunc(function, value.dtype, before, total)
        looped = [axis for axis in axes if axis.extent > 1]
        self._statements.append(Kernel(looped, [Store(buffer, position, total)], recurrence=axes[along]))
        return buffer

    def _result(self, value: Value) -> Buffer:
        buffer: Buffer = self._results[value.operands[0]][value.params["place"]]
        return buffer

    def _branch(self, value: Value) -> Buffer:
        results = self._results[value] = list(map(self._make_temporary, value.blocks[0].results))
        cases = [self.schedule(block, functools.partial(self.copy_results, block, results)) for block in value.blocks]
        self._statements.append(Branch(index := self._buffers[value.operands[0]], cases))
        return index

    def _loop(self, value: Value) -> Buffer:
        (condition, body), alternations = value.blocks, {}
        state = self._results[value] = []
        for initial, tested, parameter in zip(value.operands, condition.parameters, body.parameters, strict=True):
            buffer = self._make_temporary(parameter)
            if parameter.items and self._ownership.is_written(parameter):
                self._statements.append(Copy(buffer, self._take_list(initial, value)))
            else:
                self._write(initial, buffer)
            if buffer.size > SMALL:
                pointers = [_make_buffer(parameter, "pointer") for _ in range(2)]
                alternations[parameter] = Alternation(buffer, _make_buffer(parameter), *pointers)
                buffer = pointers[0]
            state.append(buffer)
            self._buffers[tested] = self._buffers[parameter] = buffer
        test = self.schedule(condition, lambda: None)
        large_state = [each.present for each in alternations.values()]
        statements = self.schedule(body, lambda: self._advance(body, alternations), large_state)
        for each in alternations.values():
            last = next((s for s in statements if isinstance(s, Copy) and s.target is each.next), None)
            if last and last.source.root is each.present:  # The body has updated this state in place.
                each.next.same_as = each.present
                statements.remove(last)
        flag, lists = self._buffers[condition.results[0]], [self._buffers[p] for p in body.parameters if p.items]
        is_nested = any(p.items and p.items.example and p.items.example.items for p in body.parameters)
        self._statements.append(Loop(test, flag, statements, list(alternations.values()), None if is_nested else lists))
        return flag

    def _advance(self, body: Block, alternations: dict[Value, Alternation]) -> None:
        """Replace the state of a loop. The small parts change all at once, as each may depend on the others."""
        elements, stores = Elements(self._buffers), []
        for parameter, result in zip(body.parameters, body.results, strict=True):
            buffer = self._buffers[parameter]
            if parameter.items:
                is_written = self._ownership.is_written(parameter)
                source = self._take_list(result, body) if is_written else self._buffers[result]
                stores += [Store(buffer, Index(word), make_load(source, Index(word))) for word in range(2)]
            elif parameter not in alternations:
                places = _list_places(result.shape)[1]
                stores += [Store(buffer, flatten_index(at, result.shape), elements.get(result, at)) for at in places]
        for parameter, result in zip(body.parameters, body.results, strict=True):
            if parameter in alternations:
                self._write(result, alternations[parameter].next)
        self._statements += [Kernel([], stores)] if stores else []

    def _act_on_list(
        self, action: str, values: Value, source: Buffer | None, number: Buffer | int | None
    ) -> ListAction:
        step = ListAction(action, _count_item_bytes(values), source, number, Buffer(INDEX, 2))
        self._statements.append(step)
        return step

    def _point_at(self, step: ListAction, like: Value) -> Buffer:
        step.items = _make_buffer(like, "pointer")
        return step.items

    def _take_list(self, values: Value, user: Value | Block) -> Buffer:
        """The list, in memory that `user` may write to."""
        if self._ownership.can_take(values, user):
            return self._buffers[values]
        return self._act_on_list("copy", values, self._buffers[values], None).target

    def _new_list(self, value: Value) -> Buffer:
        if capacity := self._ownership.capacities.get(value):
            return self._act_on_list("reserve", value, None, capacity).target
        return self._act_on_list("new", value, None, self._buffers[value.operands[0]]).target

    def _split_list(self, value: Value) -> Buffer:
        [rows] = value.operands
        step = self._act_on_list("new", value, None, rows.shape[0])
        self._write(rows, self._point_at(step, rows))
        return step.target

    def _read_items(self, action: str, value: Value, number: Buffer | int) -> Buffer:
        step = self._act_on_list(action, value.operands[0], self._buffers[value.operands[0]], number)
        if value.size > SMALL and self._ownership.stays_unchanged(value.operands[0]):
            return self._point_at(step, value)
        self._statements.append(Copy(buffer := self._make_temporary(value), self._point_at(step, value)))
        return buffer

    def _stack_list(self, value: Value) -> Buffer:
        return self._read_items("head", value, value.shape[0])

    def _get_item(self, value: Value) -> Buffer:
        return self._read_items("locate", value, self._buffers[value.operands[1]])

    def _list_length(self, value: Value) -> Buffer:
        length, buffer = make_load(self._buffers[value.operands[0]], Index(1)), self._make_temporary(value)
        self._statements.append(Kernel([], [Store(buffer, Index(), length)]))
        return buffer

    def _set_item(self, value: Value) -> Buffer:
        values, index, item = value.operands
        owned = self._take_list(values, value)
        self._write(item, self._point_at(self._act_on_list("locate", value, owned, self._buffers[index]), item))
        return owned

    def _push_item(self, value: Value) -> Buffer:
        values, item = value.operands
        capacity = self._ownership.capacities.get(value)
        step = self._act_on_list("append" if capacity else "push", value, self._buffers[values], capacity)
        self._write(item, self._point_at(step, item))
        return step.target

    def _drop_item(self, value: Value) -> Buffer:
        return self._act_on_list("drop", value, self._buffers[value.operands[0]], None).target
