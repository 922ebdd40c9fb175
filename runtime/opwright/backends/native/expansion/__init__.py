"""Rewriting routines, complex arithmetic and constants of one number in the primitives that machine code has."""

from __future__ import annotations

import functools
from collections.abc import Callable

from opwright.backends.native.expansion import complex_numbers, elimination, fourier, searching
from opwright.backends.native.loops import SMALL
from opwright.backends.primitives import Block, Value
from opwright.backends.primitives.compositions import fill
from opwright.core.dtypes import Array

_ROUTINES: dict[str, Callable[..., Value]] = {
    "solve": elimination.solve,
    "substitute": elimination.substitute,
    "pivots": elimination.find_pivots,
    "cholesky": elimination.factorize,
    "fourier": fourier.transform,
    "search": searching.search,
}


def check_routine(value: Value) -> None:
    """Raise for a routine that is better left to its library."""
    if value.primitive == "fourier":
        fourier.check_length(value.shape[-1])
    elif value.primitive in _ROUTINES and value.primitive != "search":
        elimination.check_matrix(value.operands[0])


def expand(program: Block) -> None:
    _expand_routines(program, {})
    complex_numbers.split(program)


def _is_uniform(array: Array) -> bool:
    """Whether a constant repeats one number, as the first cotangent of a sum does, and need not be read from memory."""
    if array.size <= SMALL or array.flat[0] != array.flat[-1]:
        return False
    return bool(array.tobytes() == array.flat[0].tobytes() * array.size)


def _expand_routines(block: Block, replaced: dict[Value, Value]) -> None:
    values, block.values = block.values, []
    for value in values:
        value.operands = tuple([replaced.get(operand, operand) for operand in value.operands])
        for inner in value.blocks:
            _expand_routines(inner, replaced)
        if routine := _ROUTINES.get(value.primitive):
            replaced[value] = block.build(functools.partial(routine, *value.operands, **value.params))
        elif value.constant is not None and _is_uniform(value.constant):
            replaced[value] = block.build(fill, value.shape, value.constant.flat[0], value.dtype)
        else:
            block.values.append(value)
    block.results = [replaced.get(result, result) for result in block.results]
