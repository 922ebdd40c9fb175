"""Choosing the values that are stored in buffers. Every other is computed where it is used, inside that one's loops."""

from __future__ import annotations

import collections
import math
from typing import NamedTuple

import numpy as np

from opwright.backends.native.loops import SMALL
from opwright.backends.primitives import Block, Value

UNROLLED = 9
"""A reduction of this many elements is written out, and needs no loop of its own."""

_VIEWS = frozenset({"reshape", "transpose", "broadcast", "slice", "windows", "guard", "iota"})
_ELEMENTWISE = frozenset({"ufunc", "select", "cast"})
_REDUCTIONS = frozenset({"reduce", "matmul", "convolve"})
_CHEAP = frozenset({np.add, np.subtract, np.multiply, np.negative, np.equal, np.less, np.greater})
_CACHED = 4096
"""So many elements stay in the first cache, where storing them costs little."""
_MAX_DEPTH = 50
"""Later stages recurse over an expression."""


class _Path(NamedTuple):
    """How a kernel comes to read a value. Reads by one path are of the same element, which is computed once."""

    kernel: object
    through: tuple[Value, ...] = ()
    """The views and reductions on the way."""


class _Use(NamedTuple):
    reads: float
    """How many elements the kernel reads by this path."""
    depth: int = 0


def find_stored(block: Block) -> set[Value]:
    fusion = _Fusion()
    fusion.visit(block, is_loop_body=False)
    return fusion.stored


def count_terms(value: Value) -> int:
    """How many elements a reduction combines into each of its own."""
    if value.primitive == "reduce":
        return math.prod(value.operands[0].shape[axis] for axis in value.params["axes"])
    return value.operands[0].shape[-1] if value.primitive == "matmul" else math.prod(value.operands[1].shape[:-1])


def group_split_axes(shape: tuple[int, ...], source: tuple[int, ...]) -> list[range] | None:
    """For each axis of `source`, the axes of `shape` that a reshape splits it into; `None` if it merges any."""
    groups, stop = [], 0
    for size in source:
        start, product = stop, 1
        while product < size and stop < len(shape):
            product, stop = product * shape[stop], stop + 1
        if product != size:
            return None
        groups.append(range(start, stop))
    return groups


def is_padding(value: Value) -> bool:
    """Whether an `embed` puts a solid block into an array that is filled with one number."""
    base = value.operands[0]
    is_solid = all(
        step == 1 or size == 1 for step, size in zip(value.params["steps"], value.operands[1].shape, strict=True)
    )
    return is_solid and base.primitive == "broadcast" and base.operands[0].size == 1


class _Fusion:
    def __init__(self) -> None:
        self.stored: set[Value] = set()
        self._uses: dict[Value, dict[_Path, _Use]] = collections.defaultdict(dict)
        self._with_reduction: set[object] = set()
        self._homes: dict[Value, Block] = {}

    def visit(self, block: Block, is_loop_body: bool) -> None:
        self._homes.update(dict.fromkeys(block.values, block))
        for result in block.results:
            if is_loop_body and result.size <= SMALL and not result.items:
                self._read_alone(result, block, takes_reduction=False)
            else:
                self.stored.add(result)
        for value in reversed(block.values):
            if value.primitive == "constant":
                continue
            if value not in self.stored and not self._can_fuse(value):
                self.stored.add(value)
            if value in self.stored:
                self._visit_stored(value, block)
            else:
                for path, use in self._uses.pop(value, {}).items():
                    self._read_operands(value, path, use, block)
            if value.primitive == "guard":
                self._read_alone(value.operands[1], block, takes_reduction=False)

    def _can_fuse(self, value: Value) -> bool:
        uses, primitive = self._uses[value], value.primitive
        if value.items or any(use.depth > _MAX_DEPTH for use in uses.values()):
            return False
        if primitive in _VIEWS:
            return primitive != "reshape" or group_split_axes(value.shape, value.operands[0].shape) is not None
        count = sum(use.reads for use in uses.values())
        if primitive in _ELEMENTWISE:
            return count <= value.size or (count <= 8 * value.size and _is_cheap_to_repeat(value))
        if primitive == "concatenate":
            return len(value.operands) == 2 and value.size > SMALL and count <= value.size
        if primitive == "embed":
            return is_padding(value) and count <= value.size
        if primitive == "gather":  # A small read is made at once, so that the array can then be updated in place.
            return value.size > SMALL and count <= value.size
        if primitive not in _REDUCTIONS or count > value.size:
            return False
        if primitive == "reduce" and count_terms(value) <= 4:
            return True
        # The kernel is tiled for one reduction, and the rest is its epilogue.
        path = next(iter(uses), None)
        if path is None or len(uses) > 1 or path.through or path.kernel in self._with_reduction:
            return False
        self._with_reduction.add(path.kernel)
        return True

    def _visit_stored(self, value: Value, block: Block) -> None:
        primitive, operands = value.primitive, value.operands
        for inner in value.blocks:
            self.visit(inner, is_loop_body=primitive == "loop" and inner is value.blocks[1])
        if primitive in ("reshape", "guard"):  # These share the buffer of their operand.
            self.stored.add(operands[0])
        elif primitive == "concatenate" or (primitive == "embed" and is_padding(value)):
            for operand in operands:
                self._read_alone(operand, block)
        elif primitive == "accumulate":  # Its loop may not be vectorised, so only views are fused into it.
            self._read(operands[0], _Path(value), _Use(math.inf), block)
        elif primitive in ("embed", "scatter"):
            self._read_alone(operands[0], block)
            for operand in operands[1:]:
                self._read_alone(operand, block, takes_reduction=primitive == "embed")
                if 8 * operand.size <= value.size:  # It may read what is to be overwritten, so it is computed first.
                    self.stored.add(operand)
        elif primitive in _VIEWS or primitive in _ELEMENTWISE or primitive in _REDUCTIONS or primitive == "gather":
            self._read_operands(value, _Path(value), _Use(value.size), block)
        else:
            for operand in operands:
                if primitive in ("loop", "push_item", "split_list") and not operand.items:
                    self._read_alone(operand, block)
                else:
                    self.stored.add(operand)

    def _read_alone(self, value: Value, block: Block, takes_reduction: bool = True) -> None:
        """Note that a kernel of its own reads each element of `value` once."""
        self._read(value, _Path(kernel := object()), _Use(value.size), block)
        if not takes_reduction:
            self._with_reduction.add(kernel)

    def _read(self, value: Value, path: _Path, use: _Use, block: Block) -> None:
        # Fusing a value into an inner block would repeat it in every pass of a loop.
        count = use.reads if self._homes.get(value) is block else math.inf
        self._uses[value][path] = _Use(count, use.depth + 1)

    def _read_operands(self, value: Value, path: _Path, use: _Use, block: Block) -> None:
        primitive = value.primitive
        if primitive in _REDUCTIONS:
            use = use._replace(reads=use.reads * count_terms(value))
        if primitive == "matmul" and _is_worth_copying(value):
            self.stored.add(value.operands[1])
        for operand in value.operands[:1] if primitive == "guard" else value.operands:
            keeps_place = primitive in _ELEMENTWISE or primitive in ("guard", "reshape")
            keeps_place = keeps_place and [n for n in value.shape if n != 1] == [n for n in operand.shape if n != 1]
            self._read(operand, path if keeps_place else _Path(path.kernel, (*path.through, value)), use, block)


def _is_cheap_to_repeat(value: Value) -> bool:
    """Whether computing it again is quicker than storing it: it is one instruction on small or stored arrays."""
    return value.params.get("function") in _CHEAP and all(
        8 * x.size <= value.size or (value.size > _CACHED and _is_view_of_parameter(x)) for x in value.operands
    )


def _is_view_of_parameter(x: Value) -> bool:
    while x.primitive == "slice" and x.params["steps"][-1] == 1:
        x = x.operands[0]
    return x.primitive == "parameter"


def _is_worth_copying(product: Value) -> bool:
    """Whether a product's second factor has strided rows, which many rows of the first would have to gather."""
    factor, axis = product.operands[1], product.operands[1].ndim - 1
    if min(product.shape[-2:]) < 4 or product.size <= SMALL:
        return False
    while factor.primitive in ("transpose", "slice", "reshape", "broadcast"):
        if factor.primitive == "transpose":
            axis = factor.params["order"][axis]
        elif factor.primitive == "slice":
            if factor.params["steps"][axis] != 1:
                return True
        elif axis == factor.ndim - 1 and factor.operands[0].shape[-1:] == factor.shape[-1:]:
            axis = factor.operands[0].ndim - 1
        else:
            break
        factor = factor.operands[0]
    return math.prod(factor.shape[axis + 1 :]) > 1
