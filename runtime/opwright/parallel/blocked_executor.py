"""The blocked executor: elementwise steps over large arrays, a cache-sized block at a time, on all threads."""

from __future__ import annotations

import collections
import functools
import itertools
import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from opwright.core.dtypes import Array, DType
from opwright.core.errors import KERNEL_ERRORS
from opwright.core.ownership import is_sole_reference
from opwright.parallel import threads
from opwright.parallel.ufunc_tracing import Step, Value, store

MOST_ARRAYS = 64
"""NumPy's iterator takes no more, inputs and outputs together."""

_BLOCK_BYTES = 2**18
"""Small enough that a few stay in a core's cache, large enough that threads seldom want the interpreter at once."""
_RUN_BYTES = 2**24
"""The most that a thread takes at a time. It is large because neighbours may both have to clear a page they share."""
WORTH_SHARING = 2**24
"""The bytes that all steps must write before threads are used. Less work ends about when a second thread wakes."""
_COSTLY_STEP = 32
_QUICK_STEPS = frozenset(
    "absolute add bitwise_and bitwise_or bitwise_xor ceil clip conjugate divide equal floor greater greater_equal "  # noqa: SIM905
    "invert isfinite isinf isnan less less_equal logical_and logical_not logical_or maximum minimum multiply "
    "negative not_equal rint square store subtract".split()
)
"""The ufuncs that are limited by the speed of memory, and not by arithmetic."""
_ROW_START = 80
"""Broadcasting makes NumPy start its loop anew for each row, which takes as long as this many elements do."""

# glibc keeps freed memory for reuse up to twice the size of the largest mapping that it has freed. Until that is
# this much, it hands a kernel's temporaries back to the system after each block, and faults them in for the next.
np.empty(32 * _BLOCK_BYTES, np.uint8)


def can_hold(dtype: DType) -> bool:
    """Whether values of this dtype are numbers, not strings or handles."""
    return not dtype.hasobject and not dtype.names


class Plan:
    """Steps, with a register for each value: first the inputs, then the outputs, then scratch space and numbers."""

    def __init__(self, inputs: Sequence[Value], steps: Sequence[Step], outputs: Sequence[Value]) -> None:
        steps, outputs = _give_outputs_own_steps(steps, outputs)
        places, self._scratch = _allocate_registers(inputs, steps, outputs)
        self._dtypes = [value.dtype for value in outputs]
        self._numbers: list[Any] = []
        self._calls = []
        for step in steps:
            operands = []
            for operand in step.operands:
                if type(operand) is Value:
                    operands.append(places[operand])
                else:
                    operands.append(len(inputs) + len(outputs) + len(self._scratch) + len(self._numbers))
                    self._numbers.append(operand)
            fetch = operator.itemgetter(*operands if len(operands) > 1 else [slice(operands[0], operands[0] + 1)])
            self._calls.append((step.function, fetch, operator.itemgetter(*map(places.get, step.results)), step))
        self._donors = _find_donors(inputs, steps, outputs, places)
        self._itemsize = max(value.dtype.itemsize for value in places)
        self._cost = self._itemsize * sum(map(_estimate_cost, steps))
        self._is_one_ufunc = len(steps) == 1 and not steps[0].is_whole_kernel

    def is_worth_sharing(self, inputs: Sequence[Array], shape: tuple[int, ...]) -> bool:
        size = math.prod(shape)
        is_broadcast = any(1 < x.size < size for x in inputs)
        row_starts = size // shape[-1] * _ROW_START * self._itemsize if is_broadcast else 0
        return size * self._cost + row_starts >= WORTH_SHARING

    def run(self, inputs: list[Array], shape: tuple[int, ...]) -> list[Array]:
        """The outputs, of the `shape` that `inputs` broadcast to. An input that only this list holds may become one."""
        outputs, views = _align_arrays(inputs, self._spare_inputs(inputs, shape), self._dtypes, shape)
        size = math.prod(shape)
        is_shared = self.is_worth_sharing(inputs, shape)
        most = _BLOCK_BYTES // self._itemsize
        if self._is_one_ufunc:  # A single step has no intermediate values to keep in cache.
            most = most * min(size // (8 * most) or 1, 8) if is_shared else size
        blocks = _split_into_blocks(views[-1].shape, most)
        runs = _group_into_runs(blocks, _RUN_BYTES // self._itemsize // most or 1) if is_shared else [blocks]
        if self._is_one_ufunc and views[-1].ndim == 1:  # cut at multiples of any vector's length, so no digit changes
            runs = [[slice(run[0].start, run[-1].stop)] for run in runs]
        threads.parallel_map(functools.partial(self._compute, views), runs)
        return outputs

    def _spare_inputs(self, inputs: list[Array], shape: tuple[int, ...]) -> list[Array | None]:
        taken: list[int | None] = []
        for donors in self._donors:
            spare = (
                at for at in donors if at not in taken and inputs[at].shape == shape and is_sole_reference(inputs, at)
            )
            taken.append(next(spare, None))
        return [None if at is None else inputs[at] for at in taken]

    def _compute(self, views: list[Array], blocks: Sequence[Any]) -> None:
        registers: list[Any] = [*views, *self._scratch, *self._numbers]
        cut = [(place, view) for place, view in enumerate(views) if view.ndim]
        last, shape = len(views) - 1, None
        try:
            for block in blocks:
                for place, view in cut:
                    registers[place] = view[block]
                if self._scratch and registers[last].shape != shape:
                    shape = registers[last].shape
                    for place, dtype in enumerate(self._scratch, len(views)):
                        registers[place] = np.empty(shape, dtype)
                for function, operands, results, step in self._calls:  # noqa: B007
                    function(*operands(registers), out=results(registers))
        except KERNEL_ERRORS as error:
            if step.explain is None:
                raise
            raise step.explain(error) from error


def _estimate_cost(step: Step) -> int:
    """The step's time, as a multiple of an addition's. A whole kernel is taken to be quick unless it is `costly`."""
    if step.is_costly:
        return _COSTLY_STEP
    if step.is_whole_kernel or step.function.__name__ in _QUICK_STEPS:
        return 1
    return max(step.results[0].dtype.itemsize, 4)  # more digits take more terms


def _give_outputs_own_steps(steps: Sequence[Step], outputs: Sequence[Value]) -> tuple[list[Step], list[Value]]:
    """Add copying steps, so that no output is an input or the same value as another output."""
    unclaimed = {value for step in steps for value in step.results}
    steps, distinct = list(steps), []
    for value in outputs:
        distinct.append(value if value in unclaimed else Value(value.dtype))
        if value not in unclaimed:
            steps.append(Step(store, (value,), (distinct[-1],)))
        unclaimed.discard(value)
    return steps, distinct


def _allocate_registers(
    inputs: Sequence[Value], steps: Sequence[Step], outputs: Sequence[Value]
) -> tuple[dict[Value, int], list[DType]]:
    """Each value's register, and the dtypes of the scratch ones.

    Going backwards, a register is free before the step that fills it. So a chain works in place, in its output.
    """
    places = {value: place for place, value in enumerate((*inputs, *outputs))}
    free: dict[DType, list[int]] = collections.defaultdict(list)
    scratch: list[DType] = []

    def claim(values: Sequence[Any]) -> None:
        for value in values:
            if type(value) is Value and value not in places:
                if not free[value.dtype]:
                    free[value.dtype].append(len(inputs) + len(outputs) + len(scratch))
                    scratch.append(value.dtype)
                places[value] = free[value.dtype].pop()

    for step in reversed(steps):
        claim(step.results)
        if len(step.results) > 1:  # one result may be written before another has been read from an operand
            claim(step.operands)
        for value in step.results:
            free[value.dtype].append(places[value])
        claim(step.operands)
    return places, scratch


def _find_donors(
    inputs: Sequence[Value], steps: Sequence[Step], outputs: Sequence[Value], places: dict[Value, int]
) -> list[list[int]]:
    """For each output, the inputs whose memory it may take over: those that are not read after it is written."""
    read, written = {}, dict[int, int]()
    for time, step in enumerate(steps):
        read.update({value: time + (len(step.results) > 1) for value in step.operands if type(value) is Value})
        for value in step.results:
            written.setdefault(places[value], time)
    return [
        [at for at, x in enumerate(inputs) if x.dtype == y.dtype and read.get(x, 0) <= written[places[y]]]
        for y in outputs
    ]


def _align_arrays(
    inputs: Sequence[Array], outputs: Sequence[Any], dtypes: Sequence[DType], shape: tuple[int, ...]
) -> tuple[list[Array], list[Array]]:
    """The outputs, made where they are `None`; and views of inputs and outputs that have one shape, or none.

    The views' axes are in the order of memory, and as few as can be.
    """
    arrays = [x for x in inputs if x.size > 1]
    flags: Any = [["readonly"]] * len(arrays) + [["writeonly", "allocate"]] * len(outputs)
    kinds: Any = [*(x.dtype for x in arrays), *dtypes]
    iterator = np.nditer([*arrays, *outputs], op_flags=flags, op_dtypes=kinds, itershape=shape)
    remaining = iter(iterator.itviews)
    views = [next(remaining) if x.size > 1 else x.reshape(()) for x in inputs]
    return list(iterator.operands[len(arrays) :]), [*views, *remaining]


def _split_into_blocks(shape: tuple[int, ...], most: int) -> list[Any]:
    """Indices that cut an array into blocks of at most `most` elements."""
    axis = next(axis for axis in range(len(shape)) if math.prod(shape[axis + 1 :]) <= most)
    step = most // math.prod(shape[axis + 1 :])
    slices = [slice(start, start + step) for start in range(0, shape[axis], step)]
    return list(itertools.product(*map(range, shape[:axis]), slices)) if axis else slices


def _group_into_runs(blocks: list[Any], longest: int) -> list[list[Any]]:
    """The blocks that a thread takes at a time: fewer towards the end, so that all threads finish together."""
    runs, start, parts = [], 0, 2 * threads.get_num_threads()
    while start < len(blocks):
        runs.append(blocks[start : start + min(-(-(len(blocks) - start) // parts), longest)])
        start += len(runs[-1])
    return runs
